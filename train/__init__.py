"""The stream, the networks, augmentation, the objectives and the one training loop."""

"""Networks, augmentation, objectives and the style model: torch, with no devices, files or logs."""

"""The networks. Those that take images take pixels [N, C, H, W] in 0..1, and normalise inside."""

"""What a run stores: its folder, its recipe and its checkpoints."""

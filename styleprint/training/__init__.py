"""The one loop, its data, checkpoints and ranks, and export."""

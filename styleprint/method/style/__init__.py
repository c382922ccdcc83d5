"""The parts of a style model: its encoder, the condition of its decoder, and its anchor."""

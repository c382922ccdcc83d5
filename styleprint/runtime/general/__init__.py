"""The `general` model: style vectors for pictures, with no training. benchmarks/general.py builds its files."""

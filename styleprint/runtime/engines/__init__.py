"""The libraries that run ONNX graphs. `table.py` says which is for what."""

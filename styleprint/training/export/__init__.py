"""A finished run becomes an ONNX model folder, checked against PyTorch."""

"""Each objective turns a batch into losses, and knows nothing of devices, precision, files or logging."""

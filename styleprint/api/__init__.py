"""The public Python names, and the one command's pipeline."""

"""A model folder, and the engines that run it."""

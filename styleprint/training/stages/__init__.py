"""Each stage's objective, data and monitor, and running the stages in turn."""

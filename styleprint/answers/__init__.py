"""One function for each question about a stored collection. Commands, the Python API and the report all call it."""

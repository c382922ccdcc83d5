"""What users run today, written as they would write it. Each is a command that the benchmarks time."""

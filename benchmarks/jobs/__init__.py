"""What the benchmarks run and time: commands, trained models, and our side of each comparison."""

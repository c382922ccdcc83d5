"""What the benchmarks work on: data sets, planted looks, cached features, and the folder that keeps them."""

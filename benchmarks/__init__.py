"""The measurements in the docs. Each module is one command; docs/benchmarks.md lists them."""

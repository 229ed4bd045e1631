"""Synthetic logs for the demo, the notebooks, tests and benchmarks."""

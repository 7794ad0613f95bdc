"""Benchmarks of accuracy and speed. Run them from the repository root with `python -m`."""

"""Benchmarks on public data. Run ``python -m benchmarks --help``."""

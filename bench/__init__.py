"""Benchmarks beside their peers: `python -m bench --help`."""

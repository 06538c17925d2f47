"""Measurements beside peers. `make bench` runs them all; `python -m benchmarks.<name>` runs one."""

"""Benchmarks, one sub-package or module each."""

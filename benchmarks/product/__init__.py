"""Benchmarks of whole commands and their figures."""

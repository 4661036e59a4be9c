"""Benchmarks of comparing sites."""

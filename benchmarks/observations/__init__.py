"""Benchmarks of reading, writing, detecting and tracking."""

"""Benchmarks of mining event tables."""

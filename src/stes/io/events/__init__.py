"""Read event catalogues and interval benchmarks as event tables."""

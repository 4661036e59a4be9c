"""Event networks: a test of every pair of sites, in grids too large for a square matrix."""

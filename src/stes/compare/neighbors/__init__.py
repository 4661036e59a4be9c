"""Nearest neighbours by similarity, network degree, and nearest-neighbour classification."""

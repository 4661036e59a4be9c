"""Twins of the methods that mine event tables."""

"""Figures about sites: maps, matrices, curves and scores."""

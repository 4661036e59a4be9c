"""Hierarchical clustering of sites, and the stability of the clusters."""

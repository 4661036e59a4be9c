"""Similarity that is kept up to date as observations arrive."""

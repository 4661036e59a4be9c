"""Tracks from separate reports of regions."""

"""Tracks of contiguous regions in a gridded field."""

"""The tracking of connected regions in a gridded field."""

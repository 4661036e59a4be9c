"""The two data models, times, distances, errors, and how work is spread."""

"""Observations into events."""

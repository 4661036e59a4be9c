"""Twins of the methods that detect and track events."""

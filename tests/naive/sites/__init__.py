"""Twins of the methods that compare sites."""

"""Dates, times of day and time zones, as tables spell them."""

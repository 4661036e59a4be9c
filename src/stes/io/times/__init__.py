"""Parse the dates, times of day and time zones in tables."""

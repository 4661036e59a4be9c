"""The possible worlds of events whose place or time is uncertain."""

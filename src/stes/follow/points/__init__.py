"""Links between point events."""

"""Whether events changed between two periods, or differ between a model and observations."""

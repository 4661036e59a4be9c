"""Checks of each site against its neighbours, for shifts, disagreement, drift and stuck sensors."""

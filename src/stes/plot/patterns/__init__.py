"""Figures about patterns among events: sequences, rules and graphs."""

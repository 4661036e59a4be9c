"""This package plots patterns among events: sequences, rules and event graphs."""

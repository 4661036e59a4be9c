"""The event graphs of all possible worlds, as one weighted graph database."""

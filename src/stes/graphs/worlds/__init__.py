"""Turn the event graphs of all possible worlds into one weighted graph database."""

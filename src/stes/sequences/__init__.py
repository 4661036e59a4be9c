"""What follows what: sequences of event types along follow links."""

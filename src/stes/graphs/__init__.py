"""Which cascades recur, when place and time are uncertain: frequent event graphs."""

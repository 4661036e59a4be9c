"""Event detection on a stream of observations, with the same results as on the whole series."""

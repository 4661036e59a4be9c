"""Tables of observations into series by site and time."""

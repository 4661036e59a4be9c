"""Read tables of observations as time series indexed by site and time."""

"""Timing between sites: lags, coincidence rates, synchronisation and moving windows."""

"""The similarity engine: counts and scores of shared events between packed rows, tile by tile."""

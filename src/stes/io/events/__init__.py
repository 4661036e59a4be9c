"""Catalogues of events into event tables."""

"""Results into pages that open offline."""

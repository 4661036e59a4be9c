"""Which places behave alike (Xu and Beard)."""

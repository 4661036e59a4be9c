"""The chains of events behind a sequence, as tables and as GIS features."""

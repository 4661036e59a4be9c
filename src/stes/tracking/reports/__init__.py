"""The tracking of regions from *reports*: table rows that each give a region's shape at a time."""

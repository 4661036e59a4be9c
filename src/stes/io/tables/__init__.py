"""The table layer that both readers share: files into columns, and cells into values."""

"""Read files into columns and parse their cells, for both the series and event readers."""

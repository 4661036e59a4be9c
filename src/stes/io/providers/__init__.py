"""What is particular to the files of each data provider."""

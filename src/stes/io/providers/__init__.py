"""Handle the file formats and conventions of particular data providers."""

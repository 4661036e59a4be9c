"""The groups of options that several analyses take, and the reading and detecting they set up."""

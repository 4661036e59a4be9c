"""The command: options in, one call per step, summary out."""

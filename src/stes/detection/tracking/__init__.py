"""Gridded fields and untracked reports into evolving regions."""

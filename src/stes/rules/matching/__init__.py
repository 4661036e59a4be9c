"""Counting and listing the occurrences of given patterns."""

"""Prepare cases for mining: cut records into them, label them, and code their events as arrays."""

"""Count and list the occurrences of given interval patterns in cases."""

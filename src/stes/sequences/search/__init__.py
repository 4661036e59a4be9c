"""The level-wise search for sequences, scored in many versions of a follow graph at once."""

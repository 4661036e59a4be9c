"""Tests of sequences against the case-crossover null model.

Pairs are tested by their links, in `stes.follow`. `longer` tests the rest by their chains,
`baseline` gives the participation index to expect, and `findings` ranks what survives.
"""

"""The null model for pairs of sites: blocks of time permuted among neighbouring years.

`diagnostics` measures a record's cycles and persistence, `layout` cuts the record into blocks to
suit them, and `permutation` draws the surrogates. `tail` gives p-values beyond their reach.
"""

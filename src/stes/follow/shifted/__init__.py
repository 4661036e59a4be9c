"""The links that chance would give, under the case-crossover null model of `stes.chance.Strata`.

`links` finds them once for each distinct shift, `pair_counts` tallies them for each pair of types,
and `pair_tests` compares the real links with those tallies.
"""

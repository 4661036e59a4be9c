"""At what distance and delay do events follow one another? The near-repeat table of each pair.

`bands` chooses the bands and sorts links into them, `table` tests them against shifts within
strata, and `knox` against permuted times. `reach` sums a table up, and `skill` scores one type as a
warning of another.
"""

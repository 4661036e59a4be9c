"""Block permutation tests, by listing every arrangement. A stratum lists blocks of one step."""

from itertools import permutations, product
from statistics import mean


def jaccard_test(ours, theirs, strata):
    """Return the exact p of the Jaccard index, and its mean where no step meets its own time."""

    def jaccard(moves):
        cells = [(ours[step], theirs[source]) for step, source in moves]
        return sum(a and b for a, b in cells) / sum(a or b for a, b in cells)

    choices = [
        [list(zip(steps, order, strict=True)) for order in permutations(steps)] for steps in strata
    ]
    arrangements = [[move for moves in chosen for move in moves] for chosen in product(*choices)]
    real = jaccard(arrangements[0])
    p = mean(jaccard(moves) >= real for moves in arrangements)
    return p, mean(jaccard(moves) for moves in arrangements if all(a != b for a, b in moves))

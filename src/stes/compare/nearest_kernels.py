"""Keeping the best few of each row, in a heap whose root is the worst of them."""

from stes.compare.vector_kernels import inlined, unsigned
from stes.model.arrays import Floats, Ints
from stes.model.compiled import kernel

_SPAN = 32
"""The values that are tested together for one that is good enough. Few are."""


@kernel
def keep_best(
    values: Floats, unions: Ints, left: int, best: Floats, owners: Ints, best_unions: Ints
) -> None:
    """Offer each row's heap a tile of values, whose columns are numbered from `left` on.

    Tiles must come from left to right: of equal values, the one in the first column stays.
    """
    for row in range(len(values)):
        for start in range(0, values.shape[1], _SPAN):
            stop, worst = min(start + _SPAN, values.shape[1]), best[row, 0]
            promising = False
            for column in range(start, stop):
                promising |= values[row, unsigned(column)] > worst
            if not promising:
                continue
            for column in range(start, stop):
                if values[row, column] > best[row, 0]:
                    place = _make_room(best, owners, best_unions, row, values[row, column])
                    best[row, place], owners[row, place] = values[row, column], left + column
                    best_unions[row, place] = unions[row, column]


@inlined
def _make_room(best: Floats, owners: Ints, unions: Ints, row: int, value: float) -> int:
    """Drop the root, and move up whatever is worse than a new value. Returns its place."""
    place, child, size = 0, 1, best.shape[1]
    while child < size:
        if child + 1 < size:
            first, second = best[row, child], best[row, child + 1]
            if second < first or (second == first and owners[row, child + 1] > owners[row, child]):
                child += 1
        if best[row, child] >= value:
            break
        best[row, place], owners[row, place] = best[row, child], owners[row, child]
        unions[row, place] = unions[row, child]
        place, child = child, 2 * child + 1
    return place

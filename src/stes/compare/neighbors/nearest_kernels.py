"""Sifting each row for its best few values."""

from stes.runtime import Floats, Ints, inlined, kernel, unsigned

_SPAN = 64
"""The values that are tested together for one that is good enough. Few are."""


@kernel
def sift(values: Floats, best: Floats, places: Ints) -> int:
    """Offer each row's values to its heap of the `best` so far, whose root is the worst of those.

    The flat `places` of the values that got in are listed, and their number is returned.
    """
    found, width = 0, values.shape[1]
    for row in range(len(values)):
        for start in range(0, width, _SPAN):
            stop, worst, promising = min(start + _SPAN, width), best[row, 0], 0
            for column in range(start, stop):
                promising += values[row, unsigned(column)] > worst
            if not promising:
                continue
            for column in range(start, stop):
                if values[row, unsigned(column)] > best[row, 0]:
                    _replace_root(best, row, values[row, column])
                    places[found] = row * width + column
                    found += 1
    return found


@inlined
def _replace_root(heaps: Floats, row: int, value: float) -> None:
    place, child, size = 0, 1, heaps.shape[1]
    while child < size:
        if child + 1 < size and heaps[row, child + 1] < heaps[row, child]:
            child += 1
        if heaps[row, child] >= value:
            break
        heaps[row, place] = heaps[row, child]
        place, child = child, 2 * child + 1
    heaps[row, place] = value

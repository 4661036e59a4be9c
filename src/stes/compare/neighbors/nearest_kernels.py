"""A kernel that selects the k largest values of each row, using a min-heap."""

from stes.runtime import Floats, Ints, inlined, kernel, unsigned

_SPAN = 64
"""The number of values screened at once for any that beats the heap's minimum, as few do."""


@kernel
def sift(values: Floats, best: Floats, places: Ints) -> int:
    """Update each row's min-heap `best` of its largest values so far with the row's new `values`.

    The flat positions of the values that entered a heap go in `places`. Their number is returned.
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

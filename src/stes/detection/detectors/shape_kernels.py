"""Numba kernels that find shapes (plateaus, peaks, template matches) in one time series.

No shape spans a NaN. Shapes are returned in the array `last`, which the caller fills with -1:
`last[i]` becomes the index of the last point of the shape that begins at point i.
"""

import math

from stes.runtime import Floats, Ints, kernel


@kernel
def sustained(values: Floats, tolerance: float, min_length: int, last: Ints) -> None:
    """Find plateaus: runs of `min_length` or more values within `tolerance` of their mean.

    Runs are grown greedily from the left. `last[i]` is set to the end of the run that starts at i.
    """
    first = 0
    while first < len(values):
        # Measured from the first value, so that a constant run has a mean of exactly 0.
        low = high = total = 0.0
        stop = first
        while stop < len(values) and not math.isnan(values[stop]):
            offset = values[stop] - values[first]
            low, high, total = min(low, offset), max(high, offset), total + offset
            mean = total / (stop - first + 1)
            if high - mean > tolerance or mean - low > tolerance:
                break
            stop += 1
        if stop - first >= min_length:
            last[first] = stop - 1
            first = stop
        else:
            first += 1


@kernel
def peaks(values: Floats, prominence: float, last: Ints) -> None:
    """Find peaks: a rise and then a fall of at least `prominence` each.

    A peak extends from base to base, where a base is the lowest point before the next peak on that
    side (the nearest, among equals). `last[i]` is set to the right base if i is a left base.
    """
    left = top = right = -1  # the peak in hand; -1 for a part that has not come yet
    next_left = -1  # the latest point as low as `right`
    for point in range(len(values)):
        value = values[point]
        if math.isnan(value):
            left = top = right = -1
        elif right >= 0:
            if value < values[right]:
                right = next_left = last[left] = point
            elif value == values[right]:
                next_left = point
            elif value - values[right] >= prominence:
                left, top, right = next_left, point, -1
        elif top >= 0:
            if value > values[top]:
                top = point
            elif values[top] - value >= prominence:
                right = next_left = last[left] = point
        elif left < 0 or value <= values[left]:
            left = point
        elif value - values[left] >= prominence:
            top = point


@kernel
def template_distances(values: Floats, template: Floats, distances: Floats) -> None:
    """Fill `distances` with each sliding window's z-normalised Euclidean distance to `template`.

    The template must already be z-normalised. A constant window normalises to all zeros.
    """
    length = len(template)
    for first in range(len(distances)):
        total = squares = product = 0.0
        for point in range(length):
            offset = values[first + point] - values[first]
            total += offset
            squares += offset * offset
            product += offset * template[point]
        spread = math.sqrt(squares / length - (total / length) ** 2)
        squared = length if squares == 0 else 2 * (length - product / spread)
        distances[first] = 0.0 if squared < 1e-12 * length else math.sqrt(squared)


@kernel
def select_disjoint(ranked: Ints, length: int, last: Ints) -> None:
    """Greedily select non-overlapping windows of `length` points, from starts `ranked` best first.

    `last[i]` is set to the end of the selected window that starts at i.
    """
    for first in ranked:
        for other in range(max(0, first - length + 1), min(len(last), first + length)):
            if last[other] >= 0:
                break
        else:
            last[first] = first + length - 1

"""Scans for shapes along one line of values, in which NaN ends a run.

Each sets `last[i]` to the last point of the shape that begins at point i.
"""

import math

from stes.runtime import Floats, Ints, kernel


@kernel
def sustained(values: Floats, tolerance: float, min_length: int, last: Ints) -> None:
    """From the left, grow each run until the next value would put one too far from the mean."""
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
    """Follow the zigzag of moves of at least `prominence`. A base is the low nearest its peak."""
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
    """The distance of each z-normalised stretch from a z-normalised template. Flat is all 0."""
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
def best_apart(ranked: Ints, length: int, last: Ints) -> None:
    """Take stretches in the order given, but for those that share a point with one taken."""
    for first in ranked:
        for other in range(max(0, first - length + 1), min(len(last), first + length)):
            if last[other] >= 0:
                break
        else:
            last[first] = first + length - 1

"""Detection cell by cell. A cell is True, False or None (missing)."""

import math
from itertools import groupby

import numpy as np


def both(a, b):
    return False if False in (a, b) else None if None in (a, b) else True


def negate(a):
    return None if a is None else not a


def either(a, b):
    return negate(both(negate(a), negate(b)))


def at_least(value, threshold):
    return None if math.isnan(value) or math.isnan(threshold) else bool(value >= threshold)


def stretches(row, wanted):
    """The first step and the stop of each longest stretch of cells that are among `wanted`."""
    first = 0
    for inside, cells in groupby(row, lambda cell: cell in wanted):
        stop = first + len(list(cells))
        if inside:
            yield first, stop
        first = stop


def interval_events(row, min_duration, join_gap):
    result = list(row)
    for first, stop in stretches(row, [True]):
        if stop - first < min_duration:
            room = next(b - a for a, b in stretches(row, [True, None]) if a <= first < b)
            result[first:stop] = [None if room >= min_duration else False] * (stop - first)
    for first, stop in list(stretches(result, [False])):
        inner = first > 0 and stop < len(row)
        if inner and stop - first <= join_gap and result[first - 1] and result[stop]:
            result[first:stop] = [True] * (stop - first)
    return result


def then(a, b, within):
    result = []
    for step, cell in enumerate(b):
        before = False
        for earlier in a[max(0, step - within) : step]:
            before = either(before, earlier)
        result.append(both(cell, before))
    return result


def percentile(values, rank):
    known = [value for value in values if not math.isnan(value)]
    return float(np.percentile(known, rank)) if known else math.nan


def seasonal_percentile(values, dates, date, rank, width):
    """The percentile of the values within `width // 2` days of `date`'s day, in any year."""

    def day(date):
        leap_day = (date.month, date.day) == (2, 29)
        return date.replace(year=2001, day=date.day - leap_day).timetuple().tm_yday

    apart = [abs(day(other) - day(date)) for other in dates]
    near = [v for v, days in zip(values, apart, strict=True) if min(days, 365 - days) <= width // 2]
    return percentile(near, rank)

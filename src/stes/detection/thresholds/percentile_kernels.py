"""This kernel finds the percentile of each window of the year with one baseline year left out."""

import numpy as np

from stes.runtime import Array, Floats, Ints, inlined, kernel


@kernel
def percentiles_without(
    ordered: Array, counts: Ints, own: Array, firsts: Ints, stops: Ints, rank: float
) -> Floats:
    """Return the percentile `rank` of each window without each year, by site, year and day.

    `ordered[day, site]` holds a window's `counts[day, site]` values of all years, sorted. Those of
    one year are `own[site, firsts[year, day] : stops[year, day]]`, among which NaN is no value.
    """
    days, sites = counts.shape
    result = np.empty((sites, len(firsts), days))
    for site in range(sites):
        for day in range(days):
            window = ordered[day, site]
            for year in range(len(firsts)):
                first, stop = firsts[year, day], stops[year, day]
                last = counts[day, site] - 1 - _count_up_to(own, site, first, stop, np.inf)
                if last < 0:
                    result[site, year, day] = np.nan
                    continue
                place = rank * last / 100
                wanted = int(place)
                lower = upper = _skipping(window, wanted, wanted, own, site, first, stop)
                if place > wanted:
                    upper = _skipping(window, wanted + 1, lower + 1, own, site, first, stop)
                below, above = np.float64(window[lower]), np.float64(window[upper])
                result[site, year, day] = below + (above - below) * (place - wanted)
    return result


@inlined
def _skipping(
    window: Array, wanted: int, position: int, own: Array, site: int, first: int, stop: int
) -> int:
    """Return the position in `window` of what would be at `wanted` without the year's own values.

    The search starts at `position`, and moves up by one for each own value that it has passed.
    """
    while True:
        further = wanted + _count_up_to(own, site, first, stop, window[position])
        if further <= position:
            return position
        position = further


@inlined
def _count_up_to(own: Array, site: int, first: int, stop: int, limit: float) -> int:
    count = 0
    for step in range(first, stop):
        count += own[site, np.uint64(step)] <= limit
    return count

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
        for year in range(len(firsts)):
            for day in range(days):
                window, first, stop = ordered[day, site], firsts[year, day], stops[year, day]
                size, highest = 0, -np.inf
                for step in range(first, stop):
                    value = own[site, np.uint64(step)]
                    size += value == value
                    highest = value if value > highest else highest
                last = counts[day, site] - 1 - size
                if last < 0:
                    result[site, year, day] = np.nan
                    continue
                place = rank * last / 100
                wanted = int(place)
                # Most years lie wholly below a high percentile, and only push it up the window.
                lower = wanted + size
                upper = lower + (place > wanted)
                if highest > window[wanted]:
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
        further = wanted
        for step in range(first, stop):
            further += own[site, np.uint64(step)] <= window[position]
        if further <= position:
            return position
        position = further

"""Percentiles of each site's values, in moving windows of the year and with a year left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stes.runtime import Array, Floats, Ints, slices

_SORTED_CELLS = 400_000
"""The number of values that are sorted at once, which is small enough for the processor's cache."""


@dataclass(frozen=True)
class Windows:
    """The time steps in the window around each day of the year, for each of some sets of steps.

    The window of day d in set s is `order[firsts[s, d] : stops[s, d]]`.
    """

    order: Ints
    firsts: Ints
    stops: Ints

    @classmethod
    def of(cls, steps: Ints, sets: Ints, days: Ints, year: int, width: int) -> Self:
        """Arrange `steps`, given the set and day of each, into windows of `width` days."""
        half, stride = width // 2, 3 * year
        # A day near New Year is listed twice, so that windows across New Year are consecutive too.
        turns = np.concatenate([days - year, days, days + year])
        used = (turns >= -half) & (turns < year + half)
        keys = (np.tile(sets, 3) * stride + turns)[used]
        order = np.argsort(keys, kind="stable")
        centres = np.arange(sets.max() + 1)[:, None] * stride + np.arange(year)
        firsts, stops = np.searchsorted(keys[order], [centres - half, centres + half + 1])
        return cls(np.tile(steps, 3)[used][order], firsts, stops)

    def sorted(self, values: Array) -> Iterator[tuple[slice, Array]]:
        """Yield ranges of days with the first set's windows: by day and site, sorted, NaN last."""
        sizes = self.stops[0] - self.firsts[0]
        longest = int(sizes.max())
        pooled = values.take(np.pad(self.order, (0, longest)), axis=1)
        by_start = sliding_window_view(pooled, longest, axis=1).transpose(1, 0, 2)
        for days in slices(len(sizes), max(1, _SORTED_CELLS // (len(values) * longest))):
            ordered = np.ascontiguousarray(by_start[self.firsts[0, days]])
            short, beyond = np.nonzero(np.arange(longest) >= sizes[days, None])
            ordered[short, :, beyond] = np.nan
            ordered.sort()
            yield days, ordered


def percentile(values: Array, rank: float) -> Floats:
    """Return each row's percentile, by linear interpolation among the values that are not NaN.

    >>> percentile(np.array([[4, np.nan, 1, 2], [np.nan] * 4]), 75)
    array([ 3., nan])
    """
    if not values.shape[1]:
        return np.full(len(values), np.nan)
    ordered = np.sort(values, axis=1)
    return sorted_percentile(ordered, known_counts(ordered), rank)


def known_counts(ordered: Array) -> Ints:
    """Return the number of values that are not NaN, along the last axis of a sorted array."""
    counts = np.full(ordered.shape[:-1], ordered.shape[-1])
    padded = np.isnan(ordered[..., -1])
    counts[padded] = np.isnan(ordered[padded]).argmax(axis=-1)
    return counts


def sorted_percentile(ordered: Array, counts: Ints, rank: float) -> Floats:
    """Return the percentile of the first `counts` values along the last axis of a sorted array."""
    place = rank * np.maximum(counts - 1, 0) / 100
    below, above = (
        np.take_along_axis(ordered, side.astype(np.intp)[..., None], -1)[..., 0].astype(np.float64)
        for side in (np.floor(place), np.ceil(place))
    )
    return np.asarray(below + (above - below) * (place % 1))

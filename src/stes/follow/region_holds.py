"""Which slices make up each instance's head or tail window, and when."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from stes.follow.region_link_kernels import INSTANT
from stes.follow.region_window_kernels import Holds
from stes.model.arrays import Bools, Floats, Ints
from stes.model.instances import Instances


@dataclass(frozen=True)
class Slices:
    """The rows in order of instance and time. Times are ticks since the instance's start."""

    rows: Ints
    instance: Ints
    start: Floats
    end: Floats
    lifetime: Floats
    """Of the slice's instance."""
    jitter: float
    """The rounding error of a time."""

    @classmethod
    def of(cls, instances: Instances, validity: float) -> Self:
        """The slices of instances whose windows will outlast them by up to `validity`."""
        rows = instances.rows
        start = rows.ticks("start")
        end = np.fmax(start, rows.ticks("end"))
        order = np.lexsort([rows.y, rows.x, end, start, instances.of_row])
        instance, start, end = instances.of_row[order], start[order], end[order]
        born, lifetime = instances.start[instance], (instances.end - instances.start)[instance]
        # Whole numbers, such as the ticks of dates, subtract exactly however large they are.
        times = np.concatenate([start, end])
        inexact = lifetime if (times == np.round(times)).all() else times
        jitter = 8 * math.ulp(np.abs(inexact).max(initial=1e-100) + validity)
        return cls(order, instance, start - born, end - born, lifetime, jitter)

    def heads(self, share: float, validity: float) -> Holds:
        """The slices in the first `share` of each life, held from `validity` before they start."""
        limit = share * self.lifetime
        kept = (self.start < limit - self.jitter) | (self.start == 0) | (share == 1)
        return self._holds(kept, self.start - validity, np.minimum(self.end, limit))

    def tails(self, share: float, validity: float) -> Holds:
        """The slices in the last `share` of each life, held until `validity` after they end."""
        limit = self.lifetime - share * self.lifetime
        kept = (self.end > limit + self.jitter) | (self.start >= limit - self.jitter)
        return self._holds(kept, np.maximum(self.start, limit), self.end + validity)

    def _holds(self, kept: Bools, opens: Floats, closes: Floats) -> Holds:
        # A slice that is no longer than a rounding error is an instant, and closed at both ends.
        instant = INSTANT * self.jitter
        closes = np.where(self.end - self.start < instant, closes + instant, closes)
        instances = np.arange(self.instance.max(initial=-1) + 2)
        first_slice = np.searchsorted(self.instance[kept], instances)
        return Holds(first_slice, self.rows[kept], opens[kept], closes[kept])


def extents(holds: Holds, boxes: Floats, lonlat: bool) -> Floats:
    """The west, south, east, north, opening and closing of each instance's whole window."""
    first = holds.first_slice[:-1]
    extent = np.column_stack([boxes[holds.shapes], holds.opens, holds.closes])
    if lonlat:
        first_west = np.repeat(extent[first, 0], np.diff(holds.first_slice))
        extent[:, [0, 2]] -= 360 * np.round((extent[:, 0] - first_west) / 360)[:, None]
    is_least = [True, True, False, False, True, False]
    return np.where(is_least, np.fmin.reduceat(extent, first), np.fmax.reduceat(extent, first))


def during(holds: Holds, instances: Ints, since: Floats, until: Floats) -> Holds:
    """The holds of some instances, each cut to its own span of time."""
    counts = holds.first_slice[instances + 1] - holds.first_slice[instances]
    owner = np.repeat(np.arange(len(instances)), counts)
    chosen = np.arange(len(owner)) + (holds.first_slice[instances + 1] - np.cumsum(counts))[owner]
    opens = np.maximum(holds.opens[chosen], since[owner])
    closes = np.minimum(holds.closes[chosen], until[owner])
    kept = opens < closes
    first_slice = np.searchsorted(owner[kept], np.arange(len(instances) + 1))
    return Holds(first_slice, holds.shapes[chosen[kept]], opens[kept], closes[kept])

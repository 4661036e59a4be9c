"""Which slices make up each instance's head or tail window, and when."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from stes.follow.regions.link_kernels import INSTANT
from stes.follow.regions.window_kernels import Holds
from stes.model.table import Instances
from stes.runtime import Bools, Floats, Ints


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

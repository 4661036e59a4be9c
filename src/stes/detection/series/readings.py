"""Observations held in memory, some of which may be censored.

A *censored* value is known only to lie in an interval, such as "<2" below a detection limit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from stes.runtime import Array, Bools, Ints


@dataclass(frozen=True)
class Readings:
    """The observations of one variable, site by time, at their own precision. NaN is missing."""

    value: Array
    """The observed values. A censored cell holds its lower bound, or else its upper bound."""
    bounds: tuple[Array, Array] | None = None
    """The least and greatest possible value of each cell, or None if no cell is censored."""

    @classmethod
    def censored(cls, value: Array, low: Array, high: Array) -> Self:
        """Build readings whose NaN values are censored to the open intervals (low, high)."""
        known = ~np.isnan(value)
        low, high = low.astype(value.dtype), high.astype(value.dtype)
        least = np.where(known, value, np.nextafter(low, high))
        most = np.where(known, value, np.nextafter(high, low))
        least[np.isneginf(low) & ~known], most[np.isposinf(high) & ~known] = -np.inf, np.inf
        return cls(np.where(known, value, np.where(np.isinf(low), high, low)), (least, most))

    @property
    def low(self) -> Array:
        """The least possible value of each cell, which is the value itself unless censored."""
        return self.value if self.bounds is None else self.bounds[0]

    @property
    def high(self) -> Array:
        """The greatest possible value of each cell, which is the value itself unless censored."""
        return self.value if self.bounds is None else self.bounds[1]

    def any_observed(self) -> Bools:
        """Return whether each site has at least one observation."""
        observed: Bools = ~np.isnan(self.value[:, 0])
        observed[~observed] = ~np.isnan(self.value[~observed]).all(axis=1)
        return observed

    def map(self, function: Callable[[Array], Array]) -> "Readings":
        """Apply an array function to the values and to their censoring bounds alike."""
        if self.bounds is None:
            return Readings(function(self.value))
        return Readings(function(self.value), (function(self.low), function(self.high)))

    def only_at(self, steps: Bools) -> "Readings":
        """Return the readings at the marked time steps; the rest are missing."""
        return self.map(lambda cells: np.where(steps, cells, np.nan))

    def spaced(self, columns: Ints, width: int) -> "Readings":
        """Place the readings in the given `columns` of `width` time steps; the rest are missing."""

        def widened(cells: Array) -> Array:
            wide = np.full((len(cells), width), np.nan, cells.dtype)
            wide[:, columns] = cells
            return wide

        return self if len(columns) == width else self.map(widened)


Block: TypeAlias = dict[str, Readings]
"""The observations of some sites and steps, by variable. The first gives the event levels."""

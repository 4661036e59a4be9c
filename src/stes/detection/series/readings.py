"""A block of observations in memory, some of which may be known only to lie between bounds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from stes.runtime import Array, Ints


@dataclass(frozen=True)
class Readings:
    """One variable, site by time, at the data's own precision. NaN is missing."""

    value: Array
    """What was observed. For a censored cell, its lower bound, or the upper if there is none."""
    bounds: tuple[Array, Array] | None = None
    """The least and greatest value that each cell may have, where any is censored."""

    @classmethod
    def censored(cls, value: Array, low: Array, high: Array) -> Self:
        """Readings whose blank cells may lie in the open intervals from `low` to `high`."""
        known = ~np.isnan(value)
        low, high = low.astype(value.dtype), high.astype(value.dtype)
        least = np.where(known, value, np.nextafter(low, high))
        most = np.where(known, value, np.nextafter(high, low))
        least[np.isneginf(low) & ~known], most[np.isposinf(high) & ~known] = -np.inf, np.inf
        return cls(np.where(known, value, np.where(np.isinf(low), high, low)), (least, most))

    @property
    def low(self) -> Array:
        """The least value that each cell may have."""
        return self.value if self.bounds is None else self.bounds[0]

    @property
    def high(self) -> Array:
        """The greatest value that each cell may have."""
        return self.value if self.bounds is None else self.bounds[1]

    def map(self, function: Callable[[Array], Array]) -> "Readings":
        """Do the same to the values and their bounds."""
        if self.bounds is None:
            return Readings(function(self.value))
        return Readings(function(self.value), (function(self.low), function(self.high)))

    def spaced(self, columns: Ints, width: int) -> "Readings":
        """These readings in some of `width` columns, with the others missing."""

        def widened(cells: Array) -> Array:
            wide = np.full((len(cells), width), np.nan, cells.dtype)
            wide[:, columns] = cells
            return wide

        return self if len(columns) == width else self.map(widened)


Block: TypeAlias = dict[str, Readings]
"""The variables that a rule needs, for some sites and steps. The first gives the levels."""

"""The calendar of a series' regular time steps, and sums of observations by month or by day."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from stes.model.time import DAY, Axis, days_of_year, period_ends, years_and_months
from stes.runtime import Array, Floats, Ints


@dataclass(frozen=True)
class Groups:
    """A division of some time steps into numbered groups, such as the months of the year."""

    order: Ints
    """The steps, sorted by group."""
    sizes: Ints

    @classmethod
    def of(cls, numbers: Ints, count: int, steps: slice = slice(None)) -> Self:
        """Divide the `steps` into `count` groups, given the group number of every time step."""
        order = np.arange(len(numbers))[steps][np.argsort(numbers[steps], kind="stable")]
        return cls(order, np.bincount(numbers[steps], minlength=count))

    def sums(self, values: Array) -> Floats:
        """Return the sum of each group, site by group, from values that are site by step."""
        if values.dtype == bool and values.all():
            return np.tile(self.sizes.astype(np.float64), (len(values), 1))
        sums, used = np.zeros((len(values), len(self.sizes))), self.sizes > 0
        firsts = (np.cumsum(self.sizes) - self.sizes)[used]
        sums[:, used] = np.add.reduceat(values.take(self.order, axis=1), firsts, 1, np.float64)
        return sums


@dataclass(frozen=True)
class Timeline:
    """The year, month and day of each time step of an axis, worked out on first use.

    Numeric time has no calendar: all its steps are on day 0 of month 0 of year 0.
    """

    axis: Axis

    @property
    def is_dated(self) -> bool:
        """Whether the times are dates rather than plain numbers."""
        return not self.axis.time_grid.clock.numeric

    @cached_property
    def years_and_months(self) -> tuple[Ints, Ints]:
        """Each step's year, and its month counted from 0."""
        if not self.is_dated:
            return np.zeros(self.axis.steps, np.int64), np.zeros(self.axis.steps, np.int64)
        years, months = years_and_months(self.axis.edges[:-1])
        return years, months - 1

    @cached_property
    def days(self) -> tuple[Ints, int]:
        """Each step's day of the year, counted from 0, and the number of days in a year."""
        return (
            days_of_year(self.axis.edges[:-1]) if self.is_dated else (self.years_and_months[0], 1)
        )

    @cached_property
    def by_month(self) -> Groups:
        """All steps, grouped by the month of the year."""
        return Groups.of(self.years_and_months[1], 12)

    @cached_property
    def by_day(self) -> Groups:
        """All steps, grouped by the day of the year."""
        return Groups.of(*self.days)

    def length(self, steps: slice) -> float:
        """Return the duration of some consecutive steps, in ticks."""
        first, stop, _ = steps.indices(self.axis.steps)
        return float(np.ptp(self.axis.time_grid.clock.ticks(self.axis.edges[[first, stop]])))

    def years_in(self, steps: slice) -> float:
        """Return the duration of some consecutive steps in years, or 0 for numeric time."""
        year = 360 if self.axis.time_grid.clock.calendar == "360_day" else 365
        return self.length(steps) / DAY / year if self.is_dated else 0.0

    def share_of(self, period: Any, steps: slice) -> float:
        """Return the share of a period that the record spans, given the `steps` in it."""
        if steps.start > 0 and steps.stop < self.axis.steps:
            return 1.0
        ends = zip(period_ends(period), self.axis.edges[[0, -2]], strict=True)
        first, last = (own if end is None else end for end, own in ends)
        if self.is_dated:
            whole = (_second(last, "end") + 1 - _second(first, "start")) * DAY / 86_400
        else:
            whole = float(last) - float(first)
        inside = self.length(steps)
        return inside / max(whole, inside)


def _second(time: Any, side: str) -> int:
    """Return the first or last second of a year, month, day or finer time, counted from 1970."""
    text = str(time).zfill(4)
    try:
        period = pd.Period(text)
    except ValueError:  # a date that only a model's calendar has, such as 30 February or year 0
        year, month = (int(number) for number in [*re.findall(r"\d+", text), 1][:2])
        period = pd.Period(year=year, month=month, freq="M" if len(text) > 4 else "Y")
    return int(period.asfreq("s", side).ordinal)

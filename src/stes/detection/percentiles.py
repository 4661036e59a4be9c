"""Percentile thresholds for each site, from its whole record, a baseline period or a season."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from stes.model import checks
from stes.model.time import Clock, Duration, as_number, days_of_year, parse_duration, period_steps
from stes.runtime import Array, Floats, InputError, Ints


@dataclass(frozen=True)
class Climatology:
    """The choice of time steps from which each site's percentile thresholds are computed."""

    baseline: slice
    """The time steps of the baseline (reference) period."""
    day_window: int | None
    """The width in days of the window centred on each day of the year, or None for no window."""
    days: Ints
    """Each step's day of the year, or 0 throughout if there is no window."""
    year: int
    """The number of days in the calendar's year, or 1 if there is no window."""

    @classmethod
    def of(cls, time: pd.Index, baseline: Any, day_window: Duration | None) -> Self:
        """Validate `baseline` and `day_window` for the steps that start at `time`."""
        steps = slice(None) if baseline is None else period_steps("baseline", time, baseline)
        if day_window is None:
            return cls(steps, None, np.zeros(len(time), np.int64), 1)
        if Clock.of(time).numeric:
            raise InputError("`day_window=` needs dates, but the times are plain numbers.")
        width = as_number(day_window)
        if width is None:
            width = parse_duration("day_window", day_window) / pd.Timedelta(days=1)
        width = checks.whole("day_window", width)
        if width % 2 == 0:
            raise InputError(
                f"The window is centred on its day, so `day_window=` must be odd: {width + 1} is "
                f"{width // 2} days on each side."
            )
        return cls(steps, width, *days_of_year(time))

    def table(self, values: Array, rank: float) -> Floats:
        """Return each site's percentile, in one column or in one for each day of the year."""
        values = values[:, self.baseline]
        if self.day_window is None:
            return percentile(values, rank)[:, None]
        days, half = self.days[self.baseline], self.day_window // 2
        order = np.argsort(days, kind="stable")
        days, values = days[order], values.take(order, axis=1)
        table = np.empty((len(values), self.year))
        for day in range(self.year):
            near = (days - day + half) % self.year <= 2 * half
            table[:, day] = percentile(values.compress(near, axis=1), rank)
        return table


def percentile(values: Array, rank: float) -> Floats:
    """Return each row's percentile, by linear interpolation among the values that are not NaN.

    >>> percentile(np.array([[4, np.nan, 1, 2], [np.nan] * 4]), 75)
    array([ 3., nan])
    """
    if not values.shape[1]:
        return np.full(len(values), np.nan)
    ordered = np.sort(values, axis=1)
    last = np.maximum(values.shape[1] - 1 - np.count_nonzero(np.isnan(ordered), axis=1), 0)
    place, rows = rank * last / 100, np.arange(len(values))
    below = ordered[rows, np.floor(place).astype(np.intp)].astype(np.float64)
    above = ordered[rows, np.ceil(place).astype(np.intp)].astype(np.float64)
    return np.asarray(below + (above - below) * (place % 1))

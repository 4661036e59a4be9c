"""This module parses the times that an option names, on the clock of a table's events."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from stes.model.time.times import Clock
from stes.runtime import Floats, InputError


def parse_times(option: str, times: Any, clock: Clock) -> Floats:
    """Convert an option's time, or its list of times, to an array of ticks.

    A time with no zone is taken to be in the clock's zone.

    >>> parse_times("at", "1970-01-01 01:00:01", Clock("timestamp", "Europe/Paris"))
    array([1000000.])
    """
    listed = list(times) if np.ndim(times) else [times]
    ticks = np.empty(len(listed))
    for position, time in enumerate(listed):
        try:
            ticks[position] = _tick(time, clock)
        except (TypeError, ValueError):
            ticks[position] = np.nan
        if not np.isfinite(ticks[position]):
            kind = "a date or time like those of the events, such as 2024-05-21"
            kind = "a plain number, as the events' times are" if clock.numeric else kind
            raise InputError(f"`{option}=` needs {kind}, not {time!r}.")
    return ticks


def _tick(time: Any, clock: Clock) -> float:
    if clock.numeric:
        return np.nan if isinstance(time, np.datetime64) else float(time)
    if isinstance(time, Real):
        return np.nan
    if clock.calendar != "timestamp":
        import cftime

        date = pd.Timestamp(time) if isinstance(time, str) else time
        year, month, day, hour, minute, second = date.timetuple()[:6]
        date = cftime.datetime(year, month, day, hour, minute, second, calendar=clock.calendar)
        return float(clock.ticks(pd.Index([date], dtype=object))[0])
    stamp = pd.Timestamp(time)
    if stamp.tz is not None and clock.zone is None:
        return np.nan
    zoned = stamp if stamp.tz else stamp.tz_localize(clock.zone)
    return float(clock.ticks(pd.DatetimeIndex([zoned]))[0])

"""This module parses seasons, such as "DJF", and periods, such as 1991 to 2020."""

import calendar
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from stes.model.time.grid import MONTHS
from stes.model.time.times import Clock, date_fields, time_text
from stes.runtime import Bools, InputError, Ints

Season: TypeAlias = str | Sequence[int]

_INITIALS = "".join(month[0] for month in MONTHS) * 2


def parse_season(season: Season, subject: str = "`season=`") -> tuple[int, ...]:
    """Return the months, from 1 to 12, of a season given by initials, names or numbers.

    >>> parse_season("DJF"), parse_season("Nov-Feb"), parse_season([6, 7])
    ((1, 2, 12), (1, 2, 11, 12), (6, 7))
    """
    text = ",".join(map(str, np.ravel(season))).strip().upper()
    first = _INITIALS.find(text)
    if 2 <= len(text) <= 12 and first >= 0:
        text = f"{first + 1}-{(first + len(text) - 1) % 12 + 1}"
    months: set[int] = set()
    for part in text.split(","):
        ends = [month_number(end) for end in re.split(r"-|\.\.", part, maxsplit=1)]
        if not all(ends):
            raise InputError(
                f"{subject} must be the initials of consecutive months, as in DJF or JJAS, or "
                f"months such as Nov-Mar or 6,7,8, not {season!r}."
            )
        months |= {(ends[0] - 1 + n) % 12 + 1 for n in range((ends[-1] - ends[0]) % 12 + 1)}
    return tuple(sorted(months))


def month_number(text: str) -> int:
    """Return the number of a month written as "7", "Jul" or "July", or 0 if the text is none."""
    text = text.strip().upper()
    for number, short in enumerate(MONTHS, 1):
        if text in (short, calendar.month_name[number].upper(), str(number), f"{number:02}"):
            return number
    return 0


def season_name(months: Sequence[int]) -> str:
    """Name a season by the initials of its months if they are consecutive, or else list them.

    >>> season_name([1, 2, 12]), season_name([1, 7])
    ('DJF', 'Jan,Jul')
    """
    firsts = [month for month in months if (month - 2) % 12 + 1 not in months]
    if len(firsts) == 1 and len(months) > 1:
        return _INITIALS[firsts[0] - 1 :][: len(months)]
    return ",".join(MONTHS[month - 1].title() for month in months)


def years_and_months(times: pd.Index) -> tuple[Ints, Ints]:
    """Return the year and the month, from 1 to 12, of each date on the local wall clock."""
    years, months = date_fields(times, "year", "month")
    return years, months


def in_season(times: pd.Index, months: Sequence[int]) -> Bools:
    """Return whether each time is in one of the `months`. With no months, all times are."""
    if not months:
        return np.ones(len(times), bool)
    if Clock.of(times).numeric:
        raise InputError("`season=` needs dates, but the times are plain numbers.")
    return np.isin(date_fields(times, "month")[0], months)


def observed_season(times: pd.Index, observed: Bools) -> tuple[int, ...]:
    """Return the months of a seasonal record, or no months if it covers the whole year.

    A record is seasonal if some months of the year are never `observed`, and all others recur.
    """
    if observed.all() or Clock.of(times).numeric:
        return ()
    years, months = years_and_months(times[observed])
    seen, repeats = np.unique(np.unique(12 * years + months - 1) % 12, return_counts=True)
    if not 0 < len(seen) < 12 or repeats.min() < 2:
        return ()
    # Where steps are longer than a month, some months begin none.
    is_seasonal = not in_season(times[~observed], tuple(seen + 1)).all()
    return tuple((seen + 1).tolist()) if is_seasonal else ()


def period_ends(period: Any) -> tuple[Any, ...]:
    """Return the first and last time of a period that is given as a pair or as a slice."""
    return (period.start, period.stop) if isinstance(period, slice) else tuple(period)


def period_steps(option: str, times: pd.Index, period: Any) -> slice:
    """Return the positions of the sorted times in a period, given as a pair or a slice.

    The ends count in full, so that "2010" is the whole year. An end of None is open.
    """
    clock = Clock.of(times)
    try:
        first, last = period_ends(period)
        kind = float if clock.numeric else str
        ends = [None if end is None else kind(end) for end in (first, last)]
        is_cftime = clock.calendar not in (None, "timestamp")
        steps: slice = _cftime_steps(times, *ends) if is_cftime else times.slice_indexer(*ends)
    except (TypeError, ValueError, KeyError):
        raise InputError(
            f'`{option}=` must be a first and a last time, as in `{option}=["1991", "2020"]`, not '
            f"{period!r}."
        ) from None
    if not len(times[steps]):
        raise InputError(
            f"`{option}=` runs from {first} to {last}, but the record runs from "
            f"{time_text(times[0])} to {time_text(times[-1])}."
        )
    return slice(*steps.indices(len(times))[:2])


def _cftime_steps(times: pd.Index, first: Any, last: Any) -> slice:
    """Return the positions of sorted cftime dates between two ISO times of any precision."""

    def position(text: str, search: Callable[..., int]) -> int:
        parts = re.fullmatch(r"(\d{4})" + r"[-T :]?(\d\d?)?" * 5, text.zfill(4))
        if parts is None:
            raise ValueError(text)
        fields = tuple(int(part) for part in parts.groups() if part)
        return search(times, fields, key=lambda date: date.timetuple()[: len(fields)])

    return slice(first and position(first, bisect_left), last and position(last, bisect_right))

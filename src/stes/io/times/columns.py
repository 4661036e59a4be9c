"""Find the columns that hold a table's dates and times."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from stes.io.tables import names
from stes.io.tables.header import DATE_LIKE
from stes.io.tables.table import Table
from stes.io.times import clocks
from stes.io.times.clocks import CLOCK_LIKE, MIDNIGHT
from stes.runtime import InputError, listing

DAY_NUMBER = r"[1-7]\d{4}$"
_YEAR_LIKE = r"\d{1,4}(\.0)?$"
_COUNTS = names.keys("month week day hour minute second frame")
"""A first column with one of these names is taken as a count of time steps."""


@dataclass(frozen=True)
class TimeColumns:
    """This names the columns that together give one time. Either `date` or `year` is set."""

    date: str | None = None
    year: str | None = None
    month: str | None = None
    day: str | None = None
    day_of_year: str | None = None
    week: str | None = None
    clock: str | None = None
    """This column holds the time of day, or the hour if `minute` is set."""
    minute: str | None = None
    half: str | None = None
    """This column says whether the time of day is AM or PM."""
    zone: str | None = None
    ambiguous: tuple[str, ...] = ()
    """These columns might hold the time of day. If any is listed, `clock` is a guess."""

    @property
    def columns(self) -> list[str]:
        """Return the names of all the columns that make up the time."""
        return [name for name in vars(self).values() if isinstance(name, str)]

    def doubt(self, option: str) -> str:
        """Return a message that the time-of-day column is ambiguous, with the remedy.

        `option` is the option to suggest, with NAME as a placeholder for the column names.
        """
        alone = option.replace("NAME", f"{self.date},")
        if self.clock:
            return (
                f"Took {self.clock} as the time of day of {self.date}. If it is not, give {alone}."
            )
        both = option.replace("NAME", f"{self.date},{self.ambiguous[0]}")
        return (
            f"{self.date} has no time of day, and {listing(self.ambiguous)} may hold it. To join a "
            f"column of hours and minutes, give {both}; for the dates alone, {alone}."
        )


def find_named(
    table: Table, keys: Iterable[str], subjects: Sequence[str] = names.STARTS
) -> TimeColumns | None:
    """Find the first date column named in `keys`, together with its time-of-day column."""
    for date in filter(None, (table.find([key]) for key in keys)):
        if table.mostly(date, r".*\d") and not table.mostly(date, CLOCK_LIKE):
            return with_clock(table, date, subjects)
    return None


def find_time(table: Table) -> TimeColumns | None:
    """Find a table's time by a conventional name, year/month/day columns or date-like cells."""
    named, parts = find_named(table, names.TIME), _in_parts(table)
    if named and named.date and parts and table.mostly(named.date, r"-?[\d.]{1,5}$"):
        return parts  # "date" is then the day of the month, or "time" the hour
    return (
        named
        or parts
        or _find_dates(table)
        or find_named(table.drop(*table.columns[1:]), _COUNTS, ())
    )


def _find_dates(table: Table) -> TimeColumns | None:
    """Find the time in the only leading column whose cells look like dates."""
    dated = [name for name in table.columns[:5] if table.mostly(name, DATE_LIKE)]
    return with_clock(table, dated[0]) if len(dated) == 1 else None


def _in_parts(table: Table) -> TimeColumns | None:
    year = table.find(names.YEAR)
    if year is None or not table.mostly(year, _YEAR_LIKE):
        return None
    month = table.find(names.MONTH)
    if month == "mm" and not table.find(names.DAY):  # more likely millimetres
        month = None
    day = table.find((*names.DAY, "date")) if month else None
    day_of_year = None if day else table.find(names.DAY_OF_YEAR + names.DAY)
    parts = TimeColumns(year=year, month=month, day=day, day_of_year=day_of_year)
    if not (day or day_of_year):
        week = table.find(names.WEEK)
        return TimeColumns(year=year, week=week) if week else parts
    clock = table.find(names.CLOCK)
    minute = clock and (
        "mm" if month == "MM" and "mm" in table.columns else table.find(names.MINUTE)
    )
    return at_clock(table, replace(parts, minute=minute), clock) if clock else parts


def at_clock(table: Table, time: TimeColumns, clock: str) -> TimeColumns:
    """Add a time-of-day column to a date, along with any AM/PM and time zone columns."""
    zone = time.zone or table.find(names.ZONE)
    return replace(time, clock=clock, half=clocks.find_am_pm(table, clock), zone=zone)


def with_clock(table: Table, date: str, subjects: Sequence[str] = names.STARTS) -> TimeColumns:
    """Pair a date column with the time-of-day and time zone columns that belong to it."""
    time = TimeColumns(date=date)
    if table.mostly(date, r".*\d:\d\d"):
        time = replace(time, zone=table.find(names.ZONE))
        if not all(re.search(MIDNIGHT, cell) for cell in table.sample(date)):
            return replace(time, half=clocks.find_am_pm(table, date))
    elif table.mostly(date, r"-?\d{1,5}(\.\d+)?$") and not (
        "date" in names.key(date) and table.mostly(date, DAY_NUMBER)
    ):
        return time
    clock, ambiguous = clocks.find_clock(table, date, subjects)
    if clock:
        return at_clock(table, replace(time, minute=table.find(names.MINUTE)), clock)
    time = replace(time, ambiguous=tuple(ambiguous))
    # Further off, it may be a value, such as the time of the day's strongest gust.
    beside = [name for name in table.following(date, 2) if name in ambiguous]
    if beside and beside == table.following(date) and clocks.may_start(table, beside[0]):
        return at_clock(table, time, beside[0])
    return time


def named_time(
    table: Table, option: str, given: str | Sequence[str], subjects: Sequence[str] = names.STARTS
) -> TimeColumns:
    """Resolve the user's time option: a column, a date and a time, or year, month and so on.

    A trailing comma after a single column means that no other column holds its time of day.
    """
    if isinstance(given, str):
        given = [given] if given in table.columns else given.split(",")
    columns = [table.named(option, name.strip()) for name in (given[0], *filter(None, given[1:]))]
    if len(given) == 1:
        return with_clock(table, columns[0], subjects)
    parts = ["date", "clock", "zone"]
    if len(columns) > 1 and table.mostly(columns[0], _YEAR_LIKE):
        days = ["day_of_year"] if names.stem(columns[1]) in names.DAY_OF_YEAR else ["month", "day"]
        parts = ["year", *days, "clock", "minute"]
    if len(columns) > len(parts):
        raise InputError(f"`{option}=` takes at most the columns for {', '.join(parts)}.")
    named: dict[str, Any] = dict(zip(parts, columns, strict=False))
    time = TimeColumns(**named)
    if time.clock is None:
        return time
    time = at_clock(table, time, time.clock)
    return replace(time, zone=None) if time.zone == time.half else time

"""Finding the columns that hold a table's times."""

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
"""Names of a first column that numbers the steps."""


@dataclass(frozen=True)
class TimeColumns:
    """The columns that make up one time. Either `date` or `year` is given."""

    date: str | None = None
    year: str | None = None
    month: str | None = None
    day: str | None = None
    day_of_year: str | None = None
    week: str | None = None
    clock: str | None = None
    minute: str | None = None
    half: str | None = None
    """AM or PM."""
    zone: str | None = None
    doubtful: tuple[str, ...] = ()
    """Columns that may hold the time of day, though no name says so. `clock` may be a guess."""

    @property
    def columns(self) -> list[str]:
        """The columns in use."""
        return [name for name in vars(self).values() if isinstance(name, str)]

    def doubt(self, option: str) -> str:
        """What is unsure about the time of day. `option` is the mend, with NAME for the columns."""
        alone = option.replace("NAME", f"{self.date},")
        if self.clock:
            return (
                f"Took {self.clock} as the time of day of {self.date}. If it is not, give {alone}."
            )
        both = option.replace("NAME", f"{self.date},{self.doubtful[0]}")
        return (
            f"{self.date} has no time of day, and {listing(self.doubtful)} may hold it. To join a "
            f"column of hours and minutes, give {both}; for the dates alone, {alone}."
        )


def find_named(
    table: Table, keys: Iterable[str], subjects: Sequence[str] = names.STARTS
) -> TimeColumns | None:
    """The time under the first of the usual names `keys`, with its time of day."""
    for date in filter(None, (table.find([key]) for key in keys)):
        if table.mostly(date, r".*\d") and not table.mostly(date, CLOCK_LIKE):
            return with_clock(table, date, subjects)
    return None


def find_time(table: Table) -> TimeColumns | None:
    """The time under a usual name, in columns for year, month and so on, or like dates."""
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
    """The time in the only column that looks like dates, whatever its name."""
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
    """Dates with the time of day in `clock`, and the columns that qualify it."""
    zone = time.zone or table.find(names.ZONE)
    return replace(time, clock=clock, half=clocks.find_half(table, clock), zone=zone)


def with_clock(table: Table, date: str, subjects: Sequence[str] = names.STARTS) -> TimeColumns:
    """A column of dates, with the time of day and the zone where other columns give them."""
    time = TimeColumns(date=date)
    if table.mostly(date, r".*\d:\d\d"):
        time = replace(time, zone=table.find(names.ZONE))
        if not all(re.search(MIDNIGHT, cell) for cell in table.sample(date)):
            return replace(time, half=clocks.find_half(table, date))
    elif table.mostly(date, r"-?\d{1,5}(\.\d+)?$") and not (
        "date" in names.key(date) and table.mostly(date, DAY_NUMBER)
    ):
        return time
    clock, doubtful = clocks.find_clock(table, date, subjects)
    if clock:
        return at_clock(table, replace(time, minute=table.find(names.MINUTE)), clock)
    time = replace(time, doubtful=tuple(doubtful))
    # Further off, it may be a value, such as the time of the day's strongest gust.
    beside = [name for name in table.following(date, 2) if name in doubtful]
    if beside and beside == table.following(date) and clocks.may_start(table, beside[0]):
        return at_clock(table, time, beside[0])
    return time


def named_time(
    table: Table, option: str, given: str | Sequence[str], subjects: Sequence[str] = names.STARTS
) -> TimeColumns:
    """The time that a user names: a column, a date and a time of day, or year, month, day, hour.

    A comma after a single column says that no other holds its time of day.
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

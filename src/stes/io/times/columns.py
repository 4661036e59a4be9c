"""Name the columns that together give a time, and pair a date with its time of day."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from stes.io.tables import names, terms
from stes.io.tables.table import Table
from stes.io.times import clocks
from stes.io.times.clocks import DAY_START, MIDNIGHT
from stes.runtime import InputError, listing, warn

DAY_NUMBER = r"[1-7]\d{4}$"
STACKED = "\0part"
"""This temporary column holds a yearbook's months, days or hours. No real one has this name."""
YEAR_LIKE = r"\d{1,4}(\.0+)?$"


@dataclass(frozen=True)
class TimeColumns:
    """This names the columns that together give one time.

    Either `date` or `year` is set, unless days and hours together count the hours of a record.
    """

    date: str | None = None
    year: str | None = None
    month: str | None = None
    day: str | None = None
    day_of_year: str | None = None
    week: str | None = None
    clock: str | None = None
    """This column holds the time of day, or the hour if `minute` is set."""
    minute: str | None = None
    second: str | None = None
    half: str | None = None
    """This column says whether the time of day is AM or PM."""
    zone: str | None = None
    ambiguous: tuple[str, ...] = ()
    """These columns might hold the time of day. If any is listed, `clock` is a guess."""
    rivals: tuple[str, ...] = ()
    """These columns of dates could as well be the time as `date` is, unless it `is_earliest`."""
    reports: tuple[str, ...] = ()
    """These columns say when a row was recorded. They are its time only if they come first."""
    is_earliest: bool = False
    blank_day: int = 0
    """This day, 1 or 31, stands in for a blank one. With 0, such a row has no time."""

    @property
    def columns(self) -> list[str]:
        """Return the names of all the columns that make up the time."""
        return [name for name in vars(self).values() if isinstance(name, str)]

    @property
    def is_coarse(self) -> bool:
        """Return whether the parts give only a year, a month or a week."""
        return bool(self.year and not (self.day or self.day_of_year))

    def check_rivals(self, option: str) -> None:
        """Raise an error if several columns could be the time. `option` is as for `doubt`."""
        if self.is_earliest:
            other = option.replace("NAME", self.rivals[0])
            warn(
                f"Took {self.date} as the time, since it comes before {listing(self.rivals)}. "
                f"For another, give it, as in {other}."
            )
        elif self.rivals:
            dates = str(self.date), *self.rivals
            choices = " or ".join(option.replace("NAME", name) for name in dates)
            raise InputError(f"The time could be {' or '.join(dates)}. Give {choices}.")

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


def _zone_column(table: Table) -> str | None:
    """Return the column of time zones. Tz is also the period of waves, which has other numbers."""
    name = table.find(terms.ZONE)
    return None if name and table.shows(name, r"^\d+[.,](?!(0|25|5|75)0*$)") else name


def at_clock(table: Table, time: TimeColumns, clock: str) -> TimeColumns:
    """Add a time-of-day column to a date, along with any AM/PM and time zone columns."""
    zone = time.zone or _zone_column(table)
    return replace(time, clock=clock, half=clocks.find_am_pm(table, clock), zone=zone)


def with_clock(table: Table, date: str, subjects: Sequence[str] = terms.STARTS) -> TimeColumns:
    """Pair a date column with the time-of-day and time zone columns that belong to it."""
    time = TimeColumns(date=date)
    if table.mostly(date, r"(?!\d\d:\d\d:\d{4}$).*\d:\d\d"):
        time = replace(time, zone=_zone_column(table))
        if not all(re.search(MIDNIGHT, cell) for cell in table.sample(date)):
            are_days = all(re.search(DAY_START, cell) for cell in table.sample(date))
            if are_days and (clock := clocks.find_clock(table, date, ())[0]):
                return at_clock(table, time, clock)
            return replace(time, half=clocks.find_am_pm(table, date))
    elif table.mostly(date, r"-?\d{1,5}(\.\d+)?$") and not (
        "date" in names.key(date) and table.mostly(date, DAY_NUMBER)
    ):
        return time
    clock, ambiguous = clocks.find_clock(table, date, subjects)
    if clock:
        return at_clock(table, replace(time, minute=table.find(terms.MINUTE)), clock)
    time = replace(time, ambiguous=tuple(ambiguous))
    # Further off, it may be a value, such as the time of the day's strongest gust.
    beside = [name for name in table.following(date, 2) if name in ambiguous]
    if beside and beside == table.following(date) and clocks.may_start(table, beside[0]):
        return at_clock(table, time, beside[0])
    return time


def named_time(
    table: Table, option: str, given: str | Sequence[str], subjects: Sequence[str] = terms.STARTS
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
    if len(columns) > 1 and table.mostly(columns[0], YEAR_LIKE):
        days = ["day_of_year"] if names.stem(columns[1]) in terms.DAY_OF_YEAR else ["month", "day"]
        days = ["week"] if terms.says_week(columns[1]) else days
        parts = ["year", *days, "clock", "minute", "second"]
    if len(columns) > len(parts):
        raise InputError(f"`{option}=` takes at most the columns for {', '.join(parts)}.")
    named: dict[str, Any] = dict(zip(parts, columns, strict=False))
    time = TimeColumns(**named)
    if time.clock is None:
        return time
    time = at_clock(table, time, time.clock)
    return replace(time, zone=None) if time.zone == time.half else time

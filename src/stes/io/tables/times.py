"""Finding the columns that hold a table's times, and reading them together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.tables import clocks, names
from stes.io.tables.clocks import CLOCK_LIKE, MIDNIGHT, NO_TIME, mostly, whole
from stes.io.tables.dates import SPREADSHEET_EPOCH, Dates
from stes.io.tables.header import DATE_LIKE
from stes.io.tables.table import Table
from stes.io.tables.zones import on_one_clock, to_utc, zone_in
from stes.model.arrays import Ints
from stes.model.errors import InputError, listing, warn

_DAY_NUMBER = r"[1-7]\d{4}$"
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
        if mostly(table, date, r".*\d") and not mostly(table, date, CLOCK_LIKE):
            return with_clock(table, date, subjects)
    return None


def find_time(table: Table) -> TimeColumns | None:
    """The time under a usual name, in columns for year, month and so on, or like dates."""
    named, parts = find_named(table, names.TIME), _in_parts(table)
    if named and named.date and parts and mostly(table, named.date, r"-?[\d.]{1,5}$"):
        return parts  # "date" is then the day of the month, or "time" the hour
    return (
        named
        or parts
        or _find_dates(table)
        or find_named(table.drop(*table.columns[1:]), _COUNTS, ())
    )


def _find_dates(table: Table) -> TimeColumns | None:
    """The time in the only column that looks like dates, whatever its name."""
    dated = [name for name in table.columns[:5] if mostly(table, name, DATE_LIKE)]
    return with_clock(table, dated[0]) if len(dated) == 1 else None


def _in_parts(table: Table) -> TimeColumns | None:
    year = table.find(names.YEAR)
    if year is None or not mostly(table, year, _YEAR_LIKE):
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
    if mostly(table, date, r".*\d:\d\d"):
        time = replace(time, zone=table.find(names.ZONE))
        if not table.sample(date).str.contains(MIDNIGHT).all():
            return replace(time, half=clocks.find_half(table, date))
    elif mostly(table, date, r"-?\d{1,5}(\.\d+)?$") and not (
        "date" in names.key(date) and mostly(table, date, _DAY_NUMBER)
    ):
        return time
    clock, doubtful = clocks.find_clock(table, date, subjects)
    if clock:
        return at_clock(table, replace(time, minute=table.find(names.MINUTE)), clock)
    time = replace(time, doubtful=tuple(doubtful))
    # Further off, it may be a value, such as the time of the day's strongest gust.
    beside = [name for name in clocks.following(table, date, 2) if name in doubtful]
    if beside and beside == clocks.following(table, date) and clocks.may_start(table, beside[0]):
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
    if len(columns) > 1 and mostly(table, columns[0], _YEAR_LIKE):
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


def distinct_times(table: Table, time: TimeColumns) -> tuple[Ints, pd.Index]:
    """A code for each row, and the time of each code. Fast where times repeat."""
    if time.doubtful:
        warn(time.doubt('`time="NAME"`'))
    codes, parts = table.distinct(*time.columns)
    texts = _spell(parts, time, table)
    found = _read(table, time, texts, lambda code: int(np.argmax(codes == code)))
    return codes, _in_named_zone(table, time, found)


def read_times(table: Table, times: Sequence[TimeColumns]) -> list[pd.Index]:
    """Each row's times. Starts and ends are read as one, to settle each other's day and month."""
    stored = [table.cells[time.date] for time in times if time.columns == [time.date]]
    if len(stored) == len(times) and all(pa.types.is_timestamp(cells.type) for cells in stored):
        found = [pd.DatetimeIndex(cells.to_pandas()).as_unit("us") for cells in stored]
    else:
        spelled = [
            _spell(pd.DataFrame({name: table.text(name) for name in time.columns}), time, table)
            for time in times
        ]
        texts = pd.concat(spelled, ignore_index=True)
        read = _read(table, times[0], texts, lambda position: position % len(table))
        found = [read[n * len(table) : (n + 1) * len(table)] for n in range(len(times))]
    found = [_in_named_zone(table, time, part) for time, part in zip(times, found, strict=True)]
    sources = [f"{time.clock or time.columns[0]} of {table.source}" for time in times]
    return on_one_clock(found, sources, table.spelling.timezone)


def _read(
    table: Table, time: TimeColumns, texts: pd.Series, row_of: Callable[[int], int]
) -> pd.Index:
    spelling = table.spelling
    if (calendar := table.find(["calendar"])) and not spelling.calendar:
        spelling = replace(spelling, calendar=_calendar(table, calendar))
    name = time.date or ""
    return Dates(texts, spelling, lambda position: table.at([row_of(position)]), name).read()


def _in_named_zone(table: Table, time: TimeColumns, found: pd.Index) -> pd.Index:
    """Times in UTC, if their cells state no zone but their header does. Whole days stay whole."""
    zone = zone_in(time.clock or "") or zone_in(time.date or "")
    if zone is None or found.dtype.kind != "M" or found.tz is not None:
        return found
    has_hours = (
        time.clock or table.sample(time.columns[0]).str.contains(r":|\d{10}|^\d+\.\d+$").any()
    )
    return to_utc(found, zone) if has_hours or zone == UTC else found


def _calendar(table: Table, column: str) -> str | None:
    found = table.distinct(column)[1][column].dropna().str.lower()
    calendars = set(found[found.str.fullmatch(r"\d+_day|noleap|all_leap|julian")])
    if len(calendars) > 1:
        raise InputError(f"{table.source} mixes the calendars {' and '.join(sorted(calendars))}.")
    return next(iter(calendars), None)


def _spell(parts: pd.DataFrame, time: TimeColumns, table: Table) -> pd.Series:
    """The parts of each time as one text."""
    blanks = [*NO_TIME, *table.spelling.na_values]
    parts = parts.mask(parts.isin(blanks))
    texts = parts[time.date] if time.date else _spell_date(parts, time)
    if time.clock:
        clock = clocks.spell_clock(parts[time.clock], parts[time.minute] if time.minute else None)
        if (clock.isna() & texts.notna()).any():
            warn(f"Where {time.clock} of {table.source} is blank, the time is taken as midnight.")
        texts = _as_days(texts).str.replace(MIDNIGHT, "", regex=True) + (" " + clock).fillna("")
    if time.half:
        lacks_half = texts.str.contains(r":\d\d$")
        texts = texts.mask(lacks_half, texts + (" " + parts[time.half]).fillna(""))
    if time.zone:
        unzoned = texts.str.contains(r"(?i):\d\d(?:\.\d+)?(?: ?[ap]m)?$") & ~texts.str.contains(
            r":\d\d[-+]"
        )
        zone = parts[time.zone].str.replace(r"^(\d)", r"+\1", regex=True)
        texts = texts.mask(unzoned, texts + (" " + zone).fillna(""))
    return texts


def _as_days(texts: pd.Series) -> pd.Series:
    """Dates in place of a spreadsheet's day numbers, to which no time of day could be added."""
    if not (texts.str.len().max() == 5 and texts.dropna().str.match(_DAY_NUMBER).all()):
        return texts
    days = pd.to_datetime(texts.astype(float), unit="D", origin=SPREADSHEET_EPOCH)
    return days.dt.strftime("%Y-%m-%d").astype("str")


def _spell_date(parts: pd.DataFrame, time: TimeColumns) -> pd.Series:
    year = whole(parts[time.year])
    if time.day_of_year:
        spelled = year + "-" + whole(parts[time.day_of_year])
        days = pd.to_datetime(spelled, format="%Y-%j", errors="coerce")
        days = days.where(days.dt.strftime("%Y") == year)
        return days.dt.strftime("%Y-%m-%d").fillna("day " + spelled).astype("str")
    if time.week:
        return year + "-W" + whole(parts[time.week]).str.zfill(2)
    if not time.month:
        return year
    day = whole(parts[time.day]).str.zfill(2) if time.day else "01"
    return year.str.zfill(4) + "-" + whole(parts[time.month]).str.zfill(2) + "-" + day

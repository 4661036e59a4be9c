"""Finding the columns that hold a table's times, and reading them together."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.tables import names
from stes.io.tables.dates import Dates
from stes.io.tables.header import DATE_LIKE
from stes.io.tables.numbers import BLANKS
from stes.io.tables.table import Table
from stes.model.arrays import Ints
from stes.model.errors import InputError

CLOCK_LIKE = r"\d\d?:\d\d"
_TIME_OF_DAY = rf"{CLOCK_LIKE}|([01]?\d|2[0-4])([0-5]\d)?(\.0)?$"
_MIDNIGHT = r"[ T]00:00(?::00[.0]*)?$"
_YEAR_LIKE = r"\d{1,4}(\.0)?$"
_COUNTS = names.keys("month week day hour minute second frame")
"""Names of a first column that numbers the steps."""
_NO_TIME = (*BLANKS, "NaT", "None")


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
    zone: str | None = None

    @property
    def columns(self) -> list[str]:
        """The columns in use."""
        return [name for name in vars(self).values() if name]


def mostly(table: Table, name: str, pattern: str) -> bool:
    """Whether most of the first cells of a column begin with a pattern."""
    sample = table.sample(name)
    sample = sample[~sample.isin(_NO_TIME)]
    return len(sample) > 0 and bool(sample.str.match(pattern).mean() >= 0.5)


def find_named(
    table: Table, keys: Iterable[str], clocks: Iterable[str] = names.CLOCK
) -> TimeColumns | None:
    """The time under the first of the usual names `keys`, with a time of day under `clocks`."""
    for date in filter(None, (table.find([key]) for key in keys)):
        if mostly(table, date, r".*\d") and not mostly(table, date, CLOCK_LIKE):
            return with_clock(table, date, clocks)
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
    return replace(parts, clock=clock, minute=minute, zone=clock and table.find(names.ZONE))


def with_clock(table: Table, date: str, clocks: Iterable[str] = names.CLOCK) -> TimeColumns:
    """A column of dates, with the time of day and the zone where other columns give them."""
    zone = table.find(names.ZONE)
    others = [name for key in clocks if (name := table.find([key])) and name != date]
    clock = next((name for name in others if mostly(table, name, _TIME_OF_DAY)), None)
    is_midnight = table.sample(date).str.contains(_MIDNIGHT).all()
    if mostly(table, date, r".*\d:\d\d") and not (clock and is_midnight):
        return TimeColumns(date=date, zone=zone)
    if clock is None or mostly(table, date, r"-?\d{1,5}(\.\d+)?$"):
        return TimeColumns(date=date)
    return TimeColumns(date=date, clock=clock, minute=table.find(names.MINUTE), zone=zone)


def named_time(
    table: Table, option: str, given: str | Sequence[str], clocks: Iterable[str] = names.CLOCK
) -> TimeColumns:
    """The time that a user names: a column, a date and a time of day, or year, month, day, hour."""
    if isinstance(given, str):
        given = [given] if given in table.columns else given.split(",")
    columns = [table.named(option, name.strip()) for name in given]
    if len(columns) == 1:
        return with_clock(table, columns[0], clocks)
    parts = ["date", "clock", "zone"]
    if mostly(table, columns[0], _YEAR_LIKE):
        days = ["day_of_year"] if names.stem(columns[1]) in names.DAY_OF_YEAR else ["month", "day"]
        parts = ["year", *days, "clock", "minute"]
    if len(columns) > len(parts):
        raise InputError(f"`{option}=` takes at most the columns for {', '.join(parts)}.")
    return TimeColumns(**dict(zip(parts, columns, strict=False)))


def distinct_times(table: Table, time: TimeColumns) -> tuple[Ints, pd.Index]:
    """A code for each row, and the time of each code. Fast where times repeat."""
    codes, parts = table.distinct(*time.columns)
    texts = _spell(parts, time, table)
    return codes, _read(table, time, texts, lambda code: int(np.argmax(codes == code)))


def read_times(table: Table, times: Sequence[TimeColumns]) -> list[pd.Index]:
    """Each row's times. Starts and ends are read as one, to settle each other's day and month."""
    stored = [table.cells[time.date] for time in times if time.columns == [time.date]]
    if len(stored) == len(times) and all(pa.types.is_timestamp(cells.type) for cells in stored):
        return [pd.DatetimeIndex(cells.to_pandas()).as_unit("us") for cells in stored]
    spelled = [
        _spell(pd.DataFrame({name: table.text(name) for name in time.columns}), time, table)
        for time in times
    ]
    texts = pd.concat(spelled, ignore_index=True)
    found = _read(table, times[0], texts, lambda position: position % len(table))
    return [found[n * len(table) : (n + 1) * len(table)] for n in range(len(times))]


def _read(
    table: Table, time: TimeColumns, texts: pd.Series, row_of: Callable[[int], int]
) -> pd.Index:
    spelling = table.spelling
    if (calendar := table.find(["calendar"])) and not spelling.calendar:
        spelling = replace(spelling, calendar=_calendar(table, calendar))
    name = time.date or ""
    found = Dates(texts, spelling, lambda position: table.at([row_of(position)]), name).read()
    in_utc = re.search(r"(?i)[\W_](utc|gmt)\W*$", time.clock or name)
    is_unzoned = found.dtype.kind == "M" and found.tz is None
    return found.tz_localize("UTC") if in_utc and is_unzoned else found


def _calendar(table: Table, column: str) -> str | None:
    found = table.distinct(column)[1][column].dropna().str.lower()
    calendars = set(found[found.str.fullmatch(r"\d+_day|noleap|all_leap|julian")])
    if len(calendars) > 1:
        raise InputError(f"{table.source} mixes the calendars {' and '.join(sorted(calendars))}.")
    return next(iter(calendars), None)


def _spell(parts: pd.DataFrame, time: TimeColumns, table: Table) -> pd.Series:
    """The parts of each time as one text."""
    blanks = [*_NO_TIME, *table.spelling.na_values]
    parts = parts.mask(parts.isin(blanks))
    texts = parts[time.date] if time.date else _spell_date(parts, time)
    if time.clock:
        clock = _spell_clock(parts[time.clock], parts[time.minute] if time.minute else None)
        texts = texts.str.replace(_MIDNIGHT, "", regex=True) + (" " + clock).fillna("")
    if time.zone:
        unzoned = texts.str.contains(r"(?i):\d\d(?:\.\d+)?(?: ?[ap]m)?$") & ~texts.str.contains(
            r":\d\d[-+]"
        )
        zone = parts[time.zone].str.replace(r"^(\d)", r"+\1", regex=True)
        texts = texts.mask(unzoned, texts + (" " + zone).fillna(""))
    return texts


def _whole(texts: pd.Series) -> pd.Series:
    return texts.str.replace(r"[.,]0*$", "", regex=True)


def _spell_date(parts: pd.DataFrame, time: TimeColumns) -> pd.Series:
    year = _whole(parts[time.year])
    if time.day_of_year:
        spelled = year + "-" + _whole(parts[time.day_of_year])
        days = pd.to_datetime(spelled, format="%Y-%j", errors="coerce")
        days = days.where(days.dt.strftime("%Y") == year)
        return days.dt.strftime("%Y-%m-%d").fillna("day " + spelled).astype("str")
    if time.week:
        return year + "-W" + _whole(parts[time.week]).str.zfill(2)
    if not time.month:
        return year
    day = _whole(parts[time.day]).str.zfill(2) if time.day else "01"
    return year.str.zfill(4) + "-" + _whole(parts[time.month]).str.zfill(2) + "-" + day


def _spell_clock(clock: pd.Series, minute: pd.Series | None) -> pd.Series:
    bare = _whole(clock).where(clock.str.fullmatch(r"\d{1,4}([.,]0*)?"))
    if minute is not None:
        return (bare + ":" + _whole(minute).str.zfill(2)).fillna(clock)
    if (bare.str.len() > 2).any():  # such as 930 for 09:30
        digits = bare.str.zfill(4)
        return (digits.str[:2] + ":" + digits.str[2:]).fillna(clock)
    return (bare + ":00").fillna(clock)

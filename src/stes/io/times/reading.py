"""Combine a table's date, time-of-day and time zone columns, and parse them as times."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.tables.columns import NO_TIME
from stes.io.tables.table import Table
from stes.io.times import clocks
from stes.io.times.clocks import MIDNIGHT, whole
from stes.io.times.columns import DAY_NUMBER, TimeColumns
from stes.io.times.date_texts import DateTexts
from stes.io.times.dates import read_dates
from stes.io.times.numeric_times import SPREADSHEET_EPOCH
from stes.io.times.zones import align_times, to_utc, zone_in
from stes.runtime import InputError, Ints, warn


def distinct_times(table: Table, time: TimeColumns) -> tuple[Ints, pd.Index]:
    """Parse each distinct time once, returning each row's code and each code's time."""
    if time.ambiguous:
        warn(time.doubt('`time="NAME"`'))
    codes, parts = table.distinct(*time.columns, blanks=_blanks(table))
    texts = _join_parts(parts, time, table)
    found = _read(table, time, texts, lambda code: int(np.argmax(codes == code)))
    return codes, _in_named_zone(table, time, found)


def read_times(table: Table, times: Sequence[TimeColumns]) -> list[pd.Index]:
    """Parse several times per row jointly, so starts and ends share one day-month order."""
    stored = [table.cells[time.date] for time in times if time.columns == [time.date]]
    if len(stored) == len(times) and all(pa.types.is_timestamp(cells.type) for cells in stored):
        found = [pd.DatetimeIndex(cells.to_pandas()).as_unit("us") for cells in stored]
    else:
        spelled = [
            _join_parts(
                {name: table.text(name, _blanks(table)) for name in time.columns}, time, table
            )
            for time in times
        ]
        texts = pd.concat(spelled, ignore_index=True)
        read = _read(table, times[0], texts, lambda position: position % len(table))
        found = [read[n * len(table) : (n + 1) * len(table)] for n in range(len(times))]
    found = [_in_named_zone(table, time, part) for time, part in zip(times, found, strict=True)]
    sources = [f"{time.clock or time.columns[0]} of {table.source}" for time in times]
    return align_times(found, sources, table.spelling.timezone)


def _read(
    table: Table, time: TimeColumns, texts: pd.Series, row_of: Callable[[int], int]
) -> pd.Index:
    spelling = table.spelling
    if (calendar := table.find(["calendar"])) and not spelling.calendar:
        spelling = replace(spelling, calendar=_calendar(table, calendar))
    name = time.date or ""
    return read_dates(
        DateTexts(texts, spelling, lambda position: table.at([row_of(position)]), name)
    )


def _in_named_zone(table: Table, time: TimeColumns, found: pd.Index) -> pd.Index:
    """Convert naive times to UTC if their column's name states a time zone.

    Dates without a time of day are not shifted.
    """
    zone = zone_in(time.clock or "") or zone_in(time.date or "")
    if zone is None or found.dtype.kind != "M" or found.tz is not None:
        return found
    has_hours = time.clock or table.shows(time.columns[0], r":|\d{10}|^\d+\.\d+$")
    return to_utc(found, zone) if has_hours or zone == UTC else found


def _calendar(table: Table, column: str) -> str | None:
    found = table.unique_texts(column).str.lower()
    calendars = set(found[found.str.fullmatch(r"\d+_day|noleap|all_leap|julian")])
    if len(calendars) > 1:
        raise InputError(f"{table.source} mixes the calendars {' and '.join(sorted(calendars))}.")
    return next(iter(calendars), None)


def _blanks(table: Table) -> list[str]:
    return [*NO_TIME, *table.spelling.na_values]


def _join_parts(parts: Mapping[str, pd.Series], time: TimeColumns, table: Table) -> pd.Series:
    """Join the date, time-of-day, AM/PM and zone columns into one text per time."""
    texts = parts[time.date] if time.date else _join_date_parts(parts, time)
    if time.clock:
        clock = clocks.format_time_of_day(
            parts[time.clock], parts[time.minute] if time.minute else None
        )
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
    """Convert spreadsheet serial dates to ISO dates, so that a time of day can be appended."""
    if not (texts.str.len().max() == 5 and texts.dropna().str.match(DAY_NUMBER).all()):
        return texts
    days = pd.to_datetime(texts.astype(float), unit="D", origin=SPREADSHEET_EPOCH)
    return days.dt.strftime("%Y-%m-%d").astype("str")


def _join_date_parts(parts: Mapping[str, pd.Series], time: TimeColumns) -> pd.Series:
    year = whole(parts[str(time.year)])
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

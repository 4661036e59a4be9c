"""Combine a table's date, time-of-day and time zone columns, and parse them as times."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.tables import names, terms
from stes.io.tables.cells import SEASON
from stes.io.tables.columns import NO_TIME
from stes.io.tables.table import Table
from stes.io.times import clocks
from stes.io.times.clocks import DAY_START, whole
from stes.io.times.columns import DAY_NUMBER, STACKED, TimeColumns
from stes.io.times.date_texts import DateTexts, stated_format
from stes.io.times.dates import read_dates
from stes.io.times.numeric_times import SPREADSHEET_EPOCH, check_plain_numbers
from stes.io.times.parts import SEASONS, WATER_YEAR
from stes.io.times.periods import week_starts, years_of_seasons
from stes.io.times.years import first_of_spans, from_water_years, in_common_era, with_century
from stes.io.times.zones import align_times, find_zone, to_utc, zone_in
from stes.runtime import InputError, Ints, warn

_NO_CLOCK = r"(?i)\D+|[*?x]+:\d\d"
_NO_SUCH_CLOCK = r"(77|88|99):(77|88|99|00)"
"""Crash and police records write such a code for an unknown time of day."""
_UNKNOWN_PART = ("-99", "-999", "-9999")
_NAMED_CLOCKS = {"(?i)^(noon|midday)$": "12:00", "(?i)^midnight$": "00:00"}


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
        check_plain_numbers(table, times[0], read)
        found = [read[n * len(table) : (n + 1) * len(table)] for n in range(len(times))]
    found = [_in_named_zone(table, time, part) for time, part in zip(times, found, strict=True)]
    sources = [f"{time.clock or time.columns[0]} of {table.source}" for time in times]
    return align_times(found, sources, table.spelling.timezone)


def past_midnight(starts: pd.Index, ends: pd.Index) -> pd.Index:
    """Move ends to the next day, if they share their start's date and come 12 hours before it."""
    if ends.dtype.kind != "M":
        return ends
    day = pd.Timedelta(days=1)
    return ends.where(~(starts - ends > day / 2), ends + day)


def _read(
    table: Table, time: TimeColumns, texts: pd.Series, row_of: Callable[[int], int]
) -> pd.Index:
    spelling = table.spelling
    if (calendar := table.find(["calendar"])) and not spelling.calendar:
        spelling = replace(spelling, calendar=_calendar(table, calendar))
    name = time.date or ""
    texts = in_common_era(texts, table)
    texts = texts if spelling.date_format else first_of_spans(texts)
    if spelling.na_values:  # which may name a time that was put together from several columns
        texts = texts.mask(texts.isin(spelling.na_values))
    spelling = replace(spelling, date_format=spelling.date_format or stated_format(table, name))
    return read_dates(
        DateTexts(texts, spelling, lambda at: table.at([row_of(at)]), name, time.columns == [name])
    )


def _in_named_zone(table: Table, time: TimeColumns, found: pd.Index) -> pd.Index:
    """Convert naive times to UTC if their column's name, or their provider, states a time zone.

    Dates without a time of day are not shifted.
    """
    if found.dtype.kind != "M" or found.tz is not None:
        return found
    zone = zone_in(time.clock or "") or zone_in(time.date or "")
    has_hours = time.clock or table.shows(time.columns[0], r":|\d{10}|^\d+\.\d+$")
    if has_hours and table.provider.zone:
        zone = zone or find_zone(table.provider.zone)
    return to_utc(found, zone) if zone and (has_hours or zone == UTC) else found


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
    if not (time.date or time.year):
        days, hours = (
            pd.to_numeric(parts[name].str.replace(",", "."), errors="coerce")
            for name in time.columns
        )
        warn(f"{table.source} states no year, so times are hours from the start of day 1.")
        return (24 * (days - 1) + hours).astype("str")
    texts = parts[time.date] if time.date else _join_date_parts(parts, time, table)
    if time.clock:
        clock = parts[time.clock].replace(_NAMED_CLOCKS, regex=True)
        clock = clock.mask(clock.str.fullmatch(_NO_CLOCK))
        clock = clocks.format_time_of_day(clock, parts[time.minute] if time.minute else None)
        clock = clock.mask(clock.str.match(_NO_SUCH_CLOCK))
        if time.second:
            seconds = parts[time.second].str.replace(r"^(\d)\b", r"0\1", regex=True)
            clock += (":" + seconds).fillna("")
        if (clock.isna() & texts.notna()).any():
            warn(f"Where {time.clock} of {table.source} is unknown, it is taken as midnight.")
        texts = _as_days(texts).str.replace(DAY_START, "", regex=True)
        texts += (" " + clock).mask(texts.str.contains(r":\d\d?(?:[^\d:]|$)|\d{12}")).fillna("")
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


def _join_date_parts(parts: Mapping[str, pd.Series], time: TimeColumns, table: Table) -> pd.Series:
    parts = {name: texts.mask(texts.isin(_UNKNOWN_PART)) for name, texts in parts.items()}
    year = whole(parts[str(time.year)])
    if time.month:  # whose dates begin with the year 1
        year = year.str.replace("^-", "BCE ", regex=True)
    if time.day or time.day_of_year or names.key(time.year) in ("yy", "aa", "annee", "anno"):
        year = with_century(year, table)
    if time.day_of_year:
        spelled = year + "-" + whole(parts[time.day_of_year])
        days = pd.to_datetime(spelled, format="%Y-%j", errors="coerce")
        is_midnight = parts[time.clock].str.fullmatch("[0:.]+") if time.clock else False
        days = days.where((days.dt.strftime("%Y") == year) | is_midnight)  # which ends the year
        return days.dt.strftime("%Y-%m-%d").fillna("day " + spelled).astype("str")
    if time.week:
        if table.mostly(str(time.year), SEASON):
            year = years_of_seasons(year, parts[time.week], table.source)
        return week_starts(year, parts[time.week].str.extract(r"(\d+)")[0], time.week)
    if not time.month:
        return year
    months = whole(parts[time.month]).str.replace(
        r"[月월]$|(?<=[a-zA-Z]{3}) .*|(?<=\d)\W+[^\W\d].*", "", regex=True
    )
    if terms.says_quarter(time.month):
        months = months.str.replace(
            r"^\D*([1-4])\D*$", lambda q: str(3 * int(q[1]) - 2), regex=True
        )
    if names.key(time.year) in WATER_YEAR and time.month != STACKED:
        year = from_water_years(year, months, table)
    month = year.str.zfill(4) + "-" + months.replace(SEASONS).str.zfill(2)
    if not time.day:
        return month + "-01"
    day = whole(parts[time.day]).str.zfill(2)
    if time.blank_day and (unknown := (day.fillna("00") == "00") & month.notna()).any():
        side = "first" if time.blank_day == 1 else "last"
        rows = table.at(np.flatnonzero(unknown))
        warn(f"Took the {side} of the month for no {time.day}, at {rows}.")
        lengths = pd.to_datetime(month, format="%Y-%m", errors="coerce").dt.days_in_month
        stand_in = lengths.fillna(28).clip(upper=time.blank_day).astype(int).astype("str")
        day = day.mask(unknown, stand_in.str.zfill(2))
    return month + "-" + day

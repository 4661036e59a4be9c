"""Parse a column of dates and times, inferring one interpretation for the whole column."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stes.io.tables.cells import COMPACT_DATE
from stes.io.tables.columns import extract, try_cast
from stes.io.times.date_texts import DateTexts, strptime
from stes.io.times.days import read_days
from stes.io.times.numeric_times import read_numeric
from stes.io.times.periods import with_first_days
from stes.io.times.zones import find_zone, mixed_zones, to_utc, zone_option
from stes.runtime import InputError

_PARTS = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?(?P<date>[^:]*?)"
    r"(?:[T_ ,:]+(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?)?)?"
    r" *(?P<half>[ap]\.?m\b\.?)? *(?P<zone>[-+a-z].*)?)?$"
)
_TO_THE_MINUTE = r"(\d{4})[-_/. ](\d\d?)[-_/. ](\d\d?)[-_/. T](\d\d?)[-_/. ](\d\d)"
_REWRITES = {
    r"^'(.*)'$": r"\1",
    r"^(\d\d):(\d\d):(\d{4})\b": r"\1-\2-\3",
    r" ?(\d\d?)[時时시] ?(\d\d)[分분] ?(\d\d)[秒초]$": r" \1:\2:\3",
    r" ?(\d\d?)[時时시] ?(\d\d)[分분]$": r" \1:\2",
    r"(\d:\d\d) [-–] [^:]*\d:\d\d(:\d\d)?$": r"\1",  # a span of time, by its start
    r"^([^:]+\d{4}) (?:[-–]|to) [^:]+\d{4}$": r"\1",  # and a span of days or months
    r"(\d:\d\d) (?:LST|LT|(?i:local))$": r"\1",
    r"^(\d\d?:\d\d(?::\d\d)?) (\d+[-/.]\w+[-/.]\d+)$": r"\2 \1",
    r"^(\d+[-/.]\w+[-/.]\d+) (\d\d?)[.h](\d\d)$": r"\1 \2:\3",
    r"^(\d+[-/.]\w+[-/.]\d+) (\d\d?)\.(\d\d)\.(\d\d)$": r"\1 \2:\3:\4",
    r"^(\d+[-/.]\d+[-/.]\d{4}) ([01]\d|2[0-4])([0-5]\d)$": r"\1 \2:\3",
    r"^(\d{4}-\d\d-\d\d[^/]*)/(\d{4}-\d\d-\d\d|PT?\d).*": r"\1",  # an ISO interval, by its start
    r"^(\d{8})[T ]?(\d\d)(\d\d)(\d\d)(Z?)$": r"\1 \2:\3:\4\5",
    r"^(\d{8}|\d{4}-\d\d-\d\d)[T :_]?(\d\d)(\d\d)(Z?)$": r"\1 \2:\3\4",
    r"^(\d{8}|\d{4}-\d\d-\d\d)[T ]?(\d\d)(Z?)$": r"\1 \2:00\3",
    rf"^{_TO_THE_MINUTE}[-_/. ](\d\d)": r"\1-\2-\3 \4:\5:\6",
    rf"^{_TO_THE_MINUTE}$": r"\1-\2-\3 \4:\5",
    r"^(\d{4}-\d\d-\d\d)(\d\d:)": r"\1 \2",
    r":([AaPp][Mm])$": r" \1",
    r"([-+]\d{4}) [A-Z]{3,5}$": r"\1",
    r" (?:at|-) (\d\d?:)": r" \1",
    r"^(\w{3} \w{3} +\d\d?) ([\d:]+(?: [A-Z]+)?) (\d{4})$": r"\1 \3 \2",  # as C's ctime writes it
    r" (\d\d?) ?([AaPp][Mm])$": r" \1:00 \2",
    r": (\d)\b": r":0\1",  # padded with a space, as Fortran writes it
}


def read_dates(written: DateTexts) -> pd.Index:
    """Parse texts as numbers, timestamps (UTC if zoned) or cftime dates, keeping blanks."""
    form, calendar = written.spelling.date_format, written.spelling.calendar
    if calendar and calendar.lower() not in ("standard", "gregorian", "proleptic_gregorian"):
        return _in_calendar(written, calendar.lower())
    if form is None and (times := _iso(written.texts)) is not None:
        return times
    if form is None:
        written = replace(written, texts=with_first_days(written.texts, written.column))
    if (numeric := read_numeric(written)) is not None:
        is_whole = numeric.dtype == float and numeric.min() > 1e7 and (numeric % 1 == 0).all()
        if not (is_whole and all(re.match(COMPACT_DATE, f"{number:.0f}") for number in numeric)):
            return numeric
        # A spreadsheet may write 20200131 as 20200131.0 or 2.0200131E+07.
        written = replace(written, texts=pd.Series(numeric).astype("Int64").astype("str"))
    if form and re.match("%[dmYy]", form):  # which vouches for a date after words such as "on"
        written = replace(written, texts=written.texts.str.replace(r"^\D+ ", "", regex=True))
    if form and re.search("%[HIXTRcs]|:", form):
        times = pd.DatetimeIndex(strptime(written.texts, form))
        written.require(times.notna())
        return times
    parts, seconds = _split(written)
    is_hourly = (
        seconds.min() <= 3600 and seconds.max() >= 23 * 3600 and seconds[:500].nunique() > 20
    )
    days = read_days(written, parts["date"], is_hourly=is_hourly)
    times = pd.DatetimeIndex(days + (seconds.to_numpy() * 1e6).round().astype("m8[us]"))
    return _zoned(written, times, parts["zone"])


def _iso(texts: pd.Series) -> pd.DatetimeIndex | None:
    cells = pa.array(texts)
    for zone in (None, "UTC"):
        times = try_cast(cells, pa.timestamp("us", zone))
        if times is not None and times.null_count < len(times):
            return pd.DatetimeIndex(times.to_numpy(zero_copy_only=False), tz=zone)
    return None


def _split(written: DateTexts) -> tuple[pd.DataFrame, pd.Series]:
    """Split texts into date, time and zone fields, and compute seconds since midnight."""
    texts = written.texts
    if pc.any(pc.match_substring_regex(pa.array(texts), "|".join(_REWRITES))).as_py():
        for pattern, replacement in _REWRITES.items():
            texts = texts.str.replace(pattern, replacement, regex=True)
    parts = extract(texts, _PARTS)
    hour, minute, second = (_amounts(parts[name]) for name in ("hour", "minute", "second"))
    half = parts["half"].str.lower().str[:1]
    hour = hour.where(half == "", hour % 12 + 12 * (half == "p"))
    seconds = hour * 3600 + minute * 60 + second
    is_read = seconds <= 86_400
    if 2 * is_read.sum() <= texts.count():  # A few are refused along with the unreadable days.
        written.require(is_read)
    return parts.assign(date=parts["date"].where(is_read)), seconds.where(is_read)


def _amounts(digits: pd.Series) -> pd.Series:
    """Convert the hours, minutes or seconds of each time to numbers, with 0 where none is given."""
    padded = pa.array("0" + digits.str.replace(",", "."))
    return pd.Series(padded.cast(pa.float64()).to_numpy(zero_copy_only=False))


def _zoned(written: DateTexts, times: pd.DatetimeIndex, zones: pd.Series) -> pd.DatetimeIndex:
    unknown = zones.isin([name for name in zones.dropna().unique() if name and not find_zone(name)])
    written.require(~unknown, "has an unknown time zone. Write it as an offset, such as +05:30.")
    times, zones = times.where(~unknown), zones.mask(unknown)
    stated = zones.notna() & (zones != "")
    if not stated.any():
        return times
    if (zones == "").any() and written.spelling.timezone is None:
        raise mixed_zones(written.quote(stated), written.quote(zones == ""))
    utc = times.to_numpy().copy()
    for name, rows in zones.groupby(zones).indices.items():
        zone = zone_option(name or written.spelling.timezone)
        utc[rows] = to_utc(times[rows], zone).tz_localize(None)
    return pd.DatetimeIndex(utc).tz_localize("UTC")


def _in_calendar(written: DateTexts, calendar: str) -> pd.Index:
    import cftime

    try:
        cftime.datetime(2000, 1, 1, calendar=calendar)
    except ValueError:
        raise InputError(
            f"`calendar=` must be a CF calendar such as 360_day or noleap, not {calendar!r}."
        ) from None
    parts, seconds = _split(written)
    fields = extract(parts["date"], r"^(?P<year>\d{4})[-/]?(?P<month>\d\d?)[-/]?(?P<day>\d\d?)$")
    dates = np.full(len(fields), None)
    for position, year, month, day in fields.dropna().astype(int).itertuples():
        try:
            midnight = cftime.num2date(0, f"days since {year:04}-{month}-{day}", calendar)
        except ValueError:
            continue
        dates[position] = midnight + pd.Timedelta(seconds[position], "s").to_pytimedelta()
    wrong = written.texts.notna() & pd.isna(dates)
    if wrong.any():
        raise InputError(f"{written.quote(wrong)} is no year-month-day in the {calendar} calendar.")
    return pd.Index(dates, dtype=object)

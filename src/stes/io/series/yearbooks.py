"""Reshape yearbook tables, which have a column per month, per day of the month or per hour."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, product

import numpy as np

from stes.io.tables import names, terms
from stes.io.tables.cells import COMPACT_DATE, DATE_LIKE, MONTH_STEMS
from stes.io.tables.numbers import numeric_column, stacked
from stes.io.tables.table import Table
from stes.io.times.columns import STACKED, TimeColumns
from stes.io.times.reading import distinct_times
from stes.runtime import InputError, counted, warn

_MOST_COLUMNS = 200
_IF_SITES = 'If they are sites, give `layout="wide"`.'
_NUMBERED = re.compile(r"(\D*)(\d\d?)(?:\.0)?(\D*)")
_OF_DAYS = ("d", "value", *terms.DAY)
_ENGLISH_ENDINGS = "(uary|ruary|ch|il|e|y|ust|tember|ober|ember)?"
_OF_MONTHS = re.compile(r"(?i)(m|month|mes|value)?[ _]?月?")
_MONTHS = [re.compile(rf"(?i)(?<![^\W\d_])(?:{stems})") for stems in MONTH_STEMS.values()]
_HOUR = re.compile(
    r"(?i)(?:h|hr|hour|hora)[ _]?(\d\d?)|(\d\d?)(?: ?(?:h|hr|uhr|時|时|시)|:00(?::00)?)"
)
_SEASON = "jd|dn|djf|mam|jja|son|win(ter)?|spr(ing)?|sum(mer)?|aut(umn)?|fall"
_SEASON += "|({}){{2}}".format("|".join(MONTH_STEMS))
_SUMMARY = re.compile(
    r"(?i)((row|grand|daily|monthly|annual|overall|basin|areal?|regional|network)[ _]?)?"
    r"(totals?|sum|average|avg|mean|median|min|minimum|max|maximum|annual|ann)"
    r"([ _](rain|rainfall|of all|of \w+s))?\.? *([(\[].*)?"
)


def is_summary(name: str) -> bool:
    """Return whether a column's name marks it as a row summary, such as a total or mean.

    >>> [is_summary(name) for name in ("Average", "Row total (mm)", "Mean Creek", "Summit")]
    [True, True, False, False]
    """
    return bool(_SUMMARY.fullmatch(name))


def melt_yearbook(table: Table, time: TimeColumns, is_wide: bool) -> tuple[Table, TimeColumns]:
    """Reshape a table with month, day or hour columns to one row per time, leaving others alone.

    If the user declared the layout wide, columns numbered 1 to 31 are sites and not days.
    """
    if not (is_wide or time.clock or time.is_coarse) and (hours := _hours(table, time)):
        warn(f"The 24 columns of {table.source} are taken as hours of the day. {_IF_SITES}")
        return _stacked(table, [list(hours)], min(hours.values())), replace(time, clock=STACKED)
    if time.week or time.day or not 12 < len(table.columns) < _MOST_COLUMNS:
        return table, time
    if time.year and not time.month and (months := _months(table, is_wide)):
        rows = _in_calendar_years(_stacked(table, months), time.year, table, months[0])
        time = replace(time, month=STACKED, day=time.day_of_year, day_of_year=None)
        return _on_real_days(rows, time), time
    if not (time.year or is_wide) and table.find(terms.DAY) and _months(table, is_wide=True):
        raise InputError(f"{table.source} has months and days but no year. Add a column for it.")
    if is_wide or not _has_days(table):
        return table, time
    if time.date:
        table, time = _in_months(table, time)
    if not time.month:
        return table, time
    warn(f"The columns 1 to 31 of {table.source} are taken as days of the month. {_IF_SITES}")
    time = replace(time, day=STACKED)
    return _on_real_days(_stacked(table, list(_numbered(table, 31).values())), time), time


def has_only_months(table: Table) -> bool:
    """Return whether a table has a column for each month, and besides only parts of the time."""
    others = (name for name in table.columns if names.stem(name) not in terms.YEAR + terms.DAY)
    return sum(not is_summary(name) for name in others) == 12 and bool(_months(table, True))


def _numbered(table: Table, count: int) -> dict[tuple[str, str], list[str]]:
    """Return each set of columns that is numbered from 1 to `count`, by the text around that."""
    sets = defaultdict(list)
    for found in filter(None, map(_NUMBERED.fullmatch, table.columns)):
        sets[found[1], found[3]].append(found)
    return {
        form: [found[0] for found in columns]
        for form, columns in sets.items()
        if [int(found[2]) for found in columns] == list(range(1, count + 1))
    }


def _months(table: Table, is_wide: bool) -> list[list[str]]:
    """Return each set of columns for January to December."""
    columns, found = table.columns, list[list[str]]()
    for first, shift in product(range(len(columns) - 11), range(12)):
        # A water year begins in another month.
        ordered = columns[first + shift : first + 12] + columns[first : first + shift]
        is_free = not found or columns[first] not in found[-1]
        if is_free and all(map(re.Pattern.search, _MONTHS, ordered)):
            found.append(ordered)
    if found:
        return found
    named = [table.matching(stem + _ENGLISH_ENDINGS) for stem in MONTH_STEMS]
    if all(named):  # in any order
        return [[each[0] for each in named]]
    for form, columns in _numbered(table, 12).items():
        if not is_wide and _OF_MONTHS.fullmatch("".join(form)):
            warn(f"The columns 1 to 12 of {table.source} are taken as months. {_IF_SITES}")
            return [columns]
    return []


def _in_calendar_years(rows: Table, year: str, table: Table, months: Sequence[str]) -> Table:
    """Correct the years of stacked rows, if the months run over New Year, as from October."""
    places = np.array([table.columns.index(name) for name in months])
    first = int(places.argmin())
    if not first or (np.diff(np.roll(places, -first)) < 0).any():
        return rows
    span = f"The months of {table.source} run from {months[first]} to {months[first - 1]}"
    is_start = bool(re.search("(?i)start|begin", year))
    if not (is_start or re.search(r"(?i)water|wy|(\b|_|year)end", year)):
        raise InputError(
            f"{span}, over two years. Say which of them {year} is, by calling that column "
            "start_year or end_year."
        )
    warn(f"{span}. {year} is taken as the year in which they {'begin' if is_start else 'end'}.")
    is_early = np.repeat(np.arange(12) >= first, len(table))
    return rows.assign({year: numeric_column(rows, year) - is_early + is_start})


def _has_days(table: Table) -> bool:
    """Return whether 31 numbered columns are days. G01 to G31 are gauges, and rain1 may be."""
    for form, columns in _numbered(table, 31).items():
        words = names.words("".join(form))
        ends_early = table.cells[columns[30]].null_count > table.cells[columns[27]].null_count
        if all(word in _OF_DAYS or (ends_early and terms.quantity(word)) for word in words):
            return True
    return False


def _in_months(table: Table, time: TimeColumns) -> tuple[Table, TimeColumns]:
    """Split dates into years and months, if each is the first of a month."""
    steps, dates = distinct_times(table, TimeColumns(date=time.date))
    if dates.dtype.kind != "M" or not (dates.day == 1).all():
        return table, time
    parts = {"\0year": dates.year[steps], "\0month": dates.month[steps]}
    return table.drop(time.date).assign(parts), TimeColumns(year="\0year", month="\0month")


def _hours(table: Table, time: TimeColumns) -> dict[str, int]:
    """Return the hour of each column, if those beside whole days are named for all 24."""
    found = filter(None, map(_HOUR.fullmatch, table.columns[:200]))
    hours = {each[0]: int(each[1] or each[2]) for each in found}
    numbers = {name: int(name) for name in table.columns[:200] if re.fullmatch("[0-9]{1,2}", name)}
    if not hours and (0 in numbers.values() or any(map(terms.says_place, table.columns[:9]))):
        hours = numbers  # which are no sites, since those do not count from 0 or have a column
    if list(hours.values()) not in (list(range(24)), list(range(1, 25))):
        return {}
    is_daily = not time.date or (
        table.mostly(time.date, f"{DATE_LIKE}|{COMPACT_DATE}") and not table.shows(time.date, ":")
    )
    return hours if is_daily else {}


def _stacked(table: Table, sets: Sequence[Sequence[str]], first: int = 1) -> Table:
    """Stack each set of columns as one, and drop those that hold their flags or summaries."""
    count = len(sets[0])
    others = [each for each in _numbered(table, count).values() if each not in sets]
    summaries = [*table.matching(_SEASON), *filter(is_summary, table.columns)]
    rows = table.drop(*chain(*sets, *others), *summaries).repeated(count)
    measured = [each for each in (*sets, *others) if _holds_values(table, each)] or sets[:1]
    called = ["value"] if len(measured) == 1 else map(_shared_name, measured)
    values = {name: stacked(table, each) for name, each in zip(called, measured, strict=True)}
    if len(values) < len(measured):
        raise InputError(f"{table.source} has several sets of {count} columns. Name each set.")
    return rows.assign({STACKED: np.repeat(first + np.arange(count), len(table))} | values)


def _holds_values(table: Table, columns: Sequence[str]) -> bool:
    is_flag = terms.is_flag(re.sub(r"\d+", " ", columns[0]))
    return not is_flag and any(map(table.is_numeric, columns))


def _shared_name(columns: Sequence[str]) -> str:
    """Return the words that all names of a set have, such as Rain of Rain_Jan and Rain_Feb."""
    first, *others = (re.findall(r"[^\W\d_]+", name) for name in columns)
    return " ".join(word for word in first if all(word in other for other in others)) or "value"


def _on_real_days(table: Table, time: TimeColumns) -> Table:
    """Drop the padding cells for dates that do not exist, such as 31 April."""
    if not time.day:
        return table
    steps, months = distinct_times(table, TimeColumns(year=time.year, month=time.month))
    if months.dtype.kind == "M":
        lengths = months.days_in_month.to_numpy()
    else:  # a model's calendar
        lengths = np.array([getattr(month, "daysinmonth", np.nan) for month in months])
    beyond = numeric_column(table, time.day) > lengths[steps]
    if len(filled := np.flatnonzero(beyond & table.matches(table.columns[-1], r"(?!-99).*\d"))):
        warn(
            f"Left out {counted(len(filled), 'value')} past the end of a month, at "
            f'{table.at(filled)}. If the calendar is a model\'s, name it: `calendar="360_day"`.'
        )
    return table.take(~beyond)

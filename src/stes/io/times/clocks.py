"""Find and normalize times of day that are stored in a separate column from the date."""

import re
from collections.abc import Sequence

import pandas as pd

from stes.io.tables import names, terms
from stes.io.tables.cells import DATE_LIKE
from stes.io.tables.table import Table

CLOCK_LIKE = r"(?i)\d\d?(:[ \d]\d|h\d\d$| ?[ap]\.?m\b|\d\d ?(utc|gmt|z)$)"
MIDNIGHT = r"(?i)[ T](?:0?0:00(?::00[.0]*)?(?:Z|\+00:?0*)?|12:00(?::00[.0]*)? ?am)$"

DAY_START = rf"{MIDNIGHT}|[ T]0\d:00:00[.0]*(?:Z|\+00:?0*)$"
"""Map servers write an American date as its midnight in UTC."""
DAY_ZERO = r"(1899-12-3[01]|(1900|1970)[-/]01[-/]01|0?1/0?1/1900|(12/30|30/12)/1899)[ T]\d"
"""Spreadsheets and databases store a time of day on one of these days."""
_STORED_CLOCK = CLOCK_LIKE + f"|{DAY_ZERO}"
_HOUR = r"([01]?\d|2[0-4])"
_DIGITS = rf"{_HOUR}(([0-5]\d){{0,2}}([.,]0)?|[.,][0-5]\d(\.[0-5]\d)?)$"
"""This matches times of day written as plain numbers, such as 9, 930 and 9.30."""
_DURATION = re.compile(r"(?i)dur|dauer|elapsed|length|delay|response|total|offset|zone")
_SEARCH_COLUMNS = 50
"""A time of day is sought within this many columns of its date, to keep wide tables fast."""


def find_clock(table: Table, date: str, subjects: Sequence[str]) -> tuple[str | None, list[str]]:
    """Find the time-of-day column that belongs to a date column, or else list candidates.

    A column belongs if its name, without words for date and time, equals the date column's or is
    one of `subjects`. The result is (column, []) or (None, candidates).
    """
    place = table.columns.index(date)
    near = table.columns[max(0, place - _SEARCH_COLUMNS) : place] + table.following(
        date, _SEARCH_COLUMNS
    )
    about = {name: terms.subject(name) for name in near}
    own = terms.subject(date)

    def is_free(clock: str) -> bool:
        other_dates = (
            name for name in near if name != clock and about[name] == about[clock] != own
        )
        return not any(table.mostly(name, DATE_LIKE) for name in other_dates)

    named = [
        name
        for key in (own, *subjects, *(own + word for word in subjects))
        for name in near
        if about[name] == key
    ]
    named = list(filter(is_free, dict.fromkeys(named)))
    for name in named:
        if is_clock(table, name) or (terms.says_time(name) and is_in_digits(table, name)):
            return name, []
    for name in table.following(date):  # such as "Ora solare", whatever else its name says
        is_named = terms.says_time(name) and not _DURATION.search(name)
        if is_named and names.words(name)[0] in terms.CLOCK and is_in_digits(table, name):
            return name, []
    unread = [name for name in named if terms.says_time(name) and table.mostly(name, r"\d")]
    others = [name for name in near if is_clock(table, name) and not _DURATION.search(name)]
    return None, [*unread, *filter(is_free, others)]


def is_clock(table: Table, name: str) -> bool:
    """Return whether a column holds times of day that show it, as 22:30 does and 2230 not."""
    # Most columns are ruled out by a few cells, which is far quicker than a sample.
    first = table.cells[name][:10_000].drop_null()[:20].to_pylist()
    is_possible = re.search("(?i)[:hmuz]", "".join(map(str, first)))
    return bool(is_possible) and table.mostly(name, _STORED_CLOCK)


def is_in_digits(table: Table, name: str) -> bool:
    """Return whether a column can hold times of day as plain numbers, such as 9 or 2230."""
    has_fractions = table.shows(name, rf"^(?!{_DIGITS})\d+[.,]\d*[1-9]")
    return table.mostly(name, _DIGITS) and not has_fractions


def may_start(table: Table, clock: str) -> bool:
    """Return whether a column holds times of day and is not named as an end time."""
    return terms.subject(clock) not in terms.ENDS and is_clock(table, clock)


def find_am_pm(table: Table, clock: str) -> str | None:
    """Find the AM/PM column that goes with a time-of-day column, or return None."""
    named = table.find([terms.subject(clock) + "ampm", "ampm"])
    options = filter(None, (*table.following(clock), named))
    return next((name for name in options if table.mostly(name, r"(?i)[ap]\.?m\.?$")), None)


def whole(texts: pd.Series) -> pd.Series:
    """Strip the trailing ".0" that spreadsheets may add to whole numbers."""
    return texts.str.replace(r"[.,]0*$", "", regex=True)


def format_time_of_day(clock: pd.Series, minute: pd.Series | None) -> pd.Series:
    """Normalize times of day to colon-separated text, joining any separate minute column.

    >>> written = pd.Series(["930", "5", "22.30", "7h05", "1899-12-30 08:15"])
    >>> format_time_of_day(written, None).tolist()
    ['09:30', '00:05', '22:30', '7:05', '08:15']
    """
    if minute is not None:
        return (_bare(clock) + ":" + whole(minute).str.zfill(2)).fillna(clock)
    codes, distinct = pd.factorize(clock, use_na_sentinel=False)
    return _with_colons(pd.Series(distinct)).take(codes).set_axis(clock.index)


def _bare(clock: pd.Series) -> pd.Series:
    return whole(clock).where(clock.str.fullmatch(r"\d{1,6}([.,]0*)?"))


def _are_decimal_hours(clock: pd.Series) -> bool:
    """Return whether times of day are whole, half and quarter hours, as in 0.5, 1 and 1.75."""
    are_quarters = clock.str.fullmatch(r"\d\d?([.,](0|25|5|75)0*)?").all()
    return bool(are_quarters and clock.str.contains(r"[.,](?:5|75)$").any())


def _with_colons(clock: pd.Series) -> pd.Series:
    if _are_decimal_hours(clock.dropna()):
        minutes = (clock.str.replace(",", ".").astype(float) * 60).astype("Int64")
        return (minutes // 60).astype("str") + ":" + (minutes % 60).astype("str").str.zfill(2)
    bare = _bare(clock)
    clock = (
        clock.str.replace(r"^[-/.\d]{8,10}[ T]", "", regex=True)
        .str.replace(r"(?i)^(\d\d?)(\d\d) ?(utc|gmt|z)$", r"\1:\2 \3", regex=True)
        .str.replace(r"^(\d\d?)\.(\d\d)\.(\d\d)", r"\1:\2:\3", regex=True)
        .str.replace(r"^(\d\d?)[.,hH](\d\d)", r"\1:\2", regex=True)
    )
    if not (bare.str.len() > 2).any():
        return (bare + ":00").fillna(clock)
    # Such as 930 for 09:30. One mistyped cell must not give all the others seconds.
    digits = bare.str.zfill(6 if (bare.dropna().str.len() > 4).mean() > 0.5 else 4)
    seconds = (":" + digits.str[4:]).replace(":", "")
    return (digits.str[:2] + ":" + digits.str[2:4] + seconds).fillna(clock)

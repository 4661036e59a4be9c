"""Filter a table's rows by the conditions of the `where` option."""

import operator
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from stes.io.tables.cells import DATE_LIKE
from stes.io.tables.numbers import numeric_column
from stes.io.tables.table import Spelling, Table
from stes.io.times.columns import with_clock
from stes.io.times.date_texts import DateTexts
from stes.io.times.dates import read_dates
from stes.io.times.reading import read_times
from stes.io.times.zones import to_utc, zone_option
from stes.model.time import DAY, Clock, as_number
from stes.runtime import Bools, InputError, listing, warn

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_WHOLE_DAY = r"\d{4}-\d\d-\d\d"


def keep_rows(table: Table, where: Mapping[str, Any]) -> Table:
    """Keep the rows that meet every `where` condition, as `read_events` documents them."""
    kept = np.ones(len(table), bool)
    for name, condition in where.items():
        column = table.named("where", name)
        rest, keeps_blanks = _without_blank(condition)
        if (bounds := _bounds(rest)) is None:
            met = _is_among(table, column, rest)
        else:
            met = _is_within(table, column, bounds)
        kept &= (met | blanks(table, column)) if keeps_blanks else met
    return table.take(kept)


def blanks(table: Table, column: str) -> Bools:
    """Return whether each cell of a column is empty or a user's missing-value code."""
    codes, found = table.distinct(column, blanks=table.spelling.na_values)
    return np.asarray(found[column].isna())[codes]


def _without_blank(condition: Any) -> tuple[Any, bool]:
    """Remove the "or blank" item from a condition, and report whether it had one."""
    if isinstance(condition, str) and condition.strip(", "):
        return condition.strip(", "), condition.strip(", ") != condition.strip()
    if _bounds(condition) is not None:
        return condition, False
    values = list(condition) if pd.api.types.is_list_like(condition) else [condition]
    filled = [value for value in values if pd.notna(value) and str(value).strip(", ")]
    return filled, len(filled) < len(values)


def _bounds(condition: Any) -> list[tuple[str, str]] | None:
    """Convert a range condition to (operator, limit) pairs, or return None for a value list."""
    if isinstance(condition, str):
        if found := re.fullmatch(r"\s*([<>]=?)\s*(.+)", condition):
            return [(found[1], found[2])]
        if ".." not in condition:
            return None
        condition = tuple(end.strip() or None for end in condition.split("..", 1))
    if not (isinstance(condition, tuple) and len(condition) == 2):
        return None
    ends = zip((">=", "<="), condition, strict=True)
    return [(sign, str(end)) for sign, end in ends if end is not None]


def _is_among(table: Table, column: str, condition: Any) -> Bools:
    codes, found = table.distinct(column)
    texts = found[column].str.casefold()
    if isinstance(condition, str) and not (texts == condition.casefold()).any():
        condition = condition.split(",")
    values = [condition] if isinstance(condition, str) else condition
    wanted = [str(value).strip().casefold() for value in values]
    # 3 finds 3.0, but an id with a leading zero is found only as typed.
    numbers = pd.to_numeric(texts.mask(texts.str.match(r"0\d")), errors="coerce")
    sought = [as_number(value) for value in wanted if not re.match(r"0\d", value)]
    met = texts.isin(wanted) | (numbers.isin(sought) & numbers.notna())
    if values and not met.any():
        warn(
            f"No row of {table.source} has {listing(values)} as its {column}, "
            f"which holds {listing(found[column].dropna().unique().tolist(), 10)}."
        )
    return np.asarray(met)[codes]


def _is_within(table: Table, column: str, bounds: list[tuple[str, str]]) -> Bools:
    is_time = table.mostly(column, DATE_LIKE) or any(re.match(DATE_LIKE, end) for _, end in bounds)
    if is_time:
        [times] = read_times(table, [with_clock(table, column)])
        clock = Clock.of(times)
        values = clock.ticks(times)
    else:
        clock, values = Clock(), numeric_column(table, column)
    met = ~np.isnan(values)
    for sign, end in bounds:
        limit = as_number(end) if clock.numeric else _moment(end, clock, table.spelling)
        if limit is None:
            kind = "number" if clock.numeric else "date such as 2020-01-31"
            raise InputError(f"`where=` compares {column} with {end!r}, which is no {kind}.")
        if is_time and sign in ("<=", ">") and re.fullmatch(_WHOLE_DAY, end):
            limit += DAY - 1
        met &= _COMPARISONS[sign](values, limit)
    return met


def _moment(text: str, clock: Clock, spelling: Spelling) -> float | None:
    calendar = None if clock.calendar == "timestamp" else clock.calendar
    times = read_dates(
        DateTexts(pd.Series([text]), Spelling(calendar=calendar), lambda _: "`where=`")
    )
    if Clock.of(times).numeric:
        return None
    if clock.zone and times.tz is None:
        times = to_utc(times, zone_option(spelling.timezone))
    return float(clock.ticks(times)[0])

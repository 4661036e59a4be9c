"""Name the columns of a table that has no header, where their contents leave no doubt."""

from dataclasses import replace

from stes.io.tables.cells import COMPACT_DATE, DATE_LIKE, MONTH_STEMS, RECENT_YEAR
from stes.io.tables.table import Table
from stes.io.times.clocks import CLOCK_LIKE
from stes.io.times.parts import counts_to
from stes.runtime import listing, warn

_FEWEST_ROWS = 5
_MARKS = r"\D{1,3}$"


def with_evident_names(table: Table) -> Table:
    """Name the columns if they are one site's record: times and one value, or a year's months."""
    if table.has_header or len(table) < _FEWEST_ROWS:
        return table
    time = _time_names(table)
    rest = table.columns[len(time) :]
    if not (time and rest) or table.count(*table.columns[: len(time)]) < 0.9 * len(table):
        return table
    if time == ["year"] and len(rest) in (12, 13) and all(map(table.is_numeric, rest)):
        values = [*MONTH_STEMS, "annual"][: len(rest)]
    elif table.is_numeric(rest[0]) and all(table.mostly(name, _MARKS) for name in rest[1:]):
        values = ["value", *(f"{name} flag" for name in rest[1:])]
    else:
        return table
    given = [*time, *values]
    warn(f"{table.source} has no header, so its columns are taken as {listing(given, 15)}.")
    return replace(table.rename(dict(zip(table.columns, given, strict=True))), has_header=True)


def _time_names(table: Table) -> list[str]:
    """Return names for the leading columns that hold a date, or its parts."""
    first, *others = table.columns
    if table.mostly(first, f"{DATE_LIKE}|{COMPACT_DATE}"):
        return ["date", "time"] if others and table.mostly(others[0], CLOCK_LIKE) else ["date"]
    if not table.mostly(first, RECENT_YEAR):
        return []
    parts = ["year"]
    for name, (part, count) in zip(others, {"month": 12, "day": 31}.items(), strict=False):
        if not counts_to(table, name, count):
            break
        parts.append(part)
    return parts

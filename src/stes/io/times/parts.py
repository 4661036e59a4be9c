"""Find a time that is written in parts: columns for the year, the month, the day and so on."""

import re
from dataclasses import replace

from stes.io.tables import names, terms
from stes.io.tables.cells import MONTH_STEMS, RECENT_YEAR, SEASON
from stes.io.tables.table import Table
from stes.io.times import clocks
from stes.io.times.columns import YEAR_LIKE, TimeColumns, at_clock

SEARCHED_COLUMNS = 60
SEASONS = {"DJFMAMJJASONDJ"[month : month + 3]: str(month + 1) for month in range(12)}
"""Each running season, such as DJF, stands at its middle month."""
WATER_YEAR = ("wateryear", "wateryr", "wy")
_NEAR = 4
_DAY_LIKE = r"\d{1,3}(\.0+)?$"
_MONTH_NUMBER = r"(0?[1-9]|1[0-2])$"
_MONTH_LIKE = r"(0?[1-9]|1[0-2])(\D|$)|\D"


def in_parts(table: Table, year: str) -> TimeColumns | None:
    """Find the month, day and time of day that are named like a column of years."""
    if table.mostly(year, SEASON) and (week := table.find(terms.WEEK)):
        return TimeColumns(year=year, week=week) if table.mostly(week, _DAY_LIKE) else None
    if not table.mostly(year, YEAR_LIKE):
        return None
    stem = names.stem(year)
    form = re.sub("year|jahr", "{}", stem, count=1) if re.search("year|jahr", stem) else "{}"

    def find(*keys: str) -> str | None:
        beside = (name for name in table.following(year) if names.key(name) in keys)
        return table.find(map(form.format, keys)) or next(beside, None)

    def find_near(last: int, *keys: str) -> str | None:
        """Find a part by one word of its name, as Mes_any, if its numbers can be of that part."""
        for name in table.following(year, _NEAR):
            if names.tokens(name).intersection(keys) and counts_to(table, name, last):
                return name
        return None

    def find_days(*keys: str) -> str | None:
        named = filter(None, map(find, keys))
        return next((name for name in named if table.mostly(name, _DAY_LIKE)), None)

    month = find(*terms.MONTH, "mont") or _part_of_year(table, year)
    month = month or (table.find(terms.MONTH[:1]) if stem in WATER_YEAR else None)
    month = month or find_near(12, *terms.MONTH)
    if month and not table.mostly(month, _MONTH_NUMBER if month == "mm" else _MONTH_LIKE):
        month = None  # millimetres, or a count of months
    day = (find_days(*terms.DAY, "date") or find_near(31, *terms.DAY)) if month else None
    day_of_year = None if day else find_days(*terms.DAY_OF_YEAR, *terms.DAY)
    parts = TimeColumns(year=year, month=month, day=day, day_of_year=day_of_year)
    if not (day or day_of_year):
        weeks = (name for name in table.following(year) if terms.says_week(name))
        week = find(*terms.WEEK) or next((n for n in weeks if table.mostly(n, r"\d\d?$")), None)
        return TimeColumns(year=year, week=week) if week else parts
    named = list(filter(terms.says_time, table.following(str(day or day_of_year), 2)))
    clocked = (name for name in (*named, *table.following(year)) if clocks.is_clock(table, name))
    hours = (name for name in named if names.tokens(name) & set(terms.CLOCK))
    hours = (name for name in hours if clocks.is_in_digits(table, name))
    if (clock := find(*terms.CLOCK) or next(clocked, None) or next(hours, None)) is None:
        return parts
    beside = [name for name in table.following(clock) if names.key(name) in ("mm", "mn", "min")]
    minute = find(*terms.MINUTE) or next(iter(beside), None)
    second = minute and find("second", "sec", "ss")
    return at_clock(table, replace(parts, minute=minute, second=second), clock)


def _part_of_year(table: Table, year: str) -> str | None:
    """Return a column beside the years that holds months by another name, quarters or seasons."""
    place = table.columns.index(year)
    for name in table.following(year) + table.columns[:place][-1:]:
        is_quarter = terms.says_quarter(name) and table.mostly(name, r"\D*[1-4]\D*$")
        is_month = names.key(name).startswith("m") and counts_to(table, name, 12)
        are_named = table.mostly(name, f"(?i){'|'.join([*MONTH_STEMS.values(), *SEASONS])}")
        if is_quarter or is_month or (are_named and table.count(name) == 12):
            return name
    return None


def by_contents(table: Table) -> TimeColumns | None:
    """Find a year, a month and a day that stand side by side, whatever their names."""
    for year in table.columns[:SEARCHED_COLUMNS]:
        after = table.following(year, 3) if table.mostly(year, RECENT_YEAR) else []
        if after[1:] and counts_to(table, after[0], 12) and counts_to(table, after[1], 31):
            parts = TimeColumns(year=year, month=after[0], day=after[1])
            is_timed = after[2:] and clocks.is_clock(table, after[2])
            return at_clock(table, parts, after[2]) if is_timed else parts
    return None


def counts_to(table: Table, name: str, last: int) -> bool:
    """Return whether a column has every whole number from 1 to `last`, and no other."""
    if not table.mostly(name, r"\d\d?$"):
        return False
    return set(table.unique_texts(name).str.lstrip("0")) == set(map(str, range(1, last + 1)))

"""Find the columns that hold a table's time, by their contents as well as their names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from stes.io.tables import names, terms
from stes.io.tables.cells import COMPACT_DATE, DATE_LIKE, RECENT_YEAR, SEASON
from stes.io.tables.positions import position_columns
from stes.io.tables.table import Table
from stes.io.times import clocks
from stes.io.times.clocks import CLOCK_LIKE, DAY_ZERO, MIDNIGHT
from stes.io.times.columns import TimeColumns, with_clock
from stes.io.times.date_texts import stated_format
from stes.io.times.parts import SEARCHED_COLUMNS, by_contents, in_parts
from stes.io.times.periods import holds_periods
from stes.io.times.years import holds_minguo_days

_COUNTS = names.keys("month week day hour minute second frame")
"""A first column with one of these names is taken as a count of time steps."""
_SAYS_DATE = re.compile(
    r"(?i)dat([eauo]|$)|time|fecha|zeit|dt\b|_(at|on)$|when|day|yyyy|period"
    r"|tarih|tanggal|日期|日付|일자|일시|дата"
)
_FULL_DATE = r"\d{4}([-/])\d\d?\1\d\d?\b|\d\d?([-/.])\d\d?\2\d{4}\b"
_FAR_LESS = 5
_UNIX = r"1\d{9}(\d{3})?$"
_RANKS = (
    (4, r"updat|modif|edit|load|enter|entry|birth|dob|due|clos|clear|resol|publish|expir|verif"),
    (4, r"nasc|nac$|nacim|geburt|actualiz|atualiz|refresh|extract|approv"),
    (
        3,
        r"ende?$|ended|ending|stop|finish|complet|to$|until|extinguish|contain|fin$|fim$|bis$|slut|till$",
    ),
    (2, r"report|rpt|creat|receiv|filed|notif|analy[sz]|install|built|baudat"),
    (0, r"occ|incident|event|start|begin|from|fr$|onset|obs|sampl|offen|crime|death"),
    (0, r"anfang|debut|inici|ocorr|ocurr|hecho|von$|fran$|collect|discover|ignit|alarm"),
)
"""These rank a date by the words in its name: when it happened (0), was recorded (2), was over (3),
or was merely filed away (4), which is the time of bulletins alone. Any other name ranks 1."""


def find_named(
    table: Table, keys: Iterable[str], subjects: Sequence[str] = terms.STARTS
) -> TimeColumns | None:
    """Find the first date column named in `keys`, together with its time-of-day column."""
    for date in filter(None, (table.find([key]) for key in keys)):
        if table.mostly(date, r".*\d") and not table.mostly(date, CLOCK_LIKE):
            return with_clock(table, date, subjects)
    return None


def find_time(table: Table) -> TimeColumns | None:
    """Find a table's time, by what its columns hold as well as by their names.

    Dates win over plain numbers, whatever these are called, and a finer time over a coarser one.
    """
    named = find_named(table, terms.TIME)
    if named and named.date and _holds_dates(table, named.date):
        return _finest(table, named)
    dated, parts = _find_dates(table), _find_parts(table)
    is_daily = parts and (parts.day or parts.day_of_year)
    if dated and parts and parts.week and table.mostly(str(dated.date), SEASON):
        return parts
    if dated and not (is_daily and not _has_clock(table, str(dated.date))):
        return dated
    lesser = r"-?[\d.]{1,5}$" + (r"|\d{4}\.\d+$" if parts and parts.month else "")
    if parts and not (named and not table.mostly(str(named.date), lesser)):
        return parts  # "date" is then the day of the month, or "time" the hour or a decimal year
    return named or by_contents(table) or _find_count(table) or _find_updates(table)


def _holds_dates(table: Table, name: str) -> bool:
    return not table.mostly(name, r"[-+]?\d*[.,]?\d+$") or table.mostly(name, COMPACT_DATE)


def _has_clock(table: Table, name: str) -> bool:
    return any(":" in cell and not re.search(MIDNIGHT, cell) for cell in table.sample(name))


def _has_own_clock(table: Table, date: str) -> bool:
    """Return whether a column of times of day is named like a column of dates."""
    return clocks.find_clock(table, date, ())[0] is not None


def _rank(name: str) -> int:
    words = names.tokens(name)
    return next((rank for rank, form in _RANKS if any(re.match(form, word) for word in words)), 1)


def _finest(table: Table, time: TimeColumns) -> TimeColumns:
    """Replace a date by finer parts, or by a column of the same dates with their times of day."""
    if table.find(terms.MONTH) and (parts := _find_parts(table)) and parts.month:
        rows = table.excerpt()
        if rows.count(*parts.columns[:2]) > 2 * rows.count(str(time.date)):
            return parts
    others = [name for name in table.columns[:SEARCHED_COLUMNS] if name != time.date]
    others = list(filter(_SAYS_DATE.search, others))
    if time.clock or not others or _has_clock(table, str(time.date)):
        return time
    days = table.sample(str(time.date))
    for name in others:
        same = map(str.startswith, table.sample(name), days)
        if _rank(name) < 2 and _has_clock(table, name) and all(same):
            return with_clock(table, name)
    return time


def _find_dates(table: Table) -> TimeColumns | None:
    """Find the time among the columns whose cells look like dates."""
    columns = enumerate(table.columns[: 3 * SEARCHED_COLUMNS])
    ranks = {name: _rank(name) for place, name in columns if _is_dated(table, place, name)}
    # A spreadsheet shows a small number in a cell for dates as a day in January 1900.
    days = [name for name in ranks if not table.mostly(name, f"1900-01|1899-12|{DAY_ZERO}")]
    days = _informative(table, {name: ranks[name] for name in days or ranks})
    lowest = min([3, *(ranks[name] for name in days)])
    if not (best := [name for name in days if ranks[name] == lowest]):
        return None
    paired = [name for name in best[:5] if len(best) > 1 and _has_own_clock(table, name)]
    best = paired if len(paired) == 1 else best
    best = [name for name in best if not holds_periods(table, name)] or best  # days before weeks
    filled = {name: len(table) - table.cells[name].null_count for name in best}
    best = [name for name in best if 3 * filled[name] > 2 * max(filled.values())]
    date = max(best, key=lambda name: _has_clock(table, name))
    day = table.sample(date)[0]
    rivals = [name for name in best if not day.startswith(table.sample(name)[0][:10])]
    rivals = [name for name in rivals if terms.subject(name) != terms.subject(date)]
    reports = tuple(name for name in days if lowest == 1 and ranks[name] == 2)
    return replace(with_clock(table, date), rivals=tuple(rivals), reports=reports)


def _informative(table: Table, ranks: Mapping[str, int]) -> list[str]:
    """Leave out the dates that tell far less of each row than another column's do.

    Such are a season beside its days, the day of a download, and a date that few rows have.
    """
    if len(ranks) < 2:
        return list(ranks)
    rows = table.excerpt()
    filled = {name: len(rows) - rows.cells[name].null_count for name in ranks}
    days = {n: rows.unique_texts(n).str.replace(r".\d\d?:.*", "", regex=True) for n in ranks}

    def tells_less(name: str, other: str) -> bool:
        sparser = 2 if ranks[other] < 2 else _FAR_LESS  # since a report is only a stand-in
        if ranks[other] < 3 and sparser * filled[name] < filled[other]:
            return True
        if ranks[other] > max(1, ranks[name]) or 2 * filled[other] < filled[name]:
            return False
        is_fixed = len(days[name]) == 1 < len(days[other]) and not _has_own_clock(table, name)
        factor = 2 if table.mostly(name, SEASON) else _FAR_LESS
        return is_fixed or factor * len(days[name]) <= days[other].nunique()

    return [name for name in ranks if not any(tells_less(name, other) for other in ranks)]


def _is_dated(table: Table, place: int, name: str) -> bool:
    """Return whether a column holds dates. Digits alone need a name that says so."""
    says_date = _SAYS_DATE.search(name) or terms.says_week(name)
    if place >= SEARCHED_COLUMNS and not says_date:
        return False
    if says_date and (stated_format(table, name) or holds_minguo_days(table, name)):
        return True
    if re.search("(?i)dat(e|um|$)|time", name) and table.mostly(name, _UNIX):
        return True
    is_timely = terms.says_date(name) or terms.says_season(name)
    if is_timely and table.mostly(name, SEASON):
        return True
    if (is_timely or (place < 5 and table.mostly(name, r".*\D"))) and holds_periods(table, name):
        return True
    if place < 5 or says_date:
        may_be_digits = (place < 2 and not terms.says_id(name)) or says_date
        compact = COMPACT_DATE if may_be_digits else rf"(?=\d{{12}}){COMPACT_DATE}"
        return table.mostly(name, f"{DATE_LIKE}|{compact}")
    return table.mostly(name, _FULL_DATE)


def _find_parts(table: Table) -> TimeColumns | None:
    """Find the fullest time in columns such as year, month and day, or Start Year and so on."""
    named = table.matching(r"\w*(year|jahr)\w*|wy")
    named += [name for name in table.columns[:SEARCHED_COLUMNS] if _holds_years(table, name)]
    years = [table.find(terms.YEAR), *sorted(dict.fromkeys(named), key=_rank)]
    if month := table.find(terms.MONTH):  # whose year may go by any name
        before = table.columns[: table.columns.index(month)][-1:]
        years += [name for name in before if not years[0] and table.mostly(name, RECENT_YEAR)]
    found = [
        parts
        for parts in (in_parts(table, year) for year in years if year)
        if parts and (names.stem(str(parts.year)) in terms.YEAR or parts.month or parts.week)
    ]
    return max(found, key=lambda parts: len(parts.columns[:3]), default=None)


def _holds_years(table: Table, name: str) -> bool:
    """Return whether a column has years or seasons, and a word for them in its name."""
    is_named = names.tokens(name).intersection(terms.YEAR) or terms.says_season(name)
    return bool(is_named) and table.mostly(name, f"{RECENT_YEAR}|{SEASON}")


def _find_count(table: Table) -> TimeColumns | None:
    """Find a count of years or other steps in a leading column, or days and hours with no year."""
    day, hour = table.find(terms.DAY_OF_YEAR + terms.DAY), table.find(("hour", "hr"))
    if day and table.find(terms.MONTH):
        return None
    if day and hour and table.is_numeric(day) and table.is_numeric(hour):
        return TimeColumns(day_of_year=day, clock=hour)
    first = table.drop(*table.columns[1:])
    for name in table.columns[:6]:
        is_named = re.search("year|jahr", names.key(name)) or _holds_years(table, name)
        if is_named and table.mostly(name, r"(1[5-9]|2[01])\d\d\.\d*[1-9]"):
            return TimeColumns(date=name)
        if table.mostly(name, RECENT_YEAR):
            years = sorted(table.excerpt().unique_texts(name))
            if is_named or _are_in_a_row(years):
                return TimeColumns(year=name)
    return find_named(first, _COUNTS + terms.DAY_OF_YEAR, ())


def _find_updates(table: Table) -> TimeColumns | None:
    """Find the dates of a bulletin, named for updates, which have about equally many rows."""
    for name in table.matching(".*(updat|actualiz|atualiz|publish).*"):
        if table.mostly(name, _FULL_DATE) and not _has_clock(table, name):
            sizes = np.bincount(table.distinct(name)[0])
            if len(sizes) >= 10 and sizes.max() <= 2 * sizes.min() and not position_columns(table):
                return TimeColumns(date=name)
    return None


def _are_in_a_row(years: Sequence[str]) -> bool:
    numbers = [int(year[:4]) for year in years if re.match(RECENT_YEAR, year)]
    return len(numbers) == len(years) >= 10 and numbers[-1] - numbers[0] < 1.2 * len(years)

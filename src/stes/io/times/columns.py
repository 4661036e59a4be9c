"""Find the columns that hold a table's dates and times."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from stes.io.tables import names
from stes.io.tables.cells import COMPACT_DATE, DATE_LIKE, MONTH_STEMS, RECENT_YEAR
from stes.io.tables.table import Table
from stes.io.times import clocks
from stes.io.times.clocks import CLOCK_LIKE, DAY_START, DAY_ZERO, MIDNIGHT
from stes.runtime import InputError, listing, warn

DAY_NUMBER = r"[1-7]\d{4}$"
SEASONS = {"DJFMAMJJASONDJ"[month : month + 3]: str(month + 1) for month in range(12)}
"""Each running season, such as DJF, stands at its middle month."""
YEAR_AND_WEEK = r"(?P<year>[12]\d{3})[-_/ ]?(?:[WwSsVv]|KW|SE)?(?P<week>\d\d?)$"
_YEAR_LIKE = r"\d{1,4}(\.0+)?$"
_DAY_LIKE = r"\d{1,3}(\.0+)?$"
_SEASON = r"\d{4}[-/]\d\d(\d\d)?$"
_MONTH_LIKE = r"(0?[1-9]|1[0-2])(\D|$)|\D"
_UNIX = r"1\d{9}(\d{3})?$"
_MONTH_NUMBER = r"(0?[1-9]|1[0-2])$"
_COUNTS = names.keys("month week day hour minute second frame")
"""A first column with one of these names is taken as a count of time steps."""
_SAYS_DATE = re.compile(
    r"(?i)dat([eauo]|$)|time|fecha|zeit|dt\b|_(at|on)$|when|day|yyyy|period|tarih|tanggal|日期|日付|일자|일시|дата"
)
_FULL_DATE = r"\d{4}([-/])\d\d?\1\d\d?\b|\d\d?([-/.])\d\d?\2\d{4}\b"
_SEARCHED_COLUMNS = 60
_RANKS = (
    (4, r"updat|modif|edit|load|enter|entry|birth|dob|due|clos|clear|resol|publish|expir|verif"),
    (4, r"nasc|nacim|geburt|actualiz|atualiz|refresh|extract"),
    (3, r"ende?$|ended|stop|finish|complet|to$|until|extinguish|contain|fin$|fim$|bis$|slut|till$"),
    (2, r"report|rpt|creat|receiv|filed|notif"),
    (0, r"occ|incident|event|start|begin|from|fr$|onset|obs|sampl|offen|crime|death"),
    (0, r"anfang|debut|inici|ocorr|ocurr|hecho|von$|fran$"),
)
"""These rank a date by the words in its name: when it happened (0), was recorded (2), was over (3),
or was merely filed away (4), which is never the time of a row. Any other name ranks 1."""


@dataclass(frozen=True)
class TimeColumns:
    """This names the columns that together give one time.

    Either `date` or `year` is set, unless days and hours together count the hours of a record.
    """

    date: str | None = None
    year: str | None = None
    month: str | None = None
    day: str | None = None
    day_of_year: str | None = None
    week: str | None = None
    clock: str | None = None
    """This column holds the time of day, or the hour if `minute` is set."""
    minute: str | None = None
    second: str | None = None
    half: str | None = None
    """This column says whether the time of day is AM or PM."""
    zone: str | None = None
    ambiguous: tuple[str, ...] = ()
    """These columns might hold the time of day. If any is listed, `clock` is a guess."""
    rivals: tuple[str, ...] = ()
    """These columns of dates could as well be the time as `date` is, unless it `is_earliest`."""
    reports: tuple[str, ...] = ()
    """These columns say when a row was recorded. They are its time only if they come first."""
    is_earliest: bool = False
    blank_day: int = 0
    """This day, 1 or 31, stands in for a blank one. With 0, such a row has no time."""

    @property
    def columns(self) -> list[str]:
        """Return the names of all the columns that make up the time."""
        return [name for name in vars(self).values() if isinstance(name, str)]

    @property
    def is_coarse(self) -> bool:
        """Return whether the parts give only a year, a month or a week."""
        return bool(self.year and not (self.day or self.day_of_year))

    def check_rivals(self, option: str) -> None:
        """Raise an error if several columns could be the time. `option` is as for `doubt`."""
        if self.is_earliest:
            other = option.replace("NAME", self.rivals[0])
            warn(
                f"Took {self.date} as the time, since it comes before {listing(self.rivals)}. "
                f"For another, give it, as in {other}."
            )
        elif self.rivals:
            dates = str(self.date), *self.rivals
            choices = " or ".join(option.replace("NAME", name) for name in dates)
            raise InputError(f"The time could be {' or '.join(dates)}. Give {choices}.")

    def doubt(self, option: str) -> str:
        """Return a message that the time-of-day column is ambiguous, with the remedy.

        `option` is the option to suggest, with NAME as a placeholder for the column names.
        """
        alone = option.replace("NAME", f"{self.date},")
        if self.clock:
            return (
                f"Took {self.clock} as the time of day of {self.date}. If it is not, give {alone}."
            )
        both = option.replace("NAME", f"{self.date},{self.ambiguous[0]}")
        return (
            f"{self.date} has no time of day, and {listing(self.ambiguous)} may hold it. To join a "
            f"column of hours and minutes, give {both}; for the dates alone, {alone}."
        )


def find_named(
    table: Table, keys: Iterable[str], subjects: Sequence[str] = names.STARTS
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
    named = find_named(table, names.TIME)
    if named and named.date and _holds_dates(table, named.date):
        return _finest(table, named)
    dated, parts = _find_dates(table), _find_parts(table)
    is_daily = parts and (parts.day or parts.day_of_year)
    if dated and parts and parts.week and table.mostly(str(dated.date), _SEASON):
        return parts
    if dated and not (is_daily and not _has_clock(table, str(dated.date))):
        return dated
    lesser = r"-?[\d.]{1,5}$" + (r"|\d{4}\.\d+$" if parts and parts.month else "")
    if parts and not (named and not table.mostly(str(named.date), lesser)):
        return parts  # "date" is then the day of the month, or "time" the hour or a decimal year
    return named or _parts_by_contents(table) or _find_count(table)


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
    if table.find(names.MONTH) and (parts := _find_parts(table)) and parts.month:
        rows = table.excerpt()
        if rows.count(*parts.columns[:2]) > 2 * rows.count(str(time.date)):
            return parts
    others = [name for name in table.columns[:_SEARCHED_COLUMNS] if name != time.date]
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

    def is_dated(place: int, name: str) -> bool:
        if names.says_week(name) and table.mostly(name, YEAR_AND_WEEK):
            return True
        if re.search("(?i)dat(e|um|$)|time", name) and table.mostly(name, _UNIX):
            return True
        if names.says_date(name) and table.mostly(name, _SEASON):
            return True
        if place < 5 or _SAYS_DATE.search(name):
            may_be_digits = (place < 2 and not names.says_id(name)) or _SAYS_DATE.search(name)
            return table.mostly(name, DATE_LIKE + (f"|{COMPACT_DATE}" if may_be_digits else ""))
        return table.mostly(name, _FULL_DATE)

    columns = enumerate(table.columns[:_SEARCHED_COLUMNS])
    ranks = {name: _rank(name) for place, name in columns if is_dated(place, name)}
    # A spreadsheet shows a small number in a cell for dates as a day in January 1900.
    days = [name for name in ranks if not table.mostly(name, f"1900-01|1899-12|{DAY_ZERO}")]
    lowest = min([3, *(ranks[name] for name in days or ranks)])
    if not (best := [name for name in days or ranks if ranks[name] == lowest]):
        return None
    if len(best) > 1:  # A season or a month is no rival to the days within it.
        counts = {name: table.excerpt().count(name) for name in best}
        coarse = [name for name in best if table.mostly(name, _SEASON)]
        best = [n for n in best if n not in coarse or 2 * counts[n] > max(counts.values())]
    paired = [name for name in best[:5] if len(best) > 1 and _has_own_clock(table, name)]
    best = paired if len(paired) == 1 else best
    date = max(best, key=lambda name: _has_clock(table, name))
    day = table.sample(date)[0]
    rivals = [name for name in best if not day.startswith(table.sample(name)[0][:10])]
    rivals = [name for name in rivals if names.subject(name) != names.subject(date)]
    reports = tuple(name for name in days if lowest == 1 and ranks[name] == 2)
    return replace(with_clock(table, date), rivals=tuple(rivals), reports=reports)


def _find_parts(table: Table) -> TimeColumns | None:
    """Find the fullest time in columns such as year, month and day, or Start Year and so on."""
    prefixed = sorted(table.matching(r"\w*year\w*"), key=_rank)
    years = [table.find(names.YEAR), *prefixed]
    if month := table.find(names.MONTH):  # whose year may go by any name
        before = table.columns[: table.columns.index(month)][-1:]
        years += [name for name in before if not years[0] and table.mostly(name, RECENT_YEAR)]
    found = [
        parts
        for parts in (in_parts(table, year) for year in years if year)
        if parts and (names.stem(str(parts.year)) in names.YEAR or parts.month or parts.week)
    ]
    return max(found, key=lambda parts: len(parts.columns[:3]), default=None)


def in_parts(table: Table, year: str) -> TimeColumns | None:
    """Find the month, day and time of day that are named like a column of years."""
    if not table.mostly(year, _YEAR_LIKE):
        return None
    stem = names.stem(year)
    form = "{}" if "year" not in stem else stem.replace("year", "{}", 1)

    def find(*keys: str) -> str | None:
        beside = (name for name in table.following(year) if names.key(name) in keys)
        return table.find(map(form.format, keys)) or next(beside, None)

    def find_days(*keys: str) -> str | None:
        return next(
            (name for name in map(find, keys) if name and table.mostly(name, _DAY_LIKE)), None
        )

    month = find(*names.MONTH, "mont") or _part_of_year(table, year)
    if month and not table.mostly(month, _MONTH_NUMBER if month == "mm" else _MONTH_LIKE):
        month = None  # millimetres, or a count of months
    day = find_days(*names.DAY, "date") if month else None
    day_of_year = None if day else find_days(*names.DAY_OF_YEAR, *names.DAY)
    parts = TimeColumns(year=year, month=month, day=day, day_of_year=day_of_year)
    if not (day or day_of_year):
        week = find(*names.WEEK)
        return TimeColumns(year=year, week=week) if week else parts
    after = (name for name in table.following(str(day or day_of_year)) if names.says_time(name))
    unnamed = (name for name in table.following(year) if table.mostly(name, CLOCK_LIKE))
    if (
        clock := find(*names.CLOCK)
        or next(filter(partial(clocks.is_clock, table), [*after, *unnamed]), None)
    ) is None:
        return parts
    beside = [name for name in table.following(clock) if names.key(name) in ("mm", "mn", "min")]
    minute = find(*names.MINUTE) or next(iter(beside), None)
    second = minute and find("second", "sec", "ss")
    return at_clock(table, replace(parts, minute=minute, second=second), clock)


def _part_of_year(table: Table, year: str) -> str | None:
    """Return a column beside the years that holds months by another name, quarters or seasons."""
    place = table.columns.index(year)
    for name in table.following(year) + table.columns[:place][-1:]:
        is_quarter = names.says_quarter(name) and table.mostly(name, r"\D*[1-4]\D*$")
        is_month = names.key(name).startswith("m") and counts_to(table, name, 12)
        are_named = table.mostly(name, f"(?i){'|'.join([*MONTH_STEMS.values(), *SEASONS])}")
        if is_quarter or is_month or (are_named and table.count(name) == 12):
            return name
    return None


def _parts_by_contents(table: Table) -> TimeColumns | None:
    """Find a year, a month and a day that stand side by side, whatever their names."""
    for year in table.columns[:_SEARCHED_COLUMNS]:
        if table.mostly(year, RECENT_YEAR) and len(after := table.following(year, 3)) > 1:
            if counts_to(table, after[0], 12) and counts_to(table, after[1], 31):
                parts = TimeColumns(year=year, month=after[0], day=after[1])
                is_timed = after[2:] and clocks.is_clock(table, after[2])
                return at_clock(table, parts, after[2]) if is_timed else parts
    return None


def counts_to(table: Table, name: str, last: int) -> bool:
    """Return whether a column has every whole number from 1 to `last`, and no other."""
    if not table.mostly(name, r"\d\d?$"):
        return False
    return set(table.unique_texts(name).str.lstrip("0")) == set(map(str, range(1, last + 1)))


def _find_count(table: Table) -> TimeColumns | None:
    """Find a count of years or other steps in a leading column, or days and hours with no year."""
    day, hour = table.find(names.DAY_OF_YEAR + names.DAY), table.find(("hour", "hr"))
    if day and table.find(names.MONTH):
        return None
    if day and hour and table.is_numeric(day) and table.is_numeric(hour):
        return TimeColumns(day_of_year=day, clock=hour)
    first = table.drop(*table.columns[1:])
    for name in table.columns[:6]:
        is_named = re.search("year|jahr", names.key(name))
        if is_named and table.mostly(name, r"(1[5-9]|2[01])\d\d\.\d*[1-9]"):
            return TimeColumns(date=name)
        if table.mostly(name, RECENT_YEAR):
            years = sorted(table.excerpt().unique_texts(name))
            if is_named or _are_in_a_row(years):
                return TimeColumns(year=name)
    return find_named(first, _COUNTS + names.DAY_OF_YEAR, ())


def _are_in_a_row(years: Sequence[str]) -> bool:
    numbers = [int(year[:4]) for year in years if re.match(RECENT_YEAR, year)]
    return len(numbers) == len(years) >= 10 and numbers[-1] - numbers[0] < 1.2 * len(years)


def at_clock(table: Table, time: TimeColumns, clock: str) -> TimeColumns:
    """Add a time-of-day column to a date, along with any AM/PM and time zone columns."""
    zone = time.zone or table.find(names.ZONE)
    return replace(time, clock=clock, half=clocks.find_am_pm(table, clock), zone=zone)


def with_clock(table: Table, date: str, subjects: Sequence[str] = names.STARTS) -> TimeColumns:
    """Pair a date column with the time-of-day and time zone columns that belong to it."""
    time = TimeColumns(date=date)
    if table.mostly(date, r".*\d:\d\d"):
        time = replace(time, zone=table.find(names.ZONE))
        if not all(re.search(MIDNIGHT, cell) for cell in table.sample(date)):
            are_days = all(re.search(DAY_START, cell) for cell in table.sample(date))
            if are_days and (clock := clocks.find_clock(table, date, ())[0]):
                return at_clock(table, time, clock)
            return replace(time, half=clocks.find_am_pm(table, date))
    elif table.mostly(date, r"-?\d{1,5}(\.\d+)?$") and not (
        "date" in names.key(date) and table.mostly(date, DAY_NUMBER)
    ):
        return time
    clock, ambiguous = clocks.find_clock(table, date, subjects)
    if clock:
        return at_clock(table, replace(time, minute=table.find(names.MINUTE)), clock)
    time = replace(time, ambiguous=tuple(ambiguous))
    # Further off, it may be a value, such as the time of the day's strongest gust.
    beside = [name for name in table.following(date, 2) if name in ambiguous]
    if beside and beside == table.following(date) and clocks.may_start(table, beside[0]):
        return at_clock(table, time, beside[0])
    return time


def named_time(
    table: Table, option: str, given: str | Sequence[str], subjects: Sequence[str] = names.STARTS
) -> TimeColumns:
    """Resolve the user's time option: a column, a date and a time, or year, month and so on.

    A trailing comma after a single column means that no other column holds its time of day.
    """
    if isinstance(given, str):
        given = [given] if given in table.columns else given.split(",")
    columns = [table.named(option, name.strip()) for name in (given[0], *filter(None, given[1:]))]
    if len(given) == 1:
        return with_clock(table, columns[0], subjects)
    parts = ["date", "clock", "zone"]
    if len(columns) > 1 and table.mostly(columns[0], _YEAR_LIKE):
        days = ["day_of_year"] if names.stem(columns[1]) in names.DAY_OF_YEAR else ["month", "day"]
        days = ["week"] if names.says_week(columns[1]) else days
        parts = ["year", *days, "clock", "minute", "second"]
    if len(columns) > len(parts):
        raise InputError(f"`{option}=` takes at most the columns for {', '.join(parts)}.")
    named: dict[str, Any] = dict(zip(parts, columns, strict=False))
    time = TimeColumns(**named)
    if time.clock is None:
        return time
    time = at_clock(table, time, time.clock)
    return replace(time, zone=None) if time.zone == time.half else time

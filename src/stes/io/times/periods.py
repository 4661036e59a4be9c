"""Read weeks, months and quarters that are written as a year and a number, amid any words.

Statistical offices each have their own way: `2020-W05`, `KALW-202005`, `År 2020 Vecka 05`,
`2020MM03`, `Q1 2020`. The words, the column's name and the range of the numbers tell the unit.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias

import pandas as pd

from stes.io.tables import names, terms
from stes.io.tables.cells import DATE_LIKE, YEAR_AND_NUMBER
from stes.io.tables.columns import extract
from stes.io.tables.table import Table
from stes.runtime import InputError

Period: TypeAlias = Literal["week", "month", "quarter", "year"]

_FORMS = tuple(map(re.compile, YEAR_AND_NUMBER))
_DAY = re.compile(rf"(?!\d{{4}}\D{{0,2}}\d\d?\D?$|\d\d\D\d{{4}}$)(?:{DATE_LIKE})")
"""This matches a whole date, such as 1 March 2020, which is also a number and a year."""
_LAST: dict[Period, int] = {"quarter": 4, "week": 53, "month": 12}
_FIRST_WEEK_OF_A_SEASON = 27
_MOST_WEIGHED = 5000


def holds_periods(table: Table, name: str) -> bool:
    """Return whether a column's cells are years with the number of a week, month or quarter."""
    has_form = table.mostly(name, re.sub(r"\?P<\w+>", "", "|".join(YEAR_AND_NUMBER)))
    return has_form and period_in(table.excerpt().unique_texts(name).tolist(), name) is not None


def period_in(texts: Sequence[str], name: str = "") -> Period | None:
    """Return the unit of texts that are years with a number, given their column's name.

    >>> period_in([f"2021_{week}" for week in range(10, 40)]), period_in(["Q1 2020", "Q2 2020"])
    ('week', 'quarter')
    >>> period_in(["2013-14", "2014-15", "2015-16"]) is None  # which are seasons
    True
    """
    found = list(filter(None, map(_match, texts)))
    spellings = Counter(_letters(each[0]) for each in found)
    [(letters, count)] = spellings.most_common(1) or [("", 0)]
    found = [each for each in found if _letters(each[0]) == letters]
    are_seasons = all((int(each["year"]) + 1) % 100 == int(each["number"]) for each in found)
    if 2 * count < max(len(texts), 1) or (are_seasons and not letters and count > 1):
        return None
    numbers = {int(each["number"]) for each in found}
    for unit in _units_named(name, found[0][0], len({each["year"] for each in found}), numbers):
        if sum(0 < number <= _LAST[unit] for number in numbers) > 0.8 * len(numbers):
            return unit
    if numbers == {0} and letters == "jj":
        return "year"
    if terms.says_id(name) or min(len(each[0]) for each in found) < len("202001"):
        return None
    return _unit_by_range(numbers)


def _units_named(name: str, text: str, years: int, numbers: set[int]) -> list[Period]:
    """Return the units that a column's name or one of its texts speaks of, the surest first."""
    words, letters = f"{name} {re.sub(r'[0-9]+', ' ', text)}".strip(), _letters(text)
    # KW is a quarter in Dutch and a week in German. S is a week in Spanish, or a semester.
    is_dutch = letters == "kw" and (years > 1 or names.key(name) == "perioden")
    said: list[tuple[Period, object]] = [
        ("week", terms.says_week(name) or (letters != "kw" and terms.says_week(letters))),
        ("quarter", terms.says_quarter(words) or letters in ("q", "t", "k") or is_dutch),
        ("week", letters in ("w", "wk", "kw", "kalw") or (letters == "s" and max(numbers) > 2)),
        ("month", letters == "m" or names.tokens(words).intersection(terms.MONTH)),
    ]
    return [unit for unit, is_said in said if is_said]


def _unit_by_range(numbers: set[int]) -> Period | None:
    """Take the numbers 1 to 12 for months, and an unbroken run past any month's days for weeks."""
    if numbers == set(range(1, 13)):
        return "month"
    is_run = len(numbers) > 0.9 * (max(numbers) - min(numbers))
    are_weeks = sum(number > 31 for number in numbers) > 2 and numbers <= set(range(1, 54))
    return "week" if is_run and are_weeks else None


def _letters(text: str) -> str:
    return re.sub(r"[\d\W_]", "", text).lower()


def with_first_days(texts: pd.Series, name: str) -> pd.Series:
    """Rewrite years with a number as the first day of each period. Other texts stay as they are.

    >>> with_first_days(pd.Series(["2020 Q2", "2020 Q3", "Total"], dtype="str"), "").tolist()
    ['2020-04-01', '2020-07-01', 'Total']
    """
    if not any(map(_match, texts[:: max(1, len(texts) // 20)].dropna())):
        return texts
    codes, distinct = pd.factorize(texts, use_na_sentinel=False)
    if (unit := period_in(distinct.dropna()[:_MOST_WEIGHED], name)) is None:
        return texts
    written = pd.Series(distinct)
    first, second = (extract(written, form) for form in YEAR_AND_NUMBER)
    year, number = (first[part].fillna(second[part]) for part in ("year", "number"))
    letters = written.map(_letters, na_action="ignore")
    usual = letters.where(year.notna()).take(codes).mode()[0]
    year = year.where(letters == usual)  # 2020KW01 is no month
    return _first_days(year, number, unit, name).fillna(written).take(codes).set_axis(texts.index)


def _first_days(years: pd.Series, numbers: pd.Series, unit: Period, name: str) -> pd.Series:
    if unit == "week":
        return week_starts(years, numbers, name)
    if unit == "year":
        return years
    months = numbers.astype(float) * 3 - 2 if unit == "quarter" else numbers.astype(float)
    return years + "-" + months.astype("Int64").astype("str").str.zfill(2) + "-01"


def _match(text: str) -> re.Match[str] | None:
    return None if _DAY.match(text) else _FORMS[0].match(text) or _FORMS[1].match(text)


def week_starts(years: pd.Series, weeks: pd.Series, name: str) -> pd.Series:
    """Convert years and weeks to the Mondays of ISO weeks, or to the Sundays of MMWR weeks.

    In both, week 1 holds 4 January. The column's name, or a week 53 that ISO lacks, shows MMWR's.
    """
    year, week = (pd.to_numeric(part, errors="coerce").astype(float) for part in (years, weeks))
    fourth = pd.to_datetime({"year": year, "month": 1, "day": 4}, errors="coerce")
    found = []
    for shift in (1, 0) if re.search("(?i)epi|mmwr", name) else (0, 1):
        days = 7 * (week - 1) - (fourth.dt.day_of_week + shift) % 7
        starts = fourth + pd.to_timedelta(days, "D")
        found.append(starts.where((starts + pd.Timedelta(days=3)).dt.year == year))
    starts = max(found, key=pd.Series.count)
    return starts.dt.strftime("%Y-%m-%d").astype("str").fillna("week " + years + "-" + weeks)


def years_of_seasons(seasons: pd.Series, weeks: pd.Series, source: str) -> pd.Series:
    """Return the year of each week of a season such as 2019-20, which runs over New Year."""
    week = pd.to_numeric(weeks, errors="coerce")
    opening = week.groupby(seasons).first()
    falls = week.groupby(seasons).diff() == -1
    if (opening < _FIRST_WEEK_OF_A_SEASON).any() or falls.mean() > 0.5:
        raise InputError(
            f"The seasons of {source} run over two years, and its rows do not show in which week "
            "they begin. Sort each season by time, or add a column for the year."
        )
    years = pd.to_numeric(seasons.str[:4], errors="coerce") + (week < opening.min())
    return years.astype("Int64").astype("str")

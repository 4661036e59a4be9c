"""Rewrite years that are not written as four digits of the common era."""

import re

import pandas as pd

from stes.io.tables.table import Table
from stes.runtime import warn

_MONTH_AND_DAY = r"(?:0[1-9]|1[0-2])[0-3]\d\b"
_ERAS = (
    ("Buddhist", "[\u0e00-\u0e7f]", r"(?<!\d)2(?:4[5-9]|5\d)\d(?!\d)", -543),
    ("Minguo", "[\u4e00-\u9fff]", rf"^1[01]\d(?=[-/.年]\d\d?[-/.月]\d|{_MONTH_AND_DAY})", 1911),
)
"""Each has the script of the tables that use it, the form of its years, and their offset."""


def in_common_era(texts: pd.Series, table: Table) -> pd.Series:
    """Convert the years of Thailand's and Taiwan's calendars, in a table in their scripts."""
    for era, script, year, offset in _ERAS:
        is_local = re.search(script, "".join(table.columns[:200]))
        if is_local and all(re.search(year, text) for text in texts[:1000].dropna()):
            warn(f"The years of {table.source} are taken to be of the {era} era.")
            return _shifted(texts, year, offset)
    return texts


def holds_minguo_days(table: Table, name: str) -> bool:
    """Return whether a column holds Taiwan's dates as seven digits, such as 1080131."""
    return "日期" in name and table.mostly(name, rf"1[01]\d{_MONTH_AND_DAY}")


def _shifted(texts: pd.Series, year: str, offset: int) -> pd.Series:
    return texts.str.replace(year, lambda found: str(int(found[0]) + offset), n=1, regex=True)


def with_century(years: pd.Series, table: Table) -> pd.Series:
    """Complete years of two digits, so that none is later than next year."""
    if (
        table.spelling.calendar
        or table.find(["calendar"])
        or not years.dropna().str.fullmatch(r"\d\d").all()
    ):
        return years
    latest = pd.Timestamp.now().year + 1
    warn(f"The two-digit years of {table.source} are taken as {latest - 99} to {latest}.")
    return years.map(lambda year: str(latest - (latest - int(year)) % 100), "ignore").astype("str")


def first_of_spans(texts: pd.Series) -> pd.Series:
    """Take financial years and seasons, such as 2009/10 and 2010-2011, by their first year."""
    if len(texts) and len(str(texts.iloc[0])) > len("2010-2011"):
        return texts
    spans = texts[:1000].dropna().unique()
    found = [re.fullmatch(r"(\d{4})[-/–](\d\d|\d{4})", text) for text in spans[:20]]
    are_spans = all(each and (int(each[1]) + 1 - int(each[2])) % 100 == 0 for each in found)
    is_clear = len(spans) > 1 or any(int(each[2]) > 12 for each in found if each)
    if not (are_spans and is_clear):
        return texts
    return texts.str.replace(r"^(\d{4})[-/–]\d+$", r"\1", regex=True)


def from_water_years(years: pd.Series, months: pd.Series, table: Table) -> pd.Series:
    """Give the calendar year of each month of a water year, which begins in October."""
    warn(f"The water years of {table.source} are taken to begin in October of the year before.")
    is_early = months.str.fullmatch(r"(?i)1[0-2]|(oct|nov|dec).*")
    return (pd.to_numeric(years, errors="coerce") - is_early).astype("Int64").astype("str")

"""Parse calendar dates, inferring the order of day, month and year."""

import re

import numpy as np
import pandas as pd

from stes.io.tables.cells import MONTH_STEMS
from stes.io.tables.columns import extract
from stes.io.times.date_texts import COMPACT_FORMATS, DateTexts, strptime
from stes.io.times.numeric_times import EPOCHS
from stes.io.times.periods import with_first_days
from stes.runtime import Array, InputError

# Separators are turned into dashes before these are tried.
_PLAIN = ("%Y-%m-%d", "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%d%b%Y", "%Y-%m", "%b-%Y", "%m-%Y")
_DAY_FIRST, _MONTH_FIRST = ("%d-%m-%Y", "%d-%m-%y"), ("%m-%d-%Y", "%m-%d-%y")
_STANDARD_PERIOD = r"\d{4}[- ]?[WMQ]\d\d?"
"""Such a week, month or quarter is clear even among whole dates, or before a time of day."""
_MONTHS = re.compile(
    "(?i)(?<![^\\W\\d])(?:{})[^\\W\\d]*".format(
        "|".join(f"(?P<{m}>{s})" for m, s in MONTH_STEMS.items())
    )
)


def read_days(written: DateTexts, dates: pd.Series, *, is_hourly: bool) -> Array:
    """Parse the date part of each text, returning midnight of that day as datetime64.

    `is_hourly` says that the times run through the day, as a logger's do.
    """
    codes, distinct = pd.factorize(dates, use_na_sentinel=False)
    _check_converted(written, pd.Series(distinct), codes)
    days: Array = _days(written, pd.Series(distinct), codes, is_hourly).to_numpy()[codes]
    written.require(~np.isnat(days))
    return days


def _check_converted(written: DateTexts, dates: pd.Series, codes: np.ndarray) -> None:
    """Raise an error for dates that a spreadsheet imported with day and month swapped.

    Such an import converts the dates up to the 12th wrongly, and leaves the later ones as text.
    """
    stored, typed = (
        extract(dates, pattern).astype(float).dropna()
        for pattern in (
            r"^\d{4}-(?P<first>\d\d)-(?P<second>\d\d)$",
            r"^(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]\d+$",
        )
    )
    swapped = stored.index[stored["first"] != stored["second"]]
    if len(swapped) and stored["second"].max() <= 12 < typed.max(axis=1).min():
        raise InputError(
            f"Dates past the 12th are text, as {written.quote(codes == typed.index[0])}, and all "
            f"others were converted, as {written.quote(codes == swapped[0])}. A spreadsheet does "
            "that when it takes the day for the month. Read the file that it was made from, "
            "or import that again in the right order."
        )


def _days(written: DateTexts, dates: pd.Series, codes: np.ndarray, is_hourly: bool) -> pd.Series:
    if (is_period := dates.str.fullmatch(_STANDARD_PERIOD)).any():
        starts = with_first_days(dates[is_period], written.column)
        dates = dates.mask(is_period, starts)
    if (given := written.spelling.date_format) and given not in EPOCHS:
        days = strptime(dates.str.zfill(COMPACT_FORMATS.get(given, 0)), given)
        days = _in_the_past(days) if "%y" in given else days
        return days.fillna(strptime(dates, "%Y-%m-%d"))
    if dates.str.contains(r"[^-/.\d]").any():
        dates = dates.str.replace(r"(?i) de ", " ", regex=True)
        dates = dates.str.replace(_MONTHS, lambda found: found.lastgroup, regex=True)
    dashed = (
        dates.str.replace(r"(\d)(st|nd|rd|th)\b", r"\1", regex=True)
        .str.replace(r"([A-Za-z]{3})[^-/., \d]+", r"\1", regex=True)
        .str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
        .str.replace(r"^(\d{4})(\d\d)$", r"\1-\2", regex=True)
        .str.replace(r"[-/., 年月日년월일]+", "-", regex=True)
        .str.strip("-")
    )
    plain = _first_fit(dashed, (*_PLAIN, "%Y-%b", "%d-%b-%y", "%b-%d-%y"))
    if (
        plain.isna().all()
        and (dashed.str[:3] != dashed.str[:3].shift()).mean() > 0.9
        and len(dates) > 2
    ):
        plain = _first_fit(dashed, ("%b-%y",))  # Jan-10 and Feb-10, but not Jan-10 and Jan-11
    rest = dashed.where(plain.isna())
    by_day, by_month = _first_fit(rest, _DAY_FIRST), _first_fit(rest, _MONTH_FIRST)
    only_day, only_month = by_day.notna() & by_month.isna(), by_month.notna() & by_day.isna()
    if only_day.any() and only_month.any():
        raise InputError(
            f"The day comes first in {written.quote(only_day.to_numpy()[codes])}, but the month "
            f"in {written.quote(only_month.to_numpy()[codes])}. Write all dates in one order."
        )
    differ = by_day.notna() & (by_day != by_month)
    for days in (by_day, by_month) if differ.any() else ():
        if (days.dropna().dt.day == 1).all() and days.count() > 12 <= days.dt.month.nunique():
            return plain.fillna(days)  # months for years on end, not just 12 days of each January
        span = days.max() - days.min()
        if is_hourly and days.count() == rest.count() and 0 < span.days == days.nunique() - 1:
            return plain.fillna(days)  # days in a row, not the same day of each month
    if differ.any() and not (only_day.any() or only_month.any()):
        _, mark, year = re.findall(r"^\d+|\D+|\d+$", dates[differ].iloc[0])[-3:]
        year = "%Y" if len(year) == 4 else "%y"
        raise InputError(
            f"{written.quote(differ.to_numpy()[codes])} may have the day or the month first, and "
            f'no other date tells. Give `date_format="%d{mark}%m{mark}{year}"` or '
            f'`date_format="%m{mark}%d{mark}{year}"`.'
        )
    days = by_month if only_month.any() else by_day
    by_year = _first_fit(rest, ("%y-%m-%d",))
    if by_year.count() == days.count() and by_year.max() - by_year.min() < days.max() - days.min():
        mark = re.findall(r"\D+", dates[days.notna()].iloc[0])[0]
        last = ("%m", "%d", "%y") if only_month.any() else ("%d", "%m", "%y")
        raise InputError(
            f"{written.quote(days.notna().to_numpy()[codes])} may have the year first or last. "
            f'Give `date_format="%y{mark}%m{mark}%d"` or `date_format="{mark.join(last)}"`.'
        )
    return plain.fillna(days)


def _first_fit(texts: pd.Series, forms: tuple[str, ...]) -> pd.Series:
    days = pd.Series(pd.NaT, texts.index, "datetime64[us]")
    has_words = texts.str.contains("[A-Za-z]").any()
    for form in (form for form in forms if has_words or "%b" not in form):
        if len(rest := texts[days.isna()].dropna()):
            found = strptime(rest, form)
            days = days.fillna(_in_the_past(found) if "%y" in form else found)
    return days


def _in_the_past(days: pd.Series) -> pd.Series:
    """Move dates with two-digit years back a century if they fall after next year."""
    return days.mask(days.dt.year > pd.Timestamp.now().year + 1, days - pd.DateOffset(years=100))

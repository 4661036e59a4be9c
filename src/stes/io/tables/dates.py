"""Dates and times as people write them. One reading must fit the whole column."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.tables.table import Spelling, extract
from stes.io.tables.zones import find_zone, mixed_zones, to_utc, zone_option
from stes.model.errors import InputError, warn
from stes.model.times import DAY

SPREADSHEET_EPOCH = "1899-12-30"

_PARTS = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?(?P<date>[^:]*?)"
    r"(?:[T_ ,:]+(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    r" *(?P<half>[ap]\.?m\b\.?)? *(?P<zone>[-+a-z].*)?)?$"
)
_REWRITES = {
    r"^(\d{8})[T ]?(\d\d)(\d\d)(\d\d)(Z?)$": r"\1 \2:\3:\4\5",
    r"^(\d{8}|\d{4}-\d\d-\d\d)[T ]?(\d\d)(\d\d)(Z?)$": r"\1 \2:\3\4",
    r"^(\d{8}|\d{4}-\d\d-\d\d)[T ]?(\d\d)(Z?)$": r"\1 \2:00\3",
    r" (\d\d?) ?([AaPp][Mm])$": r" \1:00 \2",
}
# Separators are turned into dashes before these are tried.
_PLAIN = ("%Y-%m-%d", "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%d%b%Y", "%Y-%m", "%b-%Y", "%m-%Y")
_DAY_FIRST, _MONTH_FIRST = ("%d-%m-%Y", "%d-%m-%y"), ("%m-%d-%Y", "%m-%d-%y")
_EPOCHS = {
    "excel": (SPREADSHEET_EPOCH, DAY, "a spreadsheet's day numbers"),
    "unix": ("1970-01-01", 1e6, "seconds since 1970"),
    "unix_ms": ("1970-01-01", 1e3, "milliseconds since 1970"),
}
_USUAL_RANGES = {"excel": (10_000, 80_000), "unix": (3e8, 4e9), "unix_ms": (3e11, 4e12)}
_COMPACT = r"(1[789]|2[01])\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-4])([0-5]\d){0,2})?"
_RUN_TOGETHER = {"%Y%j": 7, "%d%m%Y": 8, "%m%d%Y": 8, "%y%m%d": 6, "%d%m%y": 6, "%m%d%y": 6}
"""Other dates that look like numbers, and their digits. A spreadsheet drops a leading zero."""
_PLAIN_NUMBER = r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?"
_MICROSECONDS = "datetime64[us]"


@dataclass(frozen=True)
class Dates:
    """Texts to read as times."""

    texts: pd.Series
    spelling: Spelling
    place: Callable[[int], str]
    """Says where the text at a position is in the file."""
    column: str = ""

    @property
    def called_date(self) -> bool:
        """Whether the column's name says that even a plain number is a date."""
        return bool(re.search("(?i)date|datum|timestamp", self.column))

    def read(self) -> pd.Index:
        """Numbers, timestamps (in UTC if zoned) or cftime dates. Blanks stay blank."""
        given, calendar = self.spelling.date_format, self.spelling.calendar
        if calendar and calendar.lower() not in ("standard", "gregorian", "proleptic_gregorian"):
            return self._in_calendar(calendar.lower())
        if given in _EPOCHS or (given is None and not self._is_compact()):
            numbers = self._numbers()
            if numbers is not None:
                return self._from_numbers(numbers)
        if given is None and (times := self._iso()) is not None:
            return times
        if given and re.search("%[HIXTRcs]", given):
            times = pd.DatetimeIndex(_strptime(self.texts, given))
            self._require(times.notna())
            return times
        return self._in_parts()

    def _quote(self, wrong: pd.Series | np.ndarray) -> str:
        position = int(np.argmax(wrong))
        return f"{self.texts.iloc[position]!r} at {self.place(position)}"

    def _require(self, understood: pd.Series | np.ndarray) -> None:
        wrong = self.texts.notna().to_numpy() & ~np.asarray(understood)
        if not wrong.any():
            return
        if re.match(r"\d{4}-02-(29|30)", self.texts[wrong].iloc[0]):
            advice = 'Mend it, or name a model calendar, as in `calendar="360_day"`.'
        elif self.spelling.date_format:
            advice = f'It does not fit `date_format="{self.spelling.date_format}"`.'
        else:
            advice = 'Mend it, or give the dates\' form, as in `date_format="%d/%m/%Y"`.'
        raise InputError(f"{self._quote(wrong)} is no date. {advice}")

    def _is_compact(self) -> bool:
        known = self.texts[:: max(1, len(self.texts) // 1000)].dropna()
        months = (
            self.called_date and known.str.fullmatch(r"(1[789]|2[01])\d\d(0[1-9]|1[0-2])").all()
        )
        # Most, not all: one mistyped date must not turn the column into plain numbers.
        return len(known) > 0 and bool(months or known.str.fullmatch(_COMPACT).mean() > 0.6)

    def _numbers(self) -> pd.Index | None:
        first = self.texts.dropna()[:100]
        if len(first) and not first.str.fullmatch(_PLAIN_NUMBER).any():
            return None
        cells = pa.array(self.texts.str.replace(",", "."))
        for kind in (pa.int64(), pa.float64()):
            try:
                cells[:100].cast(kind)  # a cast is slow to fail on many cells
                return pd.Index(cells.cast(kind).to_numpy(zero_copy_only=False))
            except pa.ArrowInvalid:
                continue
        is_number = self.texts.str.fullmatch(_PLAIN_NUMBER)
        if is_number.sum() > self.texts.count() / 2:
            wrong = self.texts.notna() & ~is_number
            raise InputError(f"The times are plain numbers, but for {self._quote(wrong)}.")
        return None

    def _from_numbers(self, numbers: pd.Index) -> pd.Index:
        if np.isinf(numbers).any():
            raise InputError(f"{self._quote(np.isinf(numbers))} is no time.")
        epoch = self.spelling.date_format
        if epoch is None:
            self._check_digits(numbers)
        for usual, (low, high) in _USUAL_RANGES.items():
            if not self.spelling.date_format and low <= numbers.min() <= numbers.max() <= high:
                found, meaning = self._quote(numbers.notna()), _EPOCHS[usual][2]
                if self.called_date:
                    epoch = usual
                    warn(f"Dates such as {found} are taken as {meaning}.")
                elif not re.search("(?i)step|frame", self.column):
                    warn(
                        f"Times such as {found} are taken as plain numbers. "
                        f'If they are {meaning}, give `date_format="{usual}"`.'
                    )
        if epoch is None:
            return numbers
        origin, length, _ = _EPOCHS[epoch]
        ticks = numbers.to_numpy(float) * length
        self._require(np.abs(ticks) < 2.5e17)
        times = pd.DatetimeIndex(np.datetime64(origin, "us") + ticks.round().astype("m8[us]"))
        return times.round("s") if epoch == "excel" else times.tz_localize("UTC")

    def _check_digits(self, numbers: pd.Index) -> None:
        """Refuse, or under another name point out, numbers that all spell dates."""
        if not 1e5 <= numbers.max() < 1e8:
            return
        known = self.texts[:: max(1, len(self.texts) // 1000)].dropna()
        fits = [
            f'`date_format="{form}"`'
            for form, digits in _RUN_TOGETHER.items()
            if known.str.len().between(digits - 1, digits).all()
            and _strptime(known.str.zfill(digits), form).dt.year.between(1700, 2199).all()
        ]
        found, mend = self._quote(numbers.notna()), " or ".join(fits)
        if fits and self.called_date:
            raise InputError(f"Dates such as {found} do not show their form. Give {mend}.")
        if fits:
            warn(f"Times such as {found} are taken as plain numbers. For dates, give {mend}.")

    def _iso(self) -> pd.DatetimeIndex | None:
        cells = pa.array(self.texts)
        for zone in (None, "UTC"):
            try:
                cells[:100].cast(pa.timestamp("us", zone))
                return pd.DatetimeIndex(cells.cast(pa.timestamp("us", zone)).to_pandas())
            except pa.ArrowInvalid:
                continue
        return None

    def _split(self) -> tuple[pd.DataFrame, pd.Series]:
        """Each text's parts, and its time of day in seconds."""
        texts = self.texts
        for pattern, replacement in _REWRITES.items():
            texts = texts.str.replace(pattern, replacement, regex=True)
        parts = extract(texts, _PARTS)
        hour, minute, second = (
            parts[name].str.replace(",", ".").replace("", "0").astype(float)
            for name in ("hour", "minute", "second")
        )
        half = parts["half"].str.lower().str[:1]
        hour = hour.where(half == "", hour % 12 + 12 * (half == "p"))
        seconds = hour * 3600 + minute * 60 + second
        self._require(seconds <= 86_400)
        return parts, seconds

    def _in_parts(self) -> pd.DatetimeIndex:
        parts, seconds = self._split()
        codes, dates = pd.factorize(parts["date"], use_na_sentinel=False)
        self._check_converted(pd.Series(dates), codes)
        days = self._days(pd.Series(dates), codes).to_numpy()[codes]
        self._require(~np.isnat(days))
        times = pd.DatetimeIndex(days + (seconds.to_numpy() * 1e6).round().astype("m8[us]"))
        return self._zoned(times, parts["zone"])

    def _check_converted(self, dates: pd.Series, codes: np.ndarray) -> None:
        """Refuse what a spreadsheet makes of dates that are not in its own order.

        It swaps day and month wherever it can, and leaves the dates past the 12th as text.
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
                f"Dates past the 12th are text, as {self._quote(codes == typed.index[0])}, and all "
                f"others were converted, as {self._quote(codes == swapped[0])}. A spreadsheet does "
                "that when it takes the day for the month. Read the file that it was made from, "
                "or import that again in the right order."
            )

    def _days(self, dates: pd.Series, codes: np.ndarray) -> pd.Series:
        if (given := self.spelling.date_format) and given not in _EPOCHS:
            days = _strptime(dates.str.zfill(_RUN_TOGETHER.get(given, 0)), given)
            days = _in_the_past(days) if "%y" in given else days
            return days.fillna(_strptime(dates, "%Y-%m-%d"))
        dashed = (
            dates.str.replace(r"(\d)(st|nd|rd|th)\b", r"\1", regex=True)
            .str.replace(r"([A-Za-z]{3})[A-Za-z]+", r"\1", regex=True)
            .str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
            .str.replace(r"^(\d{4})(\d\d)$", r"\1-\2", regex=True)
            .str.replace(r"[-/., 年月日]+", "-", regex=True)
            .str.strip("-")
        )
        plain = _first_fit(dashed, (*_PLAIN, "%d-%b-%y", "%b-%d-%y"))
        mondays = (dashed + "-1").where(dashed.str.fullmatch(r"\d{4}-W\d\d"))
        plain = plain.fillna(_first_fit(mondays, ("%G-W%V-%u",)))
        rest = dashed.where(plain.isna())
        by_day, by_month = _first_fit(rest, _DAY_FIRST), _first_fit(rest, _MONTH_FIRST)
        only_day, only_month = by_day.notna() & by_month.isna(), by_month.notna() & by_day.isna()
        if only_day.any() and only_month.any():
            raise InputError(
                f"The day comes first in {self._quote(only_day.to_numpy()[codes])}, but the month "
                f"in {self._quote(only_month.to_numpy()[codes])}. Write all dates in one order."
            )
        differ = by_day.notna() & (by_day != by_month)
        if differ.any() and not (only_day.any() or only_month.any()):
            _, mark, year = re.findall(r"^\d+|\D+|\d+$", dates[differ].iloc[0])[-3:]
            year = "%Y" if len(year) == 4 else "%y"
            raise InputError(
                f"{self._quote(differ.to_numpy()[codes])} may have the day or the month first, and "
                f'no other date tells. Give `date_format="%d{mark}%m{mark}{year}"` or '
                f'`date_format="%m{mark}%d{mark}{year}"`.'
            )
        days = by_month if only_month.any() else by_day
        by_year = _first_fit(rest, ("%y-%m-%d",))
        if (
            by_year.count() == days.count()
            and by_year.max() - by_year.min() < days.max() - days.min()
        ):
            raise InputError(
                f"{self._quote(days.notna().to_numpy()[codes])} may have the year first or last. "
                'Give the dates\' form, as in `date_format="%y-%m-%d"`.'
            )
        return plain.fillna(days)

    def _zoned(self, times: pd.DatetimeIndex, zones: pd.Series) -> pd.DatetimeIndex:
        stated = zones.notna() & (zones != "")
        if not stated.any():
            return times
        if (zones == "").any() and self.spelling.timezone is None:
            raise mixed_zones(self._quote(stated), self._quote(zones == ""))
        utc = times.to_numpy().copy()
        for name, rows in zones.groupby(zones).indices.items():
            zone = find_zone(name) if name else zone_option(self.spelling.timezone)
            if zone is None:
                raise InputError(
                    f"The time zone of {self._quote(zones == name)} is unknown. "
                    "Write it as an offset, such as +05:30."
                )
            utc[rows] = to_utc(times[rows], zone).tz_localize(None)
        return pd.DatetimeIndex(utc).tz_localize("UTC")

    def _in_calendar(self, calendar: str) -> pd.Index:
        import cftime

        try:
            cftime.datetime(2000, 1, 1, calendar=calendar)
        except ValueError:
            raise InputError(
                f"`calendar=` must be a CF calendar such as 360_day or noleap, not {calendar!r}."
            ) from None
        parts, seconds = self._split()
        fields = extract(
            parts["date"], r"^(?P<year>\d{4})[-/]?(?P<month>\d\d?)[-/]?(?P<day>\d\d?)$"
        )
        dates = np.full(len(fields), None)
        for position, year, month, day in fields.dropna().astype(int).itertuples():
            try:
                midnight = cftime.num2date(0, f"days since {year:04}-{month}-{day}", calendar)
            except ValueError:
                continue
            dates[position] = midnight + pd.Timedelta(seconds[position], "s").to_pytimedelta()
        wrong = self.texts.notna() & pd.isna(dates)
        if wrong.any():
            raise InputError(
                f"{self._quote(wrong)} is no year-month-day in the {calendar} calendar."
            )
        return pd.Index(dates, dtype=object)


def _strptime(texts: pd.Series, form: str) -> pd.Series:
    try:
        times = pd.to_datetime(texts, format=form, errors="coerce", utc="%z" in form.lower())
    except (ValueError, re.error) as error:
        raise InputError(f"`date_format=` is not understood: {error}") from None
    return times.dt.as_unit("us")


def _first_fit(texts: pd.Series, forms: tuple[str, ...]) -> pd.Series:
    days = pd.Series(pd.NaT, texts.index, _MICROSECONDS)
    for form in forms:
        if len(rest := texts[days.isna()].dropna()):
            found = _strptime(rest, form)
            days = days.fillna(_in_the_past(found) if "%y" in form else found)
    return days


def _in_the_past(days: pd.Series) -> pd.Series:
    """A year of two digits is the latest such year that is not after the next."""
    return days.mask(days.dt.year > pd.Timestamp.now().year + 1, days - pd.DateOffset(years=100))

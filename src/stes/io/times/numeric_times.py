"""Parse times written as numbers: time steps, spreadsheet serial dates or Unix times."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.tables import terms
from stes.io.tables.cells import MONTH_AND_YEAR
from stes.io.tables.columns import try_cast
from stes.io.tables.table import Table
from stes.io.times.columns import TimeColumns
from stes.io.times.date_texts import COMPACT_FORMATS, DateTexts, strptime
from stes.model.time import DAY
from stes.runtime import InputError, warn

SPREADSHEET_EPOCH = "1899-12-30"
EPOCHS = {
    "excel": (SPREADSHEET_EPOCH, DAY, "a spreadsheet's day numbers"),
    "unix": ("1970-01-01", 1e6, "seconds since 1970"),
    "unix_ms": ("1970-01-01", 1e3, "milliseconds since 1970"),
}
PLAIN = "number"
"""With this `date_format`, times stay numbers whatever they look like."""

_DAYS_OF_OUR_AGE = (18_264, 54_789)
"""These are a spreadsheet's numbers for the first days of 1950 and 2050."""
_USUAL_RANGES = {"excel": (10_000, 80_000), "unix": (3e8, 4e9), "unix_ms": (3e11, 4e12)}
_COMPACT = r"(1[789]|2[01])\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(([01]\d|2[0-4])([0-5]\d){0,2})?"
_COUNTS_STEPS = re.compile("(?i)step|frame")
_SAYS_UNIX = re.compile("(?i)time(?!.?step)|epoch|unix")
_PLAIN_NUMBER = r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?"


def read_numeric(written: DateTexts) -> pd.Index | None:
    """Parse numeric times as steps or timestamps, or return None if the texts are dates."""
    form = written.spelling.date_format
    if form not in (*EPOCHS, PLAIN) and (form is not None or _is_compact(written)):
        return None
    numbers = _numbers(written)
    return None if numbers is None else _from_numbers(written, numbers)


def check_plain_numbers(table: Table, time: TimeColumns, times: pd.Index) -> None:
    """Refuse to guess whether the numbers of a whole column called "time" are spreadsheet dates."""
    name, (low, high) = time.date or "", _DAYS_OF_OUR_AGE
    if table.spelling.date_format or times.dtype.kind not in "if" or _COUNTS_STEPS.search(name):
        return
    if terms.says_time(name) and low <= times.min() <= times.max() <= high:
        first = pd.Timestamp(SPREADSHEET_EPOCH) + pd.Timedelta(days=int(times.min()))
        raise InputError(
            f"{name} of {table.source} starts at {times.min():g}, which in a spreadsheet is "
            f'{first:%Y-%m-%d}. Give `date_format="excel"` for such dates, or '
            f'`date_format="{PLAIN}"` for plain numbers.'
        )


def _is_compact(written: DateTexts) -> bool:
    known = written.sample()
    months = written.called_date and known.str.fullmatch(r"(1[789]|2[01])\d\d(0[1-9]|1[0-2])").all()
    months = months or known.str.fullmatch(MONTH_AND_YEAR).all()
    # Most, not all: one mistyped date must not turn the column into plain numbers.
    return len(known) > 0 and bool(months or known.str.fullmatch(_COMPACT).mean() > 0.6)


def _numbers(written: DateTexts) -> pd.Index | None:
    first = written.texts.dropna()[:100]
    if len(first) and not first.str.fullmatch(_PLAIN_NUMBER).any():
        return None
    cells = pa.array(written.texts.str.replace(",", "."))
    for kind in (pa.int64(), pa.float64()):
        if (numbers := try_cast(cells, kind)) is not None:
            return pd.Index(numbers.to_numpy(zero_copy_only=False))
    is_number = written.texts.str.fullmatch(_PLAIN_NUMBER)
    if is_number.sum() > written.texts.count() / 2:
        wrong = written.texts.notna() & ~is_number
        raise InputError(f"The times are plain numbers, but for {written.quote(wrong)}.")
    return None


def _from_numbers(written: DateTexts, numbers: pd.Index) -> pd.Index:
    if np.isinf(numbers).any():
        raise InputError(f"{written.quote(np.isinf(numbers))} is no time.")
    epoch = written.spelling.date_format
    if epoch == PLAIN:
        return numbers
    if epoch is None:
        _check_digits(written, numbers)
    for usual, (low, high) in _USUAL_RANGES.items():
        if not written.spelling.date_format and low <= numbers.min() <= numbers.max() <= high:
            found, meaning = written.quote(numbers.notna()), EPOCHS[usual][2]
            if written.called_date or (usual != "excel" and _SAYS_UNIX.search(written.column)):
                epoch = usual
                warn(f"Dates such as {found} are taken as {meaning}.")
            elif not _COUNTS_STEPS.search(written.column):
                warn(
                    f"Times such as {found} are taken as plain numbers. "
                    f'If they are {meaning}, give `date_format="{usual}"`.'
                )
    if epoch is None:
        return numbers
    origin, length, _ = EPOCHS[epoch]
    ticks = numbers.to_numpy(float) * length
    written.require(np.abs(ticks) < 2.5e17)
    times = pd.DatetimeIndex(np.datetime64(origin, "us") + ticks.round().astype("m8[us]"))
    return times.round("s") if epoch == "excel" else times.tz_localize("UTC")


def _check_digits(written: DateTexts, numbers: pd.Index) -> None:
    """Flag numbers that all look like dates without separators, such as 31012020.

    This is an error if the column is named as a date, and otherwise a warning.
    """
    if not 1e5 <= numbers.max() < 1e8:
        return
    known = written.sample()
    fits = [
        f'`date_format="{form}"`'
        for form, digits in COMPACT_FORMATS.items()
        if known.str.len().between(digits - 1, digits).all()
        and strptime(known.str.zfill(digits), form).dt.year.between(1700, 2199).all()
    ]
    found, remedy = written.quote(numbers.notna()), " or ".join(fits)
    if fits and written.called_date:
        raise InputError(f"Dates such as {found} do not show their form. Give {remedy}.")
    if fits:
        warn(f"Times such as {found} are taken as plain numbers. For dates, give {remedy}.")

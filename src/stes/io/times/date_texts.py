"""`DateTexts`: a column that is to be read as times, and how its faults are told."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stes.io.tables.table import Spelling
from stes.runtime import InputError

RUN_TOGETHER = {"%Y%j": 7, "%d%m%Y": 8, "%m%d%Y": 8, "%y%m%d": 6, "%d%m%y": 6, "%m%d%y": 6}
"""Other dates that look like numbers, and their digits. A spreadsheet drops a leading zero."""


@dataclass(frozen=True)
class DateTexts:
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

    def sample(self) -> pd.Series:
        """About a thousand of the texts, from all over the column."""
        return self.texts[:: max(1, len(self.texts) // 1000)].dropna()

    def quote(self, wrong: pd.Series | np.ndarray) -> str:
        """The first of some texts, and where it is."""
        position = int(np.argmax(wrong))
        return f"{self.texts.iloc[position]!r} at {self.place(position)}"

    def require(self, understood: pd.Series | np.ndarray) -> None:
        """Refuse any text that is neither blank nor understood."""
        wrong = self.texts.notna().to_numpy() & ~np.asarray(understood)
        if not wrong.any():
            return
        if re.match(r"\d{4}-02-(29|30)", self.texts[wrong].iloc[0]):
            advice = 'Mend it, or name a model calendar, as in `calendar="360_day"`.'
        elif self.spelling.date_format:
            advice = f'It does not fit `date_format="{self.spelling.date_format}"`.'
        else:
            advice = 'Mend it, or give the dates\' form, as in `date_format="%d/%m/%Y"`.'
        raise InputError(f"{self.quote(wrong)} is no date. {advice}")


def strptime(texts: pd.Series, form: str) -> pd.Series:
    """The times in texts of one form, and NaT where a text has another."""
    try:
        times = pd.to_datetime(texts, format=form, errors="coerce", utc="%z" in form.lower())
    except (ValueError, re.error) as error:
        raise InputError(f"`date_format=` is not understood: {error}") from None
    return times.dt.as_unit("us")

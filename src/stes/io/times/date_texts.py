"""Hold a column of date texts with the context needed to parse it and report errors."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stes.io.tables.table import Spelling, Table
from stes.runtime import InputError

COMPACT_FORMATS = {"%Y%j": 7, "%d%m%Y": 8, "%m%d%Y": 8, "%y%m%d": 6, "%d%m%y": 6, "%m%d%y": 6}
"""This gives the digit count of date formats without separators, to restore leading zeros."""
_MOST_LISTED = 20
_STATED_FORMAT = re.compile(r"(?i)(dd([-/.:])mm|mm([-/.:])dd)[-/.:]yyyy|yyyy-?(ddd|doy)")


@dataclass(frozen=True)
class DateTexts:
    """This holds texts to parse as times, with the parsing options and their source."""

    texts: pd.Series
    spelling: Spelling
    place: Callable[[int], str]
    """This function describes where in the file the text at an index was found."""
    column: str = ""
    is_verbatim: bool = False
    """If true, the texts are the cells of one column, and were not put together."""

    @property
    def called_date(self) -> bool:
        """Return whether the column's name implies that even plain numbers are dates."""
        return bool(re.search("(?i)dat(e|um|$)|timestamp", self.column))

    def sample(self) -> pd.Series:
        """Return about a thousand non-blank texts, evenly spaced through the column."""
        return self.texts[:: max(1, len(self.texts) // 1000)].dropna()

    def quote(self, wrong: pd.Series | np.ndarray) -> str:
        """Quote the first text selected by a mask, with its location, for a message."""
        position = int(np.argmax(wrong))
        return f"{self.texts.iloc[position]!r} at {self.place(position)}"

    def require(self, understood: pd.Series | np.ndarray, fault: str = "") -> None:
        """Refuse the non-blank texts that could not be parsed, unless a few may be skipped."""
        wrong = self.texts.notna().to_numpy() & ~np.asarray(understood)
        if not wrong.any():
            return
        are_few = 2 * wrong.sum() < self.texts.count()
        if are_few and self.spelling.skip_invalid:
            return
        if re.match(r"\d{4}-02-(29|30)", self.texts[wrong].iloc[0]):
            advice = 'Correct it, or name a model calendar, as in `calendar="360_day"`.'
        elif self.spelling.date_format:
            advice = f'It does not fit `date_format="{self.spelling.date_format}"`.'
        else:
            advice = 'Correct it, or give the dates\' form, as in `date_format="%d/%m/%Y"`.'
        skipping = self._skipping(self.texts[wrong].unique().tolist()) if are_few else ""
        if self.is_verbatim and not (are_few or fault):
            option = "time=" if self.spelling.skip_invalid is None else 'columns={"start": "NAME"}'
            skipping = f" If another column holds the times, name it with `{option}`."
        raise InputError(f"{self.quote(wrong)} {fault or f'is no date. {advice}'}{skipping}")

    def _skipping(self, unread: list[str]) -> str:
        """Return a sentence on the option that leaves out every row with one of these texts."""
        if self.spelling.skip_invalid is not None:
            return " `skip_invalid=True` leaves out such rows."
        if not self.is_verbatim:  # a word in a column of months, such as Total, is named once
            words = (re.sub(r"^\d{4}-(\D+)-\d\d$", r"\1", text) for text in unread)
            unread = list(dict.fromkeys(words))
        if len(unread) > _MOST_LISTED:
            return f" There are {len(unread):,} such texts."
        blanks = [*self.spelling.na_values, *unread]
        listed = json.dumps(blanks if len(blanks) > 1 else blanks[0], ensure_ascii=False)
        return f" `na_values={listed}` leaves out such rows."


def strptime(texts: pd.Series, form: str) -> pd.Series:
    """Parse texts with one strptime format, giving NaT where a text does not match."""
    try:
        times = pd.to_datetime(texts, format=form, errors="coerce", utc="%z" in form.lower())
    except (ValueError, re.error) as error:
        raise InputError(f"`date_format=` is not understood: {error}") from None
    return times.dt.as_unit("us")


def stated_format(table: Table, name: str) -> str | None:
    """Return the format that a column's name states, as "Date (MM/DD/YYYY)" does, if it fits."""
    if not (stated := _STATED_FORMAT.search(name)):
        return None
    form = stated[0].lower()
    shape = re.sub("dd(?!d)|mm", r"\\d\\d?", re.sub("ddd|doy", r"\\d{3}", form))
    if not table.mostly(name, shape.replace("yyyy", r"\d{4}") + r"(?!\d)"):
        return None
    for letters, code in {"yyyy": "%Y", "ddd|doy": "%j", "dd": "%d", "mm": "%m", ":": "-"}.items():
        form = re.sub(letters, code, form)
    return form

"""`Table`: the cells of one file or sheet, and where each row came from."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.tables import names
from stes.io.tables.columns import NO_TIME, Column, clean, encode, tidied
from stes.runtime import Bools, InputError, Ints, listing

_LINES_NAMED = 5
_SAMPLED = 200


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """What the user has said about how the files are written. See `read_series`."""

    encoding: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    calendar: str | None = None
    na_values: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'`decimal=` must be "." or ",", not {self.decimal!r}.')


@dataclass(frozen=True, kw_only=True)
class Table:
    """Columns of text, or of typed values where the format has types. Blank cells are null."""

    source: str
    """The file, and the sheet, as messages name them."""
    title: str
    """The sheet's name, or the file's without its extensions."""
    cells: pa.Table
    spelling: Spelling
    separator: str = ""
    is_sheet: bool = False
    """Whether this is one of several sheets, some of which may hold no data."""
    has_header: bool = True
    comments: Sequence[str] = ()
    """The lines above the header."""
    units: Mapping[str, str] = field(default_factory=dict)
    crs: Any = None
    origins: Ints | None = None
    """Each row's position among the file's records, where rows have been left out."""
    number: Callable[[list[int]], list[int]] = lambda records: [record + 1 for record in records]
    """From positions among the records to the numbers that an editor shows. It may be slow."""

    def __len__(self) -> int:
        return int(self.cells.num_rows)

    @cached_property
    def columns(self) -> list[str]:
        """The columns' names."""
        return list(self.cells.column_names)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        backward = self.columns[::-1]
        return {spell(name): name for spell in (names.stem, names.key) for name in backward}

    def find(self, keys: Iterable[str]) -> str | None:
        """The column with the first of these usual names."""
        return next((self._by_key[key] for key in keys if key in self._by_key), None)

    def get(self, name: str) -> str | None:
        """The column that a user means by `name`, whatever its case and spacing."""
        return name if name in self.columns else self.find([names.key(name)])

    def named(self, option: str, name: str) -> str:
        """The column that an option names."""
        if (column := self.get(name)) is None:
            raise InputError(f"`{option}=` names {name!r}, which is no column. {self.contents()}")
        return column

    def contents(self) -> str:
        """A sentence that lists the columns."""
        return f"The columns of {self.source} are {listing(self.columns, most=30)}."

    def following(self, name: str, count: int = 1) -> list[str]:
        """The next columns to the right."""
        return self.columns[self.columns.index(name) + 1 :][:count]

    def is_text(self, name: str) -> bool:
        """Whether a column holds text, rather than values of a type."""
        return self.cells[name].type in (pa.string(), pa.large_string())

    def is_binary(self, name: str) -> bool:
        """Whether a column holds bytes, as shapes in WKB are."""
        return "binary" in str(self.cells[name].type)

    @property
    def row_noun(self) -> str:
        """What the user's editor calls a row."""
        return "line" if self.separator else "row"

    def numbers(self, rows: Ints) -> list[int]:
        """The numbers that the user's editor shows for some rows."""
        records = rows if self.origins is None else self.origins[rows]
        return self.number(records.tolist()) if len(rows) else []

    def at(self, rows: Ints | Sequence[int]) -> str:
        """Where some rows are, as in "lines 4, 9 of rain.csv"."""
        first = np.asarray(rows[:_LINES_NAMED])
        numbers = self.numbers(first)
        noun = self.row_noun + ("s" if len(rows) > 1 else "")
        more = f" and {len(rows) - len(first):,} more" if len(rows) > len(first) else ""
        return f"{noun} {', '.join(map(str, numbers))}{more} of {self.source}"

    def text(self, name: str, blanks: Iterable[str] = ()) -> pd.Series:
        """A column as clean text, NaN where empty or one of `blanks`."""
        return clean(self.cells[name], blanks)

    @cached_property
    def _samples(self) -> dict[str, list[str]]:
        return {}

    def sample(self, name: str) -> list[str]:
        """The first cells of a column that are not empty. A list is far quicker than a Series."""
        if name not in self._samples:
            column = self.cells[name]
            first = column[: _SAMPLED * 50].drop_null()
            cells = (first if len(first) else column.drop_null())[:_SAMPLED]
            self._samples[name] = list(filter(None, tidied(cells).to_pylist()))
        return self._samples[name]

    def shows(self, name: str, pattern: str) -> bool:
        """Whether any of the first cells of a column holds a pattern."""
        return any(map(re.compile(pattern, re.ASCII).search, self.sample(name)))

    def mostly(self, name: str, pattern: str) -> bool:
        """Whether most of the first cells of a column begin with a pattern."""
        if self.is_binary(name):
            return False
        cells = [cell for cell in self.sample(name) if cell not in NO_TIME]
        found = list(filter(re.compile(pattern, re.ASCII).match, cells))
        return 2 * len(found) >= len(cells) > 0

    def distinct(
        self, *columns: str, blanks: Iterable[str] = ()
    ) -> tuple[Ints, dict[str, pd.Series]]:
        """A code for each row, and the text of these columns for each code.

        Working on each spelling once is what makes long tables fast. Two codes may have one text.
        """
        codes, texts = encode(self.cells[columns[0]], blanks)
        found = {columns[0]: texts}
        for name in columns[1:]:
            more_codes, texts = encode(self.cells[name], blanks)
            codes, pairs = pd.factorize(codes.astype(np.int64) * len(texts) + more_codes)
            earlier, latest = np.divmod(pairs, len(texts))
            found = {other: pd.Series(known.array[earlier]) for other, known in found.items()}
            found[name] = pd.Series(texts.array[latest])
        return codes, found

    def spellings(self, name: str) -> pd.Index:
        """The different texts in a column."""
        return pd.Index(encode(self.cells[name])[1].dropna().unique())

    def matches(self, name: str, pattern: str) -> Bools:
        """Whether each cell of a column begins with a regular expression, in any case."""
        codes, texts = encode(self.cells[name])
        return np.asarray(texts.str.match(pattern, case=False), bool)[codes]

    def take(self, rows: Ints | Bools) -> Self:
        """Only some rows, given by position or as a mask."""
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        origins: Any = rows if self.origins is None else self.origins[rows]
        return replace(self, cells=self.cells.take(rows), origins=origins)

    def assign(self, columns: Mapping[str, Any]) -> Self:
        """With these columns added or replaced."""
        cells = dict(zip(self.columns, self.cells.columns, strict=True))
        for name, values in columns.items():
            cells[name] = (
                values if isinstance(values, Column) else pa.array(values, from_pandas=True)
            )
        return replace(self, cells=pa.table(cells))

    def drop(self, *columns: str | None) -> Self:
        """Without these columns."""
        unwanted = set(columns)
        kept = [name for name in self.columns if name not in unwanted]
        return replace(self, cells=self.cells.select(kept))

    def rename(self, mapping: Mapping[str, str]) -> Self:
        """With other names for some columns."""
        renamed = [mapping.get(name, name) for name in self.columns]
        return replace(self, cells=self.cells.rename_columns(renamed))


def as_texts(given: Any) -> tuple[str, ...]:
    """An option that takes one value or several, as texts."""
    if given is None:
        return ()
    return tuple(map(str, given if pd.api.types.is_list_like(given) else [given]))

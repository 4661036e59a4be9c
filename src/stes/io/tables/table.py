"""Define `Table`, which holds the raw cells of a file or sheet and their line numbers."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stes.io.providers.entries import Provider
from stes.io.tables import names
from stes.io.tables.columns import NO_TIME, Column, clean, encode, tidied
from stes.runtime import Bools, InputError, Ints, listing

_LINES_NAMED = 5
_SAMPLED = 200
_EXCERPTED = 2500


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """This holds the options for parsing files, such as encoding and date format.

    Each field has the meaning of the `read_series` parameter of the same name.
    """

    encoding: str | None = None
    sheet: str | None = None
    header: int | str | Sequence[str] | None = None
    decimal: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    calendar: str | None = None
    na_values: tuple[str, ...] = ()
    skip_invalid: bool | None = None
    """This is as in `read_events`, and None for a reader that lacks the option."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f'`decimal=` must be "." or ",", not {self.decimal!r}.')

    def chosen_sheets(self, path: Path, available: list[str]) -> list[str]:
        """Return those of a file's sheets or layers that are to be read."""
        wanted = self.sheet and names.key(self.sheet)
        if chosen := [name for name in available if wanted in (None, names.key(name))]:
            return chosen
        raise InputError(f"`sheet=` names {self.sheet!r}, but {path} has {listing(available, 20)}.")


@dataclass(frozen=True, kw_only=True)
class Table:
    """A table holds the unparsed columns of one file or sheet, with null for blank cells."""

    source: str
    """Messages use this text to name the file and, if there is one, the sheet."""
    title: str
    """The title is the sheet's name, or the file's name without its extensions."""
    cells: pa.Table
    spelling: Spelling
    separator: str = ""
    is_sheet: bool = False
    """This is true for one of several sheets or layers, some of which may hold no data."""
    has_header: bool = True
    above: Sequence[Sequence[str]] = ()
    """These are the records above the header, where some providers put metadata."""
    header_line: int | None = None
    provider: Provider = field(default_factory=Provider)
    site_columns: Sequence[str] = ()
    """The file itself says that these columns describe the sites."""
    units: Mapping[str, str] = field(default_factory=dict)
    headings: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """This gives both parts of each column's name that two rows of the header make up."""
    crs: Any = None
    origins: Ints | None = None
    """This gives each row's index among the file's records, or None if none was dropped."""
    number: Callable[[list[int]], list[int]] = lambda records: [record + 1 for record in records]
    """This function maps record indices to line numbers in the file. It may be slow."""

    def __len__(self) -> int:
        return int(self.cells.num_rows)

    @cached_property
    def columns(self) -> list[str]:
        """Return the column names in order."""
        return list(self.cells.column_names)

    @property
    def comments(self) -> list[str]:
        """Return each record above the header as one text."""
        return [" ".join(record) for record in self.above]

    @cached_property
    def _keys(self) -> list[str]:
        return list(map(names.key, self.columns))

    @cached_property
    def _by_key(self) -> dict[str, str]:
        backward = self.columns[::-1]
        return {spell(name): name for spell in (names.stem, names.key) for name in backward}

    def find(self, keys: Iterable[str]) -> str | None:
        """Return the column that matches the earliest of these normalized names, or None."""
        return next((self._by_key[key] for key in keys if key in self._by_key), None)

    def matching(self, pattern: str) -> list[str]:
        """Return the columns whose normalized names match a regular expression in full."""
        matches = map(re.compile(pattern).fullmatch, self._keys)
        return list(compress(self.columns, matches))

    def get(self, name: str) -> str | None:
        """Return the column called `name`, ignoring case and punctuation, or None."""
        return name if name in self.columns else self.find([names.key(name)])

    def named(self, option: str, name: str) -> str:
        """Return the column that a user's option names, or raise an error if there is none."""
        if (column := self.get(name)) is None:
            raise InputError(f"`{option}=` names {name!r}, which is no column. {self.contents()}")
        return column

    def several(self, option: str, given: str) -> list[str]:
        """Return the column that an option names, or the columns in its comma-separated list."""
        parts = [given] if self.get(given) else given.split(",")
        return [self.named(option, name.strip()) for name in parts]

    def known(self, role: str, taken: Collection[str] = ()) -> str | None:
        """Return the column, or the list of columns, that the provider's entry gives a role."""
        for option in self.provider.roles.get(role, ()):
            columns = [self.get(name) for name in option.split(",") if name]
            if all(column and column not in taken for column in columns):
                return option
        return None

    def no_header(self) -> InputError:
        """Build the error for a table that has no header, and whose provider is unknown."""
        first = listing([cells[0].as_py() or "" for cells in self.cells.columns], 12)
        return InputError(
            f"{self.source} has no header: its first row is {first}. Name its {len(self.columns)} "
            'columns in order, as in `header="site,date,flow"`.'
        )

    def contents(self) -> str:
        """Return a sentence that lists the table's columns, for use in error messages."""
        listed = f"The columns of {self.source} are {listing(self.columns, most=30)}."
        unnamed = sum(name.startswith("column ") for name in self.columns)
        if self.has_header and 2 * unnamed >= len(self.columns):
            return f"{listed} If the header is further down, give its line with `header=`."
        return listed

    def following(self, name: str, count: int = 1) -> list[str]:
        """Return the names of the `count` columns to the right of a column."""
        return self.columns[self.columns.index(name) + 1 :][:count]

    def is_text(self, name: str) -> bool:
        """Return whether a column is stored as text rather than as typed values."""
        return self.cells[name].type in (pa.string(), pa.large_string())

    def is_binary(self, name: str) -> bool:
        """Return whether a column holds bytes, such as WKB geometries."""
        return "binary" in str(self.cells[name].type)

    @property
    def row_noun(self) -> str:
        """Return "line" for a text file and "row" for other formats, for use in messages."""
        return "line" if self.separator else "row"

    def numbers(self, rows: Ints) -> list[int]:
        """Return the line or row numbers that these rows have in the original file."""
        records = rows if self.origins is None else self.origins[rows]
        return self.number(records.tolist()) if len(rows) else []

    def at(self, rows: Ints | Sequence[int]) -> str:
        """Describe where rows are in the file, as in "lines 4, 9 of rain.csv"."""
        first = np.asarray(rows[:_LINES_NAMED])
        numbers = self.numbers(first)
        noun = self.row_noun + ("s" if len(rows) > 1 else "")
        more = f" and {len(rows) - len(first):,} more" if len(rows) > len(first) else ""
        return f"{noun} {', '.join(map(str, numbers))}{more} of {self.source}"

    def text(self, name: str, blanks: Iterable[str] = ()) -> pd.Series:
        """Return a column as trimmed text, with NaN for empty cells and `blanks`."""
        return clean(self.cells[name], blanks)

    @cached_property
    def _samples(self) -> dict[str, list[str]]:
        return {}

    def sample(self, name: str) -> list[str]:
        """Return a cached list of a column's first non-empty cells, for inferring its type."""
        if name not in self._samples:
            column = pa.nulls(0) if self.is_binary(name) else self.cells[name]
            first = column[: _SAMPLED * 50].drop_null()
            cells = (first if len(first) else column.drop_null())[:_SAMPLED]
            self._samples[name] = list(filter(None, tidied(cells).to_pylist()))
        return self._samples[name]

    def excerpt(self) -> Self:
        """Return the first and last rows, which are enough to judge what the columns hold."""
        if len(self) <= 2 * _EXCERPTED:
            return self
        ends = self.cells[:_EXCERPTED], self.cells[-_EXCERPTED:]
        return replace(self, cells=pa.concat_tables(ends))

    def shows(self, name: str, pattern: str) -> bool:
        """Return whether any of a column's first cells contains a regular expression."""
        return any(map(re.compile(pattern, re.ASCII).search, self.sample(name)))

    def holds(self, name: str, pattern: str) -> bool:
        """Return whether a pattern is in any of a column's first thousands of cells, untrimmed."""
        cells = self.cells[name].drop_null()[: 2 * _EXCERPTED].cast(pa.string())
        return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())

    def mostly(self, name: str, pattern: str) -> bool:
        """Return whether at least half of a column's first cells start with a pattern."""
        if (name, pattern) not in self._verdicts:
            cells = [cell for cell in self.sample(name) if cell not in NO_TIME]
            match, half = re.compile(pattern, re.ASCII).match, len(cells) // 2 + 1
            found = sum(map(bool, map(match, cells[:half])))
            if 0 < found < half:  # else the first half has settled it
                found += sum(map(bool, map(match, cells[half:])))
            self._verdicts[name, pattern] = 2 * found >= len(cells) > 0
        return self._verdicts[name, pattern]

    @cached_property
    def _verdicts(self) -> dict[tuple[str, str], bool]:
        return {}

    @cached_property
    def _encodings(self) -> dict[tuple[str, ...], tuple[Ints, pd.Series]]:
        return {}

    def _encoded(self, name: str, blanks: tuple[str, ...]) -> tuple[Ints, pd.Series]:
        """Dictionary-encode a column once, for both planning and reading."""
        if (key := (name, *blanks)) not in self._encodings:
            self._encodings[key] = encode(self.cells[name], blanks)
        return self._encodings[key]

    def distinct(
        self, *columns: str, blanks: Iterable[str] = ()
    ) -> tuple[Ints, dict[str, pd.Series]]:
        """Dictionary-encode columns jointly, returning row codes and each code's texts.

        Parsing each distinct text only once makes long tables fast. Two codes may have equal texts.
        """
        codes, texts = self._encoded(columns[0], tuple(blanks))
        found = {columns[0]: texts}
        for name in columns[1:]:
            more_codes, texts = self._encoded(name, tuple(blanks))
            codes, pairs = pd.factorize(codes.astype(np.int64) * len(texts) + more_codes)
            earlier, latest = np.divmod(pairs, len(texts))
            found = {other: pd.Series(known.array[earlier]) for other, known in found.items()}
            found[name] = pd.Series(texts.array[latest])
        return codes, found

    def count(self, *columns: str) -> int:
        """Return the number of distinct rows that some columns have."""
        return len(self.distinct(*columns)[1][columns[0]])

    def is_numeric(self, name: str) -> bool:
        """Return whether any of a column's first cells is a number or a bound, such as <1."""
        return self.shows(name, r"^[-+−<>=( ]*[.,]?\d[\d.,' ]*([eE][-+]?\d+)?\W?( \S+)?$")

    def unique_texts(self, name: str) -> pd.Index:
        """Return the distinct non-blank texts in a column."""
        return pd.Index(encode(self.cells[name])[1].dropna().unique())

    def matches(self, name: str, pattern: str) -> Bools:
        """Return whether each cell starts with a regular expression, ignoring case."""
        codes, texts = encode(self.cells[name])
        return np.asarray(texts.str.match(pattern, case=False), bool)[codes]

    def take(self, rows: Ints | Bools) -> Self:
        """Return a table of the rows selected by integer positions or a boolean mask."""
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        origins: Any = rows if self.origins is None else self.origins[rows]
        return replace(self, cells=self.cells.take(rows), origins=origins)

    def repeated(self, times: int) -> Self:
        """Return the rows several times over, to stand beside as many stacked columns."""
        return self.take(np.tile(np.arange(len(self)), times))

    def assign(self, columns: Mapping[str, Any]) -> Self:
        """Return a table with the given columns added or replaced."""
        cells = dict(zip(self.columns, self.cells.columns, strict=True))
        for name, values in columns.items():
            cells[name] = (
                values if isinstance(values, Column) else pa.array(values, from_pandas=True)
            )
        return replace(self, cells=pa.table(cells))

    def drop(self, *columns: str | None) -> Self:
        """Return a table without the named columns."""
        unwanted = set(columns)
        kept = [name for name in self.columns if name not in unwanted]
        return replace(self, cells=self.cells.select(kept))

    def rename(self, mapping: Mapping[str, str]) -> Self:
        """Return a table with its columns renamed according to `mapping`."""
        renamed = [mapping.get(name, name) for name in self.columns]
        return replace(self, cells=self.cells.rename_columns(renamed))


def as_texts(given: Any) -> tuple[str, ...]:
    """Convert an option that is None, one value or several values to a tuple of strings."""
    if given is None:
        return ()
    return tuple(map(str, given if pd.api.types.is_list_like(given) else [given]))

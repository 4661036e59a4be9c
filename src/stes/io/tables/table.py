"""`Table`: the cells of one file or sheet, and where each row came from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stes.io.tables import names
from stes.model.arrays import Bools, Ints
from stes.model.errors import InputError, listing

Cells: TypeAlias = pa.Array | pa.ChunkedArray

_PADDING = " \t\r\n\x00\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
_FIXED_SPACES = "[\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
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

    def text(self, name: str) -> pd.Series:
        """A column as clean text, NaN where blank."""
        return clean(self.cells[name])

    @cached_property
    def _samples(self) -> dict[str, pd.Series]:
        return {}

    def sample(self, name: str) -> pd.Series:
        """The first cells of a column that are not blank."""
        if name not in self._samples:
            column = self.cells[name]
            first = column[: _SAMPLED * 50].drop_null()
            cells = (first if len(first) else column.drop_null())[:_SAMPLED]
            self._samples[name] = clean(cells).dropna()
        return self._samples[name]

    def distinct(self, *columns: str) -> tuple[Ints, pd.DataFrame]:
        """A code for each row, and the text of these columns for each code.

        Working on each spelling once is what makes long tables fast. Two codes may have one text.
        """
        codes, texts = encode(self.cells[columns[0]])
        found = texts.to_frame(columns[0])
        for name in columns[1:]:
            more_codes, texts = encode(self.cells[name])
            codes, pairs = pd.factorize(codes.astype(np.int64) * len(texts) + more_codes)
            found = found.iloc[pairs // len(texts)].reset_index(drop=True)
            found[name] = texts.array[pairs % len(texts)]
        return codes, found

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
                values if isinstance(values, Cells) else pa.array(values, from_pandas=True)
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


def clean(cells: Cells) -> pd.Series:
    """Cells as text, without padding and with accents composed. Blanks are NaN."""
    texts = pc.utf8_trim(cells.cast(pa.large_string()), _PADDING)
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    series = pd.Series(texts, dtype="str")
    if pc.all(pc.string_is_ascii(texts)).as_py() is False:
        series = series.str.normalize("NFC").str.replace(_FIXED_SPACES, " ", regex=True)
    return series


def may_hold(cells: Cells, character: str) -> bool:
    """False if no cell of text has this character. It is far faster than a search cell by cell."""
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    return any(character.encode() in bytes(chunk.buffers()[2] or b"") for chunk in chunks)


def encode(cells: Cells) -> tuple[Ints, pd.Series]:
    """A code for each cell, and the clean text of each code."""
    if pa.types.is_dictionary(cells.type) or pa.types.is_null(cells.type):
        cells = cells.cast(pa.string())
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.indices.to_numpy(), clean(encoded.dictionary)


def extract(texts: pd.Series, pattern: str) -> pd.DataFrame:
    """The named groups of a pattern: "" where one is unused, NaN where a text does not match."""
    found = pc.extract_regex(pa.array(texts, pa.large_string()), pattern)
    groups = zip(found.type, found.flatten(), strict=True)
    return pd.DataFrame({group.name: pd.Series(part, dtype="str") for group, part in groups})


def as_texts(given: Any) -> tuple[str, ...]:
    """An option that takes one value or several, as texts."""
    if given is None:
        return ()
    return tuple(map(str, given if pd.api.types.is_list_like(given) else [given]))

"""Clean, search and cast one Arrow column of table cells."""

from collections.abc import Iterable
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stes.runtime import Ints

Column: TypeAlias = pa.Array | pa.ChunkedArray

BLANKS = ("NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "null", "NULL", "#N/A", "-", "--", ".")
"""These texts are the conventional missing-value codes in a numeric column."""
NO_TIME = frozenset([*BLANKS, "NaT", "None"])

_PADDING = " \t\r\n\x00\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
_FIXED_SPACES = "[\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
_NO_TEXT = pa.scalar(None, pa.large_string())


def clean(cells: Column, blanks: Iterable[str] = ()) -> pd.Series:
    """Return cells as trimmed, Unicode-normalized text, with NaN for empty cells and `blanks`."""
    texts = tidied(cells)
    is_blank = pc.is_in(texts, pa.array(["", *blanks], pa.large_string()))
    return pd.Series(pc.if_else(is_blank, _NO_TEXT, texts), dtype="str")


def tidied(cells: Column) -> Column:
    """Trim and Unicode-normalize cells, returning them as Arrow text."""
    texts = pc.utf8_trim(cells.cast(pa.large_string()), _PADDING)
    if pc.all(pc.string_is_ascii(texts)).as_py() is not False:
        return texts
    composed = pd.Series(texts, dtype="str").str.normalize("NFC")
    return pc.replace_substring_regex(pa.array(composed, pa.large_string()), _FIXED_SPACES, " ")


def may_hold(cells: Column, characters: str) -> bool:
    """Quickly scan a text column's raw buffer for characters. False means none occurs."""
    for chunk in cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]:
        content = bytes(chunk.buffers()[2] or b"")
        for character in characters:
            if character.encode() in content:
                return True
    return False


def encode(cells: Column, blanks: Iterable[str] = ()) -> tuple[Ints, pd.Series]:
    """Dictionary-encode cells, returning each cell's code and each code's cleaned text."""
    if pa.types.is_dictionary(cells.type) or pa.types.is_null(cells.type):
        cells = cells.cast(pa.string())
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    return encoded.indices.to_numpy(), clean(encoded.dictionary, blanks)


def extract(texts: pd.Series, pattern: str) -> pd.DataFrame:
    """Extract a regular expression's named groups: "" if unused, NaN if there is no match."""
    found = pc.extract_regex(pa.array(texts, pa.large_string()), pattern)
    groups = zip(found.type, found.flatten(), strict=True)
    return pd.DataFrame({group.name: pd.Series(part, dtype="str") for group, part in groups})


def try_cast(cells: Column, kind: pa.DataType) -> Column | None:
    """Cast cells to another Arrow type, or return None if any cell cannot be cast."""
    try:
        for first in (10, 1000):  # a cast is slow to fail on many cells
            cells[:first].cast(kind)
        return cells.cast(kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None

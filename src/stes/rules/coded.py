"""Interval patterns as integer-coded arrays, and their conversion to tuples and text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stes.model import ragged
from stes.runtime import Array, Bools, Floats, InputError, Ints

TYPE, BEGIN, END = range(3)
"""The columns of `Patterns.parts`, in which each row is one event or item of a pattern."""
ITEM = -1
"""The value of begin and end that marks a part of a pattern as an untimed item."""

EVENT_COLUMNS = ("events", "antecedent", "consequent")
"""The columns of pattern and rule tables that hold tuples of events."""
ITEM_COLUMNS = ("items", "antecedent_items", "consequent_items")
"""The columns of pattern and rule tables that hold tuples of items."""


@dataclass(frozen=True)
class Patterns:
    """Many interval patterns in one ragged array. Each has its sorted items, then its events."""

    parts: Ints
    """A row of (type, begin, end) for each event and item of each pattern."""
    bounds: Ints
    """Pattern i is `parts[bounds[i]:bounds[i + 1]]`."""
    names: Array
    """The name of each type code."""

    @classmethod
    def of_blocks(cls, blocks: Sequence[Ints], names: Array) -> Self:
        """Join arrays that each hold patterns of one size, as pattern by part by column."""
        sizes = np.repeat([block.shape[1] for block in blocks], [len(block) for block in blocks])
        parts = np.concatenate([block.reshape(-1, 3) for block in blocks])
        return cls(parts, ragged.bounds(sizes), names)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def sizes(self) -> Ints:
        """The number of events and items in each pattern."""
        return np.diff(self.bounds)

    def take(self, rows: Ints) -> Self:
        """Select the patterns at the positions `rows`, in that order."""
        places, bounds = ragged.take(self.bounds, rows)
        return replace(self, parts=self.parts.take(places, axis=0), bounds=bounds)

    def where(self, kept: Bools) -> Self:
        """Keep only the marked parts of each pattern, without renumbering its time line."""
        parts = self.parts.compress(kept, axis=0)
        return replace(self, parts=parts, bounds=ragged.bounds(kept)[self.bounds])

    def events(self) -> Array:
        """Return each pattern's events, as a tuple of (type, begin, end)."""
        timed = self.where(self.parts[:, BEGIN] != ITEM)
        codes, distinct = timed._distinct_parts()
        return ragged.tuples(np.fromiter(distinct, object)[codes], timed.bounds)

    def items(self) -> Array:
        """Return each pattern's items, as a tuple of names."""
        plain = self.where(self.parts[:, BEGIN] == ITEM)
        return ragged.tuples(self.names[plain.parts[:, TYPE]], plain.bounds)

    def text(self) -> pa.Array:
        """Write each pattern as text, such as `rain[0,2] flood[1,3] season=winter`."""
        codes, distinct = self._distinct_parts()
        plain = self.parts[:, BEGIN] == ITEM
        if plain.any():
            owners = np.repeat(np.arange(len(self)), self.sizes)
            codes = codes[np.argsort(2 * owners + plain, kind="stable")]
        words = pa.array([part_text(*part) for part in distinct], pa.large_string()).take(codes)
        lists = pa.LargeListArray.from_arrays(self.bounds, words)
        return pc.binary_join(lists, pa.scalar(" ", pa.large_string()))

    def _distinct_parts(self) -> tuple[Ints, list[tuple[str, int, int]]]:
        types, begins, ends = self.parts.T.astype(np.int64)
        codes, keys = pd.factorize(types << 32 | (begins - ITEM) << 16 | (ends - ITEM))
        columns = self.names[keys >> 32], (keys >> 16 & 0xFFFF) + ITEM, (keys & 0xFFFF) + ITEM
        return codes, list(zip(*(column.tolist() for column in columns), strict=True))


def part_text(name: str, begin: int = ITEM, end: int = ITEM) -> str:
    """Write one event or item of a pattern as text.

    >>> part_text("rain", 0, 2), part_text("season=winter")
    ('rain[0,2]', 'season=winter')
    """
    return name if begin == ITEM else f"{name}[{begin},{end}]"


def parts_of(row: Mapping[Any, Any]) -> list[Any]:
    """List the events and items in one row of a table of patterns or rules."""
    cells = [row[name] for name in EVENT_COLUMNS + ITEM_COLUMNS if name in row]
    if not all(isinstance(cell, tuple | list) for cell in cells):
        raise InputError(
            "These patterns are text, as a saved table has them. Use the result of mine_patterns "
            "or mine_rules itself, which to_pickle and pandas.read_pickle keep as it is."
        )
    return [part for cell in cells for part in cell]


def counts(occurrences: Floats) -> Array:
    """Convert occurrence counts to integers, unless one is too large to be exact as a float."""
    return occurrences if occurrences.max(initial=0) >= 2**53 else occurrences.astype(np.int64)

"""Patterns as integer-coded arrays, and their way to and from the tuples and text of results."""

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
"""The columns of a pattern's parts."""
ITEM = -1
"""The begin and end of a part that is a plain item."""

EVENT_COLUMNS = ("events", "antecedent", "consequent")
ITEM_COLUMNS = ("items", "antecedent_items", "consequent_items")
"""The columns of results that hold tuples."""


@dataclass(frozen=True)
class Patterns:
    """Patterns laid end to end. Each has its items in order, and then its events in order."""

    parts: Ints
    bounds: Ints
    """Pattern i is `parts[bounds[i]:bounds[i + 1]]`."""
    names: Array
    """The name of each type."""

    @classmethod
    def of_blocks(cls, blocks: Sequence[Ints], names: Array) -> Self:
        """From arrays that each hold patterns of one size."""
        sizes = np.repeat([block.shape[1] for block in blocks], [len(block) for block in blocks])
        parts = np.concatenate([block.reshape(-1, 3) for block in blocks])
        return cls(parts, ragged.bounds(sizes), names)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def sizes(self) -> Ints:
        """The number of events and items in each."""
        return np.diff(self.bounds)

    def take(self, rows: Ints) -> Self:
        """These patterns, in this order."""
        places, bounds = ragged.take(self.bounds, rows)
        return replace(self, parts=self.parts.take(places, axis=0), bounds=bounds)

    def where(self, kept: Bools) -> Self:
        """Every pattern with only some of its parts, which keep their numbers."""
        parts = self.parts.compress(kept, axis=0)
        return replace(self, parts=parts, bounds=ragged.bounds(kept)[self.bounds])

    def events(self) -> Array:
        """Each pattern's tuple of (type, begin, end)."""
        timed = self.where(self.parts[:, BEGIN] != ITEM)
        codes, distinct = timed._distinct_parts()
        return ragged.tuples(np.fromiter(distinct, object)[codes], timed.bounds)

    def items(self) -> Array:
        """Each pattern's tuple of items."""
        plain = self.where(self.parts[:, BEGIN] == ITEM)
        return ragged.tuples(self.names[plain.parts[:, TYPE]], plain.bounds)

    def text(self) -> pa.Array:
        """Each pattern as it is written: its events, and then its items."""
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
    """An event or an item as it is written.

    >>> part_text("rain", 0, 2), part_text("season=winter")
    ('rain[0,2]', 'season=winter')
    """
    return name if begin == ITEM else f"{name}[{begin},{end}]"


def parts_of(row: Mapping[Any, Any]) -> list[Any]:
    """The events and items in one row of a result."""
    cells = [row[name] for name in EVENT_COLUMNS + ITEM_COLUMNS if name in row]
    if not all(isinstance(cell, tuple | list) for cell in cells):
        raise InputError(
            "These patterns are text, as a saved table has them. Use the result of mine_patterns "
            "or mine_rules itself, which to_pickle and pandas.read_pickle keep as it is."
        )
    return [part for cell in cells for part in cell]


def counts(occurrences: Floats) -> Array:
    """Counts as integers, unless one is too large for a float to hold exactly."""
    return occurrences if occurrences.max(initial=0) >= 2**53 else occurrences.astype(np.int64)

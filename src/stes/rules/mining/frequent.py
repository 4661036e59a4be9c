"""The set of frequent patterns, in a fixed order, with the subpatterns of each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stes.rules.cases.arrays import Cases
from stes.rules.coded import BEGIN, END, ITEM, Patterns
from stes.rules.mining.sweep_kernels import FOUND
from stes.runtime import Array, Floats, Ints


@dataclass(frozen=True)
class Frequent:
    """All frequent patterns by rising size, starting with the empty pattern, with their counts."""

    patterns: Patterns
    cases: Ints
    """The number of cases in which each pattern occurs."""
    occurrences: Floats
    """The number of occurrences of each pattern, in all cases."""

    @cached_property
    def firsts(self) -> Ints:
        """The offsets by size: patterns of size s lie from `firsts[s]` up to `firsts[s + 1]`."""
        return np.searchsorted(self.patterns.sizes, np.arange(self.patterns.sizes[-1] + 2))

    def block(self, size: int) -> Ints:
        """Return the patterns of one size, as an array of pattern by part by (type, begin, end)."""
        first, stop = self.firsts[size : size + 2]
        bounds = self.patterns.bounds
        return self.patterns.parts[bounds[first] : bounds[stop]].reshape(stop - first, size, 3)

    @cached_property
    def without(self) -> Ints:
        """For each part of each pattern, the position of the subpattern that lacks that part."""
        smaller = [np.zeros(np.count_nonzero(self.patterns.sizes == 1), np.int64)]
        for size in range(2, len(self.firsts) - 1):
            block, known = self.block(size), _keys(self.block(size - 1))
            keys = pa.chunked_array([_keys(_removed(block, part)) for part in range(size)])
            rows = pc.index_in(keys, known).to_numpy().reshape(size, -1)
            smaller.append(self.firsts[size - 1] + rows.T.ravel())
        return np.concatenate(smaller)

    def rows(self, closed: bool) -> Ints:
        """Return the positions of the non-empty patterns, or with `closed` of the closed ones.

        A pattern is closed if no larger frequent pattern occurs in just the same cases.
        """
        kept = self.patterns.sizes > 0
        if closed:
            same = self.cases[self.without] == np.repeat(self.cases, self.patterns.sizes)
            kept[self.without[same]] = False
        return np.flatnonzero(kept)


def collect(found: Array, cases: Cases, total: int) -> Frequent:
    """Decode the search's `FOUND` records into patterns, in an order that no scheduling changes."""
    found = np.concatenate([np.zeros(1, FOUND), found])
    found[0]["cases"] = found[0]["occurrences"] = total
    by_size = np.argsort(found["size"], kind="stable")
    groups = np.split(by_size, np.cumsum(np.bincount(found["size"]))[:-1])
    row_of = np.zeros(len(found), np.int64)
    blocks = [np.empty((1, 0, 3), np.int32)]
    for ids in groups[1:]:
        steps = found[ids]
        parents = row_of[steps["parent"]]
        order = np.lexsort([steps["relation"], steps["segment"], steps["type"], parents])
        ids[:] = ids[order]
        row_of[ids] = np.arange(len(ids))
        blocks.append(_extended(blocks[-1][parents[order]], steps[order], cases.items))
    order = np.concatenate(groups)
    patterns = Patterns.of_blocks(blocks, cases.names)
    return Frequent(patterns, found["cases"][order], found["occurrences"][order])


def _extended(parents: Ints, steps: Array, items: int) -> Ints:
    """Add one event or item to each of some patterns of one size, and renumber their time lines."""
    relation = steps["relation"]
    new_begin, new_end, instant = relation & 0b10 == 0, relation & 0b101 == 0, relation & 1 == 1
    first_open = parents[:, -1, BEGIN] if parents.size else np.where(steps["type"] < items, ITEM, 0)
    begin, end = first_open + steps["segment"], first_open + (relation >> 3)
    times = parents[:, :, BEGIN:]
    moves = [
        (times >= at[:, None, None]) & new[:, None, None]
        for at, new in ((begin, new_begin), (end, new_end))
    ]
    times += np.add(*moves, dtype=np.int32)
    added = np.column_stack([steps["type"], begin, np.where(instant, begin, end + new_begin)])
    return np.concatenate([parents, added[:, None]], axis=1, dtype=np.int32)


def _removed(block: Ints, part: int) -> Ints:
    """Remove one part from each of some patterns of one size, and renumber their time lines."""
    rest = np.delete(block, part, axis=1)
    times = rest[:, :, BEGIN:]
    begin, end = block[:, part, BEGIN, None, None], block[:, part, END, None, None]
    for time, is_own in ((end, end != begin), (begin, begin != ITEM)):
        vacated = is_own & (times != time).all(axis=(1, 2), keepdims=True)
        times -= vacated & (times > time)
    return rest


def _keys(block: Ints) -> pa.Array:
    content = pa.py_buffer(np.ascontiguousarray(block))
    return pa.Array.from_buffers(pa.binary(block[0].nbytes), len(block), [None, content])

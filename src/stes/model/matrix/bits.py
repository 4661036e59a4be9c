"""This module packs rows of booleans into 64-bit words: step t is bit t % 64 of word t // 64.

The bits past the last time step are always 0.
"""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from stes.model import ragged
from stes.runtime import Array, Bools, Floats, Ints, Words, parallel_map, slices

_CACHED_BYTES = 2**20
"""Rows are processed in blocks of this size, which stay in the processor's cache."""
_TASK_BYTES = 2**23


def pack(cells: Bools) -> Words:
    """Pack a boolean (site, time) array into 64-bit words, with one row for each site."""
    words = _empty(cells)
    _by_rows(_pack_rows, cells, words)
    return words


def unpack(words: Words, steps: int) -> Bools:
    """Unpack rows of 64-bit words into a boolean (site, time) array with `steps` columns."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=steps, bitorder="little").view(np.bool_)


def count(words: Words) -> Ints:
    """Return the number of set bits in each packed row."""
    return np.asarray(np.bitwise_count(words).sum(axis=1, dtype=np.int64))


def between(words: Words, start: int, stop: int) -> Words:
    """Slice packed rows to the time steps `start:stop`. Steps outside the rows are filled with 0.

    >>> between(np.array([[0b1101]], np.uint64), -1, 3).tolist() == [[0b1010]]
    True
    """
    steps = max(0, stop - start)
    first, skip = divmod(start, 64)
    source = np.zeros((len(words), -(-steps // 64) + 1), np.uint64)
    held = words[:, max(0, first) : max(0, first + source.shape[1])]
    source[:, max(0, -first) :][:, : held.shape[1]] = held
    moved: Array = source[:, :-1] >> skip
    if skip:
        moved |= source[:, 1:] << 64 - skip
    if steps % 64:
        moved[:, -1] &= 2 ** (steps % 64) - 1
    return moved


def pack_levels(cells: Array) -> tuple[Words, Words, Floats | None]:
    """Pack a numeric (site, time) array in which 0 means no event and NaN means missing.

    Return the event bits, the missing bits, and the events' values (their levels) in row order. The
    levels are None if all are 1.
    """
    events, missing = _empty(cells), _empty(cells)
    if all(_by_rows(_pack_numbers, cells, events, missing)):
        return events, missing, None
    offsets = ragged.bounds(count(events))
    levels = np.empty(offsets[-1])
    _by_rows(_gather_levels, cells, events, offsets, levels)
    return events, missing, levels


def _empty(cells: Array) -> Words:
    return np.empty((len(cells), -(-cells.shape[1] // 64)), np.uint64)


def _by_rows(function: Callable[..., Any], cells: Array, *shared: Array) -> list[Any]:
    """Call `function(rows, cells, *shared)` on blocks of rows, in parallel for a large array."""
    parts = slices(len(cells), max(1, _CACHED_BYTES // max(1, cells[:1].nbytes)))
    if cells.nbytes <= _TASK_BYTES:
        return _each(parts, function, cells, *shared)
    tasks = [parts[some] for some in slices(len(parts), _TASK_BYTES // _CACHED_BYTES)]
    return list(
        chain.from_iterable(parallel_map(_each, tasks, function, cells, *shared, label="Packing"))
    )


def _each(parts: list[slice], function: Callable[..., Any], *shared: Array) -> list[Any]:
    return [function(rows, *shared) for rows in parts]


def _pack_rows(rows: slice, cells: Bools, words: Words) -> None:
    some = cells[rows]
    by_site = some.strides[0] >= some.strides[1]
    octets = np.packbits(some, axis=1, bitorder="little") if by_site else _pack_column_major(some)
    words[rows, -1:] = 0
    words[rows].view(np.uint8)[:, : octets.shape[1]] = octets


def _pack_column_major(cells: Bools) -> Array:
    """Do what `np.packbits` does along rows, but quickly for a column-major array."""
    octets = np.zeros((len(cells), -(-cells.shape[1] // 8)), np.uint8, order="F")
    for bit in range(8):
        every_eighth = cells[:, bit::8].astype(bool, copy=False)
        octets[:, : every_eighth.shape[1]] |= every_eighth * np.uint8(1 << bit)
    return octets


def _pack_numbers(rows: slice, cells: Array, events: Words, missing: Words) -> bool:
    # Imported here, so that packing booleans does not wait for Numba.
    from stes.model.matrix.bits_kernels import pack_numbers

    kind = np.float32 if np.can_cast(cells.dtype, np.float32) else np.float64
    return pack_numbers(np.ascontiguousarray(cells[rows], kind), events[rows], missing[rows])


def _gather_levels(rows: slice, cells: Array, events: Words, offsets: Ints, levels: Floats) -> None:
    places = np.flatnonzero(unpack(events[rows], cells.shape[1]))
    levels[offsets[rows.start] : offsets[rows.stop]] = cells[rows].take(places)

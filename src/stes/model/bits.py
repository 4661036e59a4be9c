"""Rows of booleans packed into 64-bit words: step t is bit t % 64 of word t // 64.

The bits past the last step are always 0.
"""

import numpy as np

from stes.model.arrays import Array, Bools, Floats, Ints, Words


def pack(cells: Bools) -> Words:
    """Pack a (site, time) array."""
    sites, steps = cells.shape
    packed = np.zeros((sites, -(-steps // 64) * 8), np.uint8)
    packed[:, : -(-steps // 8)] = np.packbits(cells, axis=1, bitorder="little")
    return packed.view(np.uint64)


def unpack(words: Words, steps: int) -> Bools:
    """The (site, time) array that `pack` was given."""
    octets = np.ascontiguousarray(words).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=steps, bitorder="little").view(np.bool_)


def count(words: Words) -> Ints:
    """The set bits in each row."""
    return np.asarray(np.bitwise_count(words).sum(axis=1, dtype=np.int64))


def pack_levels(cells: Array) -> tuple[Words, Words, Floats]:
    """The events, missing cells and levels of an array with 0 for no event and NaN for missing."""
    missing = np.isnan(cells)
    events = (cells != 0) & ~missing
    return pack(events), pack(missing), cells[events].astype(np.float64)

"""This kernel packs a numeric sites × times array into bits in a single pass."""

import numpy as np

from stes.runtime import Array, Words, kernel


@kernel
def pack_numbers(cells: Array, events: Words, missing: Words) -> bool:
    """Fill the bit arrays `events` and `missing` from the 2-D numeric array `cells`.

    A cell is missing if it is NaN, and an event if it is any other nonzero number. Return whether
    the input was binary, that is, whether every event cell equals 1.
    """
    binary = True
    for row in range(len(cells)):
        for word in range(events.shape[1]):
            nonzero = unknown = one = np.uint64(0)
            for bit in range(min(64, cells.shape[1] - word * 64)):
                cell, shift = cells[row, np.uint64(word * 64 + bit)], np.uint64(bit)
                nonzero |= np.uint64(cell != 0) << shift
                unknown |= np.uint64(cell != cell) << shift
                one |= np.uint64(cell == 1) << shift
            events[row, word], missing[row, word] = nonzero & ~unknown, unknown
            binary &= nonzero & ~unknown == one
    return binary

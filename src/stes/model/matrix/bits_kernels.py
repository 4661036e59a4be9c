"""Packing numbers in one pass over them."""

import numpy as np

from stes.runtime import Array, Words, kernel


@kernel
def pack_numbers(cells: Array, events: Words, missing: Words) -> bool:
    """Set the bits of cells that are NaN, and of other cells but 0. Say whether those are all 1."""
    plain = True
    for row in range(len(cells)):
        for word in range(events.shape[1]):
            nonzero = unknown = one = np.uint64(0)
            for bit in range(min(64, cells.shape[1] - word * 64)):
                cell, place = cells[row, np.uint64(word * 64 + bit)], np.uint64(bit)
                nonzero |= np.uint64(cell != 0) << place
                unknown |= np.uint64(cell != cell) << place
                one |= np.uint64(cell == 1) << place
            events[row, word], missing[row, word] = nonzero & ~unknown, unknown
            plain &= nonzero & ~unknown == one
    return plain

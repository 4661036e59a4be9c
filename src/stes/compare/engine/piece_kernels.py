"""Kernels that build a record by concatenating ranges of the steps of packed rows."""

import numpy as np

from stes.runtime import Floats, Ints, Words, count_bits, inlined, kernel, unsigned


@kernel
def move_bits(rows: Words, pieces: Ints, moved: Words) -> None:
    """Concatenate each row's ranges of steps into its row of `moved`, which must start as zeros."""
    words = rows.shape[1]
    for row in range(len(rows)):
        at = 0
        for piece in range(pieces.shape[1]):
            start, stop = pieces[row, piece, 0], pieces[row, piece, 1]
            while start < stop:
                size = min(stop - start, 64 - (at & 63))
                word, skip = start >> 6, unsigned(start & 63)
                upper = rows[row, unsigned(min(word + 1, words - 1))] << unsigned(1)
                bits = rows[row, unsigned(word)] >> skip | upper << (unsigned(63) - skip)
                bits &= ~unsigned(0) >> unsigned(64 - size)
                moved[row, unsigned(at >> 6)] |= bits << unsigned(at & 63)
                start, at = start + size, at + size


@kernel
def move_levels(events: Words, levels: Floats, starts: Ints, pieces: Ints, moved: Floats) -> None:
    """Copy the levels of the events in each row's ranges of steps to `moved`, row after row."""
    earlier = np.zeros(events.shape[1] + 1, np.int64)
    at = 0
    for row in range(len(events)):
        for word in range(events.shape[1]):
            earlier[word + 1] = earlier[word] + count_bits(events[row, word])
        for piece in range(pieces.shape[1]):
            first = _events_before(events, row, earlier, pieces[row, piece, 0])
            last = _events_before(events, row, earlier, pieces[row, piece, 1])
            for event in range(starts[row] + first, starts[row] + last):
                moved[unsigned(at)] = levels[unsigned(event)]
                at += 1


@inlined
def _events_before(events: Words, row: int, earlier: Ints, step: int) -> int:
    whole = int(earlier[step >> 6])
    if not step & 63:
        return whole
    return whole + count_bits(events[row, step >> 6] << unsigned(64 - (step & 63)))

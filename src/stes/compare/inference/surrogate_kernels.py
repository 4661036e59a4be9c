"""Kernels that build surrogate records by rearranging blocks of steps within packed rows.

A row's *order* says which block of the record each block of its surrogate is taken from, and is -1
for a block that stays. Its *turn* then moves all steps of the ordered blocks that many places
earlier, round a circle. Steps outside those blocks stay.
"""

import numpy as np

from stes.runtime import Floats, Ints, Words, count_bits, inlined, kernel, unsigned


@kernel
def plan(starts: Ints, length: int, steps: int, orders: Ints, turns: Ints) -> Ints:
    """List, for each row, the ranges of steps that are concatenated to form its surrogate."""
    rows, blocks = orders.shape
    pieces = np.zeros((rows, 3 * blocks + 1, 2), np.int64)
    for row in range(rows):
        made = done = 0
        for block in range(blocks):
            if orders[row, block] < 0:
                continue
            following = (block + 1) % blocks
            while orders[row, following] < 0:
                following = (following + 1) % blocks
            source, turn = starts[orders[row, block]], turns[row]
            next_source = starts[orders[row, following]]
            made = _note(pieces, row, made, done, starts[block])
            made = _note(pieces, row, made, source + turn, source + length)
            made = _note(pieces, row, made, next_source, next_source + turn)
            done = starts[block] + length
        _note(pieces, row, made, done, steps)
    return pieces


@inlined
def _note(pieces: Ints, row: int, made: int, start: int, stop: int) -> int:
    if start == stop:
        return made
    pieces[row, made, 0], pieces[row, made, 1] = start, stop
    return made + 1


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

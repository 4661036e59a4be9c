"""This module works on runs of consecutive set bits in packed rows, 64 time steps at once.

`stes.model.matrix.bits` describes the layout of the rows.
"""

import numpy as np

from stes.model.matrix import bits
from stes.runtime import Bools, Ints, Words


def ones(steps: int) -> Words:
    """Return one packed row with `steps` bits set, for use as a mask of the valid time steps."""
    return bits.pack(np.ones((1, steps), bool))


def span(start: int, stop: int, steps: int) -> Words:
    """Return one packed row of `steps` bits, in which the bits `start:stop` are set."""
    return bits.pack(((np.arange(steps) >= start) & (np.arange(steps) < stop))[None])


def shift(words: Words, by: int) -> Words:
    """Move each bit `by` steps later, or earlier if negative. Bits may move into the padding."""
    return bits.between(words, -by, 64 * words.shape[1] - by)


def smear(words: Words, by: int) -> Words:
    """Dilate packed rows: also set the `by` steps after each set bit, or before it if negative."""
    direction, reach = (1 if by > 0 else -1), 0
    while reach < min(abs(by), 64 * words.shape[1]):
        stride = min(reach + 1, abs(by) - reach)
        words = words | shift(words, direction * stride)
        reach += stride
    return words


def long_runs(words: Words, length: int) -> Words:
    """Keep only the runs of at least `length` consecutive set bits (a morphological opening)."""
    firsts, reach = words, 1
    while reach < length:
        stride = min(reach, length - reach)
        firsts = firsts & shift(firsts, -stride)
        reach += stride
    return smear(firsts, length - 1)


def flood(seeds: Words, through: Words, by: int) -> Words:
    """Flood-fill from the bits `seeds` along adjacent `through` bits, for at least `by` steps.

    The fill goes forward in time, or backward if `by` is negative.
    """
    stride = 1 if by > 0 else -1
    while abs(stride) <= abs(by):
        seeds = seeds | (through & shift(seeds, stride))
        through = through & shift(through, stride)
        stride *= 2
    return seeds


def interval_events(
    met: Words, missing: Words, steps: int, min_duration: int, join_gap: int
) -> tuple[Words, Words]:
    """Apply a minimum duration and gap joining to the cells `met`; return event and missing bits.

    A run shorter than `min_duration` is no event, unless adjoining missing steps could have made
    it long enough: then it is missing. Afterwards, events at most `join_gap` observed steps apart
    are joined.
    """
    events = long_runs(met, min_duration)
    if min_duration > 1:
        missing = missing | (long_runs(met | missing, min_duration) & ~events)
    if join_gap:
        quiet = ones(steps) & ~events & ~missing
        brief = quiet & ~long_runs(quiet, join_gap + 1)
        events = flood(events, brief, join_gap) & flood(events, brief, -join_gap)
    return events, missing


def locate(words: Words) -> tuple[Ints, Ints]:
    """Return the row and the time step of every set bit, row by row in time order."""
    rows, columns = np.nonzero(words)
    found = np.flatnonzero(bits.unpack(words[rows, columns][:, None], 64))
    word = found >> 6
    return rows[word], columns[word] * 64 + (found & 63)


def starts(words: Words) -> Words:
    """Keep only the first bit of each run of consecutive set bits."""
    return words & ~shift(words, 1)


def extents(words: Words) -> tuple[Ints, Ints, Ints]:
    """Return the row, the first step and the exclusive last step of each run of set bits."""
    rows, firsts = locate(starts(words))
    return rows, firsts, locate(words & ~shift(words, -1))[1] + 1


def is_set(words: Words, rows: Ints, steps: Ints) -> Bools:
    """Return whether the bit is set in each of the cells `(rows[i], steps[i])`."""
    return np.asarray(words[rows, steps >> 6] >> (steps & 63).astype(np.uint64) & 1, dtype=bool)


def among(marked: Words, cells: Words) -> Bools:
    """Return, for each set bit of `cells` in row-major order, whether it is set in `marked` too."""
    used = cells != 0
    chosen = np.flatnonzero(bits.unpack(cells[used][:, None], 64))
    return bits.unpack(marked[used][:, None], 64).ravel()[chosen]

"""The count that every measure rests on: the bits that rows of two matrices have in common."""

import numpy as np

from stes.compare.engine import overlap_kernels, panel_kernels
from stes.compare.engine.panel_kernels import AHEAD, BATCH, COUNTER
from stes.compare.engine.transpose_kernels import WIDTH, transpose
from stes.runtime import LANES, Array, Ints, Words, slices

_FEW = 100
"""With no more rows or columns than this, a panel does not repay its making."""
_PANEL_WORDS = 240
"""The longest panel, of 960 kB, about a core's second-level cache."""
_TEAM_DENSITY, _TEAM_STEPS = 0.22, 4096
"""Rows go in teams from this share of set bits, in panels long enough to fill their patterns."""


def row_counts(rows: Words, words: slice = slice(None)) -> Ints:
    """The set bits in each row."""
    first, last, _ = words.indices(rows.shape[1])
    counts = np.empty(len(rows), np.int32)
    overlap_kernels.count_rows(rows, first, last, counts)
    return counts


class Counts:
    """A table of counts of steps, for some rows and columns. It begins as zeros."""

    def __init__(self, rows: Words, columns: Words) -> None:
        size, narrow = len(rows) * len(columns), rows.shape[1] * 64 < 2**16
        self.flat: Array = np.zeros(size + 64, np.uint16 if narrow else np.int32)
        """The table's memory, with slack for a vector that overhangs its end."""
        self.table = self.flat[:size].reshape(len(rows), len(columns))

    def add_overlaps(self, rows: Words, columns: Words) -> None:
        """For each row and each column, add the steps at which both are set."""
        if min(self.table.shape) <= _FEW:
            overlap_kernels.count_pairs(rows, columns, self.table)
        elif words := rows.shape[1]:
            panels = -(-words // _PANEL_WORDS)
            for part in slices(words, -(-words // panels)):
                _count_by_panels(rows, columns, part, self.flat)


def overlaps(rows: Words, columns: Words) -> Array:
    """For each row and each column, both packed, the steps at which both are set.

    >>> overlaps(np.array([[0b0111], [0b1000]], np.uint64), np.array([[0b1110]], np.uint64))
    array([[2],
           [1]], dtype=uint16)
    """
    counts = Counts(rows, columns)
    counts.add_overlaps(rows, columns)
    return counts.table


def _count_by_panels(rows: Words, columns: Words, words: slice, counts: Ints) -> None:
    first, last = words.start, words.stop
    steps = blank = (last - first) * 64
    set_bits = row_counts(rows, words)
    total, planes = int(set_bits.sum()), int(set_bits.max()).bit_length()
    if not total:
        return
    dense = total >= _TEAM_DENSITY * steps * len(rows) and steps >= _TEAM_STEPS
    # The largest team that has 64 steps for each of its patterns.
    team = (steps // 64).bit_length() - 1 if dense else 1
    lists = -(-len(rows) // team) * (2**team - 1)
    picks = np.empty((total // BATCH + lists + 2) * BATCH + AHEAD, np.uint16)
    starts = np.zeros(lists + 1, np.int64)
    if dense:
        panel_kernels.pick_in_teams(rows, first, last, team, blank, picks, starts)
    else:
        panel_kernels.pick_alone(rows.view(np.uint8), first, last, blank, picks, starts)

    panel = _aligned((steps + 1) * LANES)
    panel[blank * LANES :] = 0
    counters = _aligned((team + 1) * COUNTER)
    counters[:] = 0
    quads, shape = picks.view(np.uint64), (len(rows), len(columns))
    for left in range(0, len(columns), WIDTH):
        transpose(columns[left : left + WIDTH], first, last, panel)
        panel_kernels.count_panel(panel, quads, starts, team, planes, counters, shape, left, counts)


def _aligned(words: int) -> Array:
    """Memory in which no vector straddles two cache lines."""
    memory = np.empty(words + LANES, np.uint64)
    skip = -memory.ctypes.data // 8 % LANES
    return memory[skip : skip + words]

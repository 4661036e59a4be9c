"""Overlap counts: for each pair of packed rows, the number of steps at which both bits are set.

Every similarity measure is built on these. `panel_kernels` defines panels and teams.
"""

import numpy as np

from stes.compare.engine import overlap_kernels, panel_kernels
from stes.compare.engine.panel_kernels import AHEAD, BATCH, COUNTER
from stes.compare.engine.transpose_kernels import WIDTH, transpose
from stes.runtime import LANES, Array, Ints, Words, slices

_FEW = 100
"""With at most this many rows or columns, counting pair by pair is faster than using panels."""
_PANEL_WORDS = 240
"""The most words of each row in one panel, whose 960 kB then about fill a core's L2 cache."""
_TEAM_DENSITY, _TEAM_STEPS = 0.22, 4096
"""The least share of set bits, and the least panel length, at which rows are counted in teams."""


def row_counts(rows: Words, words: slice = slice(None)) -> Ints:
    """Count the set bits in each packed row, optionally within a range of its words."""
    first, last, _ = words.indices(rows.shape[1])
    counts = np.empty(len(rows), np.int32)
    overlap_kernels.count_rows(rows, first, last, counts)
    return counts


class Counts:
    """An accumulator of step counts for each pair of a row and a column, initially zero."""

    def __init__(self, rows: Words, columns: Words) -> None:
        size, narrow = len(rows) * len(columns), rows.shape[1] * 64 < 2**16
        self.flat: Array = np.zeros(size + 64, np.uint16 if narrow else np.int32)
        """The table's memory, with slack for a vector that overhangs its end."""
        self.table = self.flat[:size].reshape(len(rows), len(columns))

    def add_overlaps(self, rows: Words, columns: Words) -> None:
        """Add, for each row and column, the number of steps at which both have a set bit."""
        if min(self.table.shape) <= _FEW:
            overlap_kernels.count_pairs(rows, columns, self.table)
        elif words := rows.shape[1]:
            panels = -(-words // _PANEL_WORDS)
            for part in slices(words, -(-words // panels)):
                _count_by_panels(rows, columns, part, self.flat)


def overlaps(rows: Words, columns: Words) -> Array:
    """Count, for each packed row and packed column, the steps at which both have a set bit.

    Examples
    --------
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
    """Allocate an array of words, aligned so that no SIMD vector straddles two cache lines."""
    memory = np.empty(words + LANES, np.uint64)
    skip = -memory.ctypes.data // 8 % LANES
    return memory[skip : skip + words]

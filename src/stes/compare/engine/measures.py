"""The measures of similarity: a score summed over shared events, divided by the union."""

from dataclasses import dataclass

import numpy as np

from stes.compare.engine import level_kernels, overlap_kernels, tolerance_kernels
from stes.compare.engine.cells import Cells, Levels
from stes.compare.engine.overlaps import Counts, overlaps, row_counts
from stes.runtime import Array, Floats, Ints, Words, slices

_FORMULAS = {
    "ratio": level_kernels.RATIO,
    "ratio-reciprocal": level_kernels.RATIO_RECIPROCAL,
    "ordinal": level_kernels.ORDINAL,
    "nominal": level_kernels.NOMINAL,
}
MEASURES = ("binary", *_FORMULAS)

_INDEXED_EVENTS = 40_000
"""About how many events are indexed by step at a time, so that the index stays in cache."""


@dataclass(frozen=True)
class Sums:
    """The numerator and the union of every pair in a tile."""

    score: Array
    surplus: Array
    """What the two sites' events together overstate the union by."""
    row_events: Ints
    column_events: Ints

    def union(self) -> Ints:
        """The steps, observed at both sites, with an event at either."""
        union: Ints = self.column_events - self.surplus
        union += self.row_events[:, None]
        return union

    def union_at(self, rows: Ints, columns: Ints) -> Ints:
        """The union of only these pairs."""
        events = self.row_events[rows] + self.column_events[columns]
        return np.asarray(events - self.surplus[rows, columns])

    def rows(self, some: slice) -> "Sums":
        """The sums of only these rows."""
        return Sums(self.score[some], self.surplus[some], self.row_events[some], self.column_events)

    def write(self, min_union: int, out: Floats, top: int = 0, left: int = 0) -> None:
        """Write the similarities into a larger array."""
        parts = self.score, self.surplus, self.row_events, self.column_events
        overlap_kernels.divide(*parts, min_union, out, top, left)

    def similarity(self, min_union: int) -> Floats:
        """The similarities: NaN where the union is too small."""
        out = np.empty(self.score.shape)
        self.write(min_union, out)
        return out


@dataclass(frozen=True)
class Measure:
    """How one variable's events are scored."""

    name: str
    tolerance: int = 0
    span: float = 1.0
    """For ordinal levels, the largest possible difference."""

    def sums(self, rows: Cells, columns: Cells) -> Sums:
        """Compare every row with every column, step for step."""
        if self.tolerance:
            shared = _paired(rows, columns, min(self.tolerance, rows.steps))
        else:
            shared = overlaps(rows.events, columns.events)
        score: Array = shared
        if rows.levels and columns.levels:
            score = self._scores(rows.events, rows.levels, columns.events, columns.levels)
        surplus = shared
        if rows.missing is not None or columns.missing is not None:
            surplus = _unanswered(rows, columns)
            surplus += shared
        return Sums(score, surplus, row_counts(rows.events), row_counts(columns.events))

    def cost(self, steps: int, density: float) -> float:
        """Roughly the nanoseconds that a pair of sites takes."""
        pairing = self.tolerance and steps * density * (self.tolerance + 1) / 16
        scoring = 0 if self.name == "binary" else steps * density**2
        return 2 + steps / 4000 + pairing + scoring

    def _scores(self, rows: Words, ours: Levels, columns: Words, theirs: Levels) -> Floats:
        sums = np.zeros((len(rows), len(columns)))
        our_cursors, their_cursors = ours.starts.copy(), theirs.starts.copy()
        words, events = rows.shape[1], int(row_counts(columns).sum())
        for part in slices(words, max(1, words * _INDEXED_EVENTS // max(1, events))):
            size = int(row_counts(columns, part).sum())
            starts = np.zeros((part.stop - part.start) * 64 + 2, np.int64)
            index = starts, np.empty(size, np.uint16), np.empty(size)
            level_kernels.index_by_step(
                columns[:, part].copy(), their_cursors, theirs.values, *index
            )
            formula = _FORMULAS[self.name], self.span
            level_kernels.add_scores(
                rows[:, part].copy(), our_cursors, ours.values, *index, *formula, sums
            )
        return sums / self.span if self.name == "ordinal" else sums


def _unanswered(rows: Cells, columns: Cells) -> Array:
    """The events of either site at steps that the other did not observe."""
    counts = Counts(rows.events, columns.events)
    if columns.missing is not None:
        counts.add_overlaps(rows.events, columns.missing)
    if rows.missing is not None:
        counts.add_overlaps(rows.missing, columns.events)
    return counts.table


def _paired(rows: Cells, columns: Cells, tolerance: int) -> Array:
    """The most pairs of events, at most `tolerance` steps apart, among steps observed at both."""
    counts = Counts(rows.events, columns.events)
    missing = rows.gaps()
    for part in slices(len(columns), 64):
        some = columns.sites(part)
        theirs = tolerance_kernels.by_step(some.events), tolerance_kernels.by_step(some.gaps())
        tolerance_kernels.pair_up(
            rows.events, missing, *theirs, tolerance, counts.flat, part.start, len(columns)
        )
    return counts.table

"""The bare arrays of an event matrix, which can be sliced cheaply by site and by time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stes.compare.engine.overlaps import row_counts
from stes.compare.engine.piece_kernels import move_bits, move_levels
from stes.model.matrix import EventMatrix, bits
from stes.runtime import Bools, Floats, Ints, Words


@dataclass(frozen=True)
class Levels:
    """The levels (magnitudes) of all events. Site i's begin at `starts[i]`, in time order."""

    values: Floats
    starts: Ints


@dataclass(frozen=True)
class Cells:
    """An event matrix without labels: bit-packed events and missing steps, and optional levels."""

    events: Words
    missing: Words | None
    levels: Levels | None
    steps: int

    @classmethod
    def of(cls, matrix: EventMatrix, levels: Floats | None = None) -> Self:
        """Take the packed arrays of an event matrix, and attach `levels` to its events."""
        missing = matrix.missing_bits
        return cls(
            _for_kernels(matrix.event_bits),
            None if missing is None else _for_kernels(missing),
            None if levels is None else Levels(levels, matrix.offsets[:-1]),
            matrix.shape[1],
        )

    def __len__(self) -> int:
        return len(self.events)

    def gaps(self) -> Words:
        """Return the packed mask of missing steps, which is all zeros if none is missing."""
        return np.zeros_like(self.events) if self.missing is None else self.missing

    def ever_observed(self) -> Bools:
        """Return a mask of the sites that have at least one observed step."""
        if self.missing is None:
            return np.ones(len(self), bool)
        return bits.count(self.missing) < self.steps

    def sites(self, rows: slice | Ints) -> "Cells":
        """Select some sites by position."""
        missing = None if self.missing is None else self.missing[rows]
        levels = self.levels and Levels(self.levels.values, self.levels.starts[rows])
        return Cells(self.events[rows], missing, levels, self.steps)

    def between(self, start: int, stop: int) -> "Cells":
        """Select the steps from `start` up to `stop`. Steps outside the record have no events."""
        if (start, stop) == (0, self.steps):
            return self
        missing = None if self.missing is None else bits.between(self.missing, start, stop)
        levels = self.levels
        if levels:
            earlier = bits.count(bits.between(self.events, 0, min(start, self.steps)))
            levels = Levels(levels.values, levels.starts + earlier)
        return Cells(bits.between(self.events, start, stop), missing, levels, max(0, stop - start))

    def joined(self, pieces: Ints, steps: int) -> "Cells":
        """Build a record of `steps` steps by concatenating ranges of each site's own steps.

        `pieces[site]` lists that site's ranges, each as a start and a stop.
        """

        def moved(rows: Words) -> Words:
            out = np.zeros((len(rows), -(-steps // 64)), np.uint64)
            move_bits(rows, pieces, out)
            return out

        events, levels = moved(self.events), self.levels
        if levels:
            counts = row_counts(events).astype(np.int64)
            values = np.empty(counts.sum())
            move_levels(self.events, levels.values, levels.starts, pieces, values)
            levels = Levels(values, counts.cumsum() - counts)
        return Cells(events, None if self.missing is None else moved(self.missing), levels, steps)


def _for_kernels(words: Words) -> Words:
    """Return the words as a C-contiguous, writable array, as the compiled kernels require."""
    return np.require(words, np.uint64, ["C_CONTIGUOUS", "WRITEABLE"])

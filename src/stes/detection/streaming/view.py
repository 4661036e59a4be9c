"""Snapshots of a stream's recent steps, from which its events, alerts and similarities are read.

A *tick* is the unit in which a `Clock` expresses times as numbers.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from stes.detection.cells import Cells, chained
from stes.detection.series.cadence import Cadence
from stes.model.matrix import EventMatrix, bits, runs
from stes.model.time import TimeGrid
from stes.runtime import Array, Bools, Floats, Ints, Words


@dataclass(frozen=True)
class Stretch:
    """A sequence of a stream's time steps on which the rule has been evaluated.

    A gap with no data is shortened to `min_duration` steps, which changes no event.
    """

    cells: Cells
    numbers: Ints
    """The number of each step on the stream's time grid."""

    def __len__(self) -> int:
        return len(self.numbers)

    def since(self, first: int) -> "Stretch":
        """Return the part of the stretch from position `first` onwards."""
        return Stretch(self.cells.since(first), self.numbers[first:])

    def followed_by(self, later: "Stretch") -> "Stretch":
        """Return this stretch with a later one appended, which may have additional sites."""
        cells = chained([self.cells.with_sites(len(later.cells.met)), later.cells])
        return Stretch(cells, np.concatenate([self.numbers, later.numbers]))


@dataclass(frozen=True)
class View:
    """A snapshot of a stream's recent steps, with the events they would have if it ended now."""

    stretch: Stretch
    cadence: Cadence
    events: EventMatrix
    """The events in the snapshot, with sites and steps numbered from 0."""
    first_open: Ints
    """The first step, at each site, whose observations could still be changed by later rows."""
    complete: int
    """The number of leading steps that later rows can change at no site, known or new."""
    lengths: tuple[int, int]
    """The options `min_duration` and `join_gap`, as numbers of steps."""

    @property
    def reach(self) -> int:
        """The number of steps on each side of a cell that can affect its event or its end."""
        return sum(self.lengths)

    def ended(self) -> "View":
        """Return the view of a stream to which no more data will come."""
        steps = len(self.stretch)
        return replace(self, first_open=np.full_like(self.first_open, steps), complete=steps)

    def events_if(self, *, outstanding_met: bool) -> Words:
        """Return the event cells if all outstanding data should meet the rule, or be missing.

        Those are the most and the fewest that there can be.
        """
        cells = self.stretch.cells
        steps = cells.steps + self.lengths[0] * outstanding_met
        outstanding = bits.pack(np.arange(steps) >= self.first_open[:, None])
        met, missing = (
            np.pad(words, ((0, 0), (0, outstanding.shape[1] - words.shape[1]))) & ~outstanding
            for words in (cells.met, cells.missing)
        )
        if outstanding_met:
            met |= outstanding
        else:
            missing |= outstanding
        return runs.interval_events(met, missing, steps, *self.lengths)[0]

    def steps_until(self, tick: float) -> int:
        """Count the steps that start no later than a time, in ticks."""
        ticks = step_ticks(self.cadence.time_grid, self.stretch.numbers)
        return int(np.searchsorted(ticks, tick, "right"))

    def steps(self, first: int, stop: int) -> "Steps":
        """Unpack the outcome of the rule on a range of steps."""
        cells = self.stretch.cells
        met, missing = (
            bits.unpack(bits.between(words, first, stop), stop - first).T
            for words in (cells.met, cells.missing)
        )
        return Steps(self.cadence.time_grid, self.stretch.numbers[first:stop], met, ~missing)

    def starts(self, ticks: pd.Series) -> pd.Series:
        """Convert the starts of steps from ticks to times. A missing one stays missing."""
        time_grid, known = self.cadence.time_grid, ticks.dropna()
        numbers = time_grid.nearest(time_grid.clock.times(known.to_numpy(np.float64)))
        return pd.Series(time_grid.starts(numbers), known.index).reindex(ticks.index)


@dataclass(frozen=True)
class Steps:
    """Some time steps of a stream, with masks that are step by site."""

    time_grid: TimeGrid
    numbers: Ints
    met: Bools
    observed: Bools

    @cached_property
    def ticks(self) -> Floats:
        """The start of each step, in ticks."""
        return step_ticks(self.time_grid, self.numbers)


def step_ticks(time_grid: TimeGrid, numbers: Ints) -> Floats:
    """Return the start, in ticks, of the steps with these numbers."""
    return time_grid.clock.ticks(time_grid.starts(numbers))


def per_site(rows: Array, blank: Array, sites: int) -> Array:
    """Extend an array that has a row for each site to `sites` rows, filled with `blank`."""
    if len(rows) == sites:
        return rows
    return np.concatenate([rows, np.broadcast_to(blank, (sites - len(rows), *rows.shape[1:]))])

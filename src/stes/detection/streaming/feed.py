"""Incremental event detection, which gives on chunks the same cells as `detect` on the whole.

A *row* holds the observations of one time. Rows are buffered until the *watermark*, the time before
which no more data is accepted, has passed their step. The step is then *closed*: the rule is
evaluated on it for the last time, and its rows are discarded.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stes.detection.cells import Cells
from stes.detection.pipeline import run_lengths
from stes.detection.series.aggregation import aggregate
from stes.detection.series.cadence import Cadence
from stes.detection.series.resampling import how_for
from stes.detection.series.source import Source
from stes.detection.streaming.frozen import Settings, Thresholds, evaluated
from stes.detection.streaming.intake import Column, Intake
from stes.detection.streaming.view import Stretch, View
from stes.detection.streaming.watermark import Watermark
from stes.model.matrix import EventMatrix, runs
from stes.model.space import PLACE_COLUMNS
from stes.model.time import Clock, infer_time_grid
from stes.runtime import Bools, Ints

LEARNING_TIMES = 64
"""The number of initial times from which a stream's time step is fixed.

Until that many have arrived, the step is inferred anew for each result.
"""


@dataclass
class Feed:
    """A stream's detection state: its buffered rows, and the closed steps that it still needs."""

    settings: Settings
    thresholds: Thresholds
    intake: Intake
    cadence: Cadence | None = None
    closed: Stretch | None = None

    @classmethod
    def begin(cls, settings: Settings, thresholds: Thresholds, source: Source) -> "Feed":
        """Create an empty feed with the variables, sites and kind of time of the first chunk."""
        clock = Clock.of(source.times)
        columns = {name: Column(labels) for name, labels in settings.columns(source.names).items()}
        places = source.site_table.filter(PLACE_COLUMNS)
        watermark = Watermark.of(settings.max_delay, clock)
        return cls(settings, thresholds, Intake(clock, watermark, columns, places))

    def close(self) -> None:
        """Evaluate the rule on the steps that the watermark has passed, and discard their rows."""
        intake = self.intake
        ticks = sorted(tick for tick in intake.rows if tick < intake.watermark.horizon)
        if self.cadence is None and len(ticks) >= LEARNING_TIMES:
            self.cadence = self._infer(ticks[:LEARNING_TIMES])
        if self.cadence is None or not ticks:
            return
        numbers = self.cadence.numbers(self._times(ticks))
        ticks = ticks[: np.searchsorted(numbers, self._first_open(self.cadence))]
        self.closed, _ = self._extended(self.cadence, ticks, final=True)
        for tick in ticks:
            del intake.rows[tick]

    def knows_step(self) -> bool:
        """Return whether the time step is given, or can be inferred from the times so far."""
        if not self.intake.watermark.is_credible:
            return False
        if self.cadence is not None or self.settings.step is not None:
            return True
        ticks = self._trusted()
        return len(ticks) > 2 and infer_time_grid(self._times(ticks)) is not None

    def knows_onsets(self) -> bool:
        """Return whether the step is known, or two times suffice as one step makes an event."""
        is_simple = (self.settings.min_duration, self.settings.join_gap) == ("1", "0")
        has_two = self.intake.watermark.is_credible and len(self._trusted()) == 2
        return (is_simple and has_two) or self.knows_step()

    def view(self, *, waiting: bool = True) -> View:
        """Return a snapshot of the closed steps and, if `waiting`, of the buffered rows too."""
        cadence = self.cadence or self._infer(self._trusted())
        ticks = sorted(self.intake.rows) if waiting else []
        stretch, may_change = self._extended(cadence, ticks, final=False)
        assert stretch is not None
        cells = stretch.cells.with_sites(len(self.intake.site_table))
        lengths = self._lengths(cadence)
        event_bits, missing = runs.interval_events(cells.met, cells.missing, cells.steps, *lengths)
        leveller = self.settings.leveller
        events = EventMatrix(
            event_bits=event_bits,
            missing_bits=missing,
            levels=leveller.of_events(cells, event_bits).astype(np.float64),
            site_table=pd.DataFrame(index=pd.RangeIndex(len(missing), name="site")),
            edges=pd.RangeIndex(cells.steps + 1, name="time"),
            name=self.settings.name,
        )
        labels = next(iter(self.intake.columns.values())).labels
        events = leveller.scaled(events, labels)
        first_open = cells.steps - np.maximum.accumulate(may_change, axis=1).sum(axis=1)
        complete = int(np.searchsorted(stretch.numbers, self._first_open(cadence)))
        return View(replace(stretch, cells=cells), cadence, events, first_open, complete, lengths)

    def _extended(
        self, cadence: Cadence, ticks: list[float], *, final: bool
    ) -> tuple[Stretch | None, Bools]:
        """Evaluate the buffered rows at `ticks`, and return them appended to the closed steps.

        Also return a mask of the new cells that later data could change. Rejected data is counted
        only if `final`, so that snapshots do not count it again.
        """
        intake, settings = self.intake, self.settings
        aggregates = cadence.min_coverage is not None
        if ticks and not aggregates:
            fits = cadence.time_grid.marks(self._times(ticks))
            intake.leave_out("between steps", final * int(np.sum(~fits)))
            ticks = np.compress(fits, ticks).tolist()
        if not ticks:
            return self.closed, np.zeros((len(intake.site_table), 0), bool)

        present, firsts = np.unique(cadence.numbers(self._times(ticks)), return_index=True)
        min_duration, join_gap = self._lengths(cadence)
        numbers = self._with_absences(present, min_duration)
        needed = cadence.needed(present, len(intake.site_table))
        block = intake.block(ticks)
        for name, column in intake.columns.items():
            if aggregates or len(present) < len(ticks):
                how = how_for(settings.how, name, column.labels) if aggregates else "first"
                least = np.ones_like(present) if needed is None else needed
                block[name], incomplete = aggregate(block[name], firsts, least, how)
                intake.leave_out("incomplete", final * incomplete)
            block[name] = block[name].spaced(np.searchsorted(numbers, present), len(numbers))

        labels = {name: column.labels for name, column in intake.columns.items()}
        time = cadence.time_grid.starts(numbers)
        outcome = evaluated(settings, self.thresholds, block, labels, intake.site_table.index, time)
        values = settings.leveller.values(next(iter(block.values())))
        stretch = Stretch(Cells.of(outcome, values, join_gap), numbers)
        blank = np.any([np.isnan(readings.value) for readings in block.values()], axis=0)
        may_change = (numbers >= self._first_open(cadence)) & (blank | aggregates)
        if intake.watermark.suspects:
            may_change |= numbers > cadence.numbers(self._times([intake.watermark.latest]))
        return stretch if self.closed is None else self.closed.followed_by(stretch), may_change

    def _with_absences(self, present: Ints, longest: int) -> Ints:
        """Return the step numbers `present`, with up to `longest` empty steps before each."""
        previous = present[0] - 1 if self.closed is None else self.closed.numbers[-1]
        counts = np.minimum(np.diff(present, prepend=previous), longest + 1)
        ends = np.cumsum(counts)
        return np.asarray(np.repeat(present + 1 - ends, counts) + np.arange(ends[-1]))

    def _infer(self, ticks: list[float]) -> Cadence:
        block, settings = self.intake.block(ticks), self.settings
        observed = ~np.all([np.isnan(readings.value) for readings in block.values()], axis=0)
        options = settings.step, settings.day_start, settings.min_coverage
        return Cadence.of(self._times(ticks), observed, *options)

    def _first_open(self, cadence: Cadence) -> int:
        return int(cadence.numbers(self._times([self.intake.watermark.horizon]))[0])

    def _lengths(self, cadence: Cadence) -> tuple[int, int]:
        return run_lengths(cadence.time_grid, self.settings.min_duration, self.settings.join_gap)

    def _trusted(self) -> list[float]:
        return sorted(self.intake.rows.keys() - {*self.intake.watermark.suspects})[:LEARNING_TIMES]

    def _times(self, ticks: Any) -> pd.Index:
        return self.intake.clock.times(np.array(ticks, np.float64))

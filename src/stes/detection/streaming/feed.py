"""Detection on a stream: chunks in, and out of them the same cells that `detect` would find."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from stes.detection.cells import Cells, chained
from stes.detection.pipeline import run_lengths
from stes.detection.series.cadence import Cadence
from stes.detection.series.gathering import gather
from stes.detection.series.source import Source
from stes.detection.series.stepping import how_for
from stes.detection.streaming.frozen import Settings, Thresholds, judged
from stes.detection.streaming.intake import Column, Intake
from stes.detection.streaming.watermark import Watermark
from stes.model.matrix import EventMatrix, runs
from stes.model.space import PLACE_COLUMNS
from stes.model.time import DAY, Clock, infer_time_grid
from stes.runtime import Bools, Ints

LEARNING_TIMES = 64
"""The step is fixed from this many first times. Until then it is inferred afresh, as in a batch."""


@dataclass(frozen=True)
class Stretch:
    """Judged steps. An absence is cut to `min_duration` steps, since more would change nothing."""

    cells: Cells
    numbers: Ints
    """Each step's number on the time grid."""

    def __len__(self) -> int:
        return len(self.numbers)

    def since(self, first: int) -> "Stretch":
        """Only the steps from this one on."""
        return Stretch(self.cells.since(first), self.numbers[first:])

    def followed_by(self, later: "Stretch") -> "Stretch":
        """With later steps, which may have more sites."""
        cells = chained([self.cells.with_sites(len(later.cells.met)), later.cells])
        return Stretch(cells, np.concatenate([self.numbers, later.numbers]))


@dataclass(frozen=True)
class View:
    """The latest steps as they stand, if the record ended now."""

    stretch: Stretch
    cadence: Cadence
    events: EventMatrix
    """With sites and steps numbered from 0."""
    first_open: Ints
    """For each site, the first step that later rows could still change the data of."""
    lengths: tuple[int, int]
    """`min_duration` and `join_gap` in steps."""

    @property
    def reach(self) -> int:
        """How many steps to either side bear on a cell, and one more to tell if its run goes on."""
        return sum(self.lengths)


@dataclass
class Feed:
    """The rows that wait, and behind them the closed steps that are still needed."""

    settings: Settings
    thresholds: Thresholds
    intake: Intake
    cadence: Cadence | None = None
    closed: Stretch | None = None

    @classmethod
    def begin(cls, settings: Settings, thresholds: Thresholds, source: Source) -> "Feed":
        """An empty feed for series like this first chunk."""
        clock = Clock.of(source.times)
        columns = {name: Column(labels) for name, labels in settings.columns(source.names).items()}
        places = source.site_table.filter(PLACE_COLUMNS)
        return cls(
            settings, thresholds, Intake(clock, watermark_for(settings, clock), columns, places)
        )

    def close(self) -> None:
        """Judge for good the rows whose steps can get no more data."""
        intake = self.intake
        ticks = sorted(tick for tick in intake.rows if tick < intake.watermark.horizon)
        if self.cadence is None and len(ticks) >= LEARNING_TIMES:
            self.cadence = self._infer(ticks[:LEARNING_TIMES])
        if self.cadence is None or not ticks:
            return
        numbers = self.cadence.numbers(self._times(ticks))
        ticks = ticks[: np.searchsorted(numbers, self._first_open(self.cadence))]
        self.closed, _ = self._extended(self.cadence, ticks, for_good=True)
        for tick in ticks:
            del intake.rows[tick]

    def knows_step(self) -> bool:
        """Whether enough times have come to show the step."""
        if self.cadence is not None or self.settings.step is not None:
            return True
        ticks = self._trusted()
        return len(ticks) > 2 and infer_time_grid(self._times(ticks)) is not None

    def view(self, *, waiting: bool = True) -> View:
        """The closed steps and, unless told otherwise, those that wait."""
        cadence = self.cadence or self._infer(self._trusted())
        ticks = sorted(self.intake.rows) if waiting else []
        stretch, may_change = self._extended(cadence, ticks, for_good=False)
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
        return View(replace(stretch, cells=cells), cadence, events, first_open, lengths)

    def _extended(
        self, cadence: Cadence, ticks: list[float], *, for_good: bool
    ) -> tuple[Stretch | None, Bools]:
        """The closed steps followed by those of some rows, and which new cells may still change."""
        intake, settings = self.intake, self.settings
        gathers = cadence.min_coverage is not None
        if ticks and not gathers:
            fits = cadence.time_grid.marks(self._times(ticks))
            intake.leave_out("between steps", for_good * int(np.sum(~fits)))
            ticks = np.compress(fits, ticks).tolist()
        if not ticks:
            return self.closed, np.zeros((len(intake.site_table), 0), bool)

        present, firsts = np.unique(cadence.numbers(self._times(ticks)), return_index=True)
        min_duration, join_gap = self._lengths(cadence)
        numbers = self._with_absences(present, min_duration)
        needed = cadence.needed(present, len(intake.site_table))
        block = intake.block(ticks)
        for name, column in intake.columns.items():
            if gathers or len(present) < len(ticks):
                how = how_for(settings.how, name, column.labels) if gathers else "first"
                least = np.ones_like(present) if needed is None else needed
                block[name], incomplete = gather(block[name], firsts, least, how)
                intake.leave_out("incomplete", for_good * incomplete)
            block[name] = block[name].spaced(np.searchsorted(numbers, present), len(numbers))

        labels = {name: column.labels for name, column in intake.columns.items()}
        time = cadence.time_grid.starts(numbers)
        verdict = judged(settings, self.thresholds, block, labels, intake.site_table.index, time)
        values = settings.leveller.values(next(iter(block.values())))
        stretch = Stretch(Cells.of(verdict, values, join_gap), numbers)
        blank = np.any([np.isnan(readings.value) for readings in block.values()], axis=0)
        may_change = (numbers >= self._first_open(cadence)) & (blank | gathers)
        if intake.watermark.doubtful is not None:
            may_change |= numbers > cadence.numbers(self._times([intake.watermark.latest]))
        return stretch if self.closed is None else self.closed.followed_by(stretch), may_change

    def _with_absences(self, present: Ints, longest: int) -> Ints:
        """The present steps, each after up to `longest` of the absent ones before it."""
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
        return sorted(self.intake.rows.keys() - {self.intake.watermark.doubtful})[:LEARNING_TIMES]

    def _times(self, ticks: Any) -> pd.Index:
        return self.intake.clock.times(np.array(ticks, np.float64))


def watermark_for(settings: Settings, clock: Clock) -> Watermark:
    """The watermark of a new stream. A seasonal record may leap most of a year."""
    return Watermark(
        clock.duration("max_delay", settings.max_delay), 0 if clock.numeric else 366 * DAY
    )

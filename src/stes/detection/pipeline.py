"""The stages of event detection: read, resample, evaluate the rule, then find runs and levels.

A *tile* is the part of a series (some sites, some times) that one task reads. It is processed in
*blocks* of a few sites. A *run* is a sequence of consecutive steps at which a site meets the rule.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from stes.detection.cells import Cells, stacked
from stes.detection.evaluation import Evaluator
from stes.detection.levels import Leveller
from stes.detection.series.diagnostics import Diagnostics, ValueSummary, summarised
from stes.detection.series.readings import Block, Readings
from stes.detection.series.resampling import Resampler
from stes.detection.series.source import Field, Region
from stes.model import checks, ragged
from stes.model.matrix import EventMatrix, bits, runs
from stes.model.time import Duration, TimeGrid, as_number, calendar_months, parse_duration
from stes.runtime import Array, Bools, Ints, Words, slices

BLOCK_CELLS = 500_000
"""The number of cells evaluated at once, which is small enough for the processor's cache."""


class SiteEvents(NamedTuple):
    """The events detected at some sites: bit masks of event and missing cells, and the levels."""

    sites: Ints
    events: Words
    missing: Words
    levels: Array


@dataclass(frozen=True)
class Pipeline:
    """The stages that each tile of a series passes through, set up by the options of `detect`."""

    resampler: Resampler
    hows: dict[str, str | None]
    """The aggregation method, such as "sum", for each variable that the rule reads."""
    evaluator: Evaluator
    leveller: Leveller
    min_duration: int
    join_gap: int
    calendar: Block
    """The values at every step of the calendar terms that the rule names."""
    in_season: Bools | None
    """Whether each step is in the season, outside which all cells are missing, or None for all."""

    def evaluated(
        self, tile: Block, sites: Ints, samples: slice, diagnostics: Diagnostics
    ) -> Cells:
        """Resample a tile of observations and evaluate the rule on it, a few sites at a time."""
        steps = self.resampler.steps(samples)
        width = max(steps.stop - steps.start, samples.stop - samples.start)
        height = len(sites) if self.evaluator.needs == "all" else block_height(width)
        calendar = {name: Readings(term.value[:, steps]) for name, term in self.calendar.items()}
        parts = []
        for rows in slices(len(sites), height):
            block = self.resampled(tile, rows, sites[rows], samples, diagnostics)
            outcome = self.evaluator.outcome(block | calendar, sites[rows])
            if self.in_season is not None:
                inside = bits.pack(self.in_season[None, steps])
                outcome = outcome._replace(met=outcome.met & inside, failed=outcome.failed & inside)
            for leaf, fit in outcome.fits.items():
                diagnostics.fits.setdefault(leaf, []).append(fit)
            diagnostics.subject = outcome.subject or self.evaluator.variables[0]
            values = self.leveller.values(outcome.levels or block[diagnostics.subject])
            parts.append(Cells.of(outcome, values, self.join_gap))
        return stacked(parts)

    def resampled(
        self, tile: Block, rows: slice, sites: Ints, samples: slice, diagnostics: Diagnostics
    ) -> Block:
        """Resample some `rows` of a tile to regular steps, and record their value summaries."""
        block = {}
        for name, readings in tile.items():
            part, summary = summarised(
                readings.map(lambda cells: np.ascontiguousarray(cells[rows]))
            )
            diagnostics.observed.append(sites[part.any_observed()])
            block[name], incomplete = self.resampler.resample(part, sites, samples, self.hows[name])
            if self.in_season is not None:
                block[name] = block[name].only_at(self.in_season[self.resampler.steps(samples)])
            diagnostics.add(name, summary + ValueSummary(incomplete=incomplete))
        return block

    def finished(self, cells: Cells, sites: Ints) -> SiteEvents:
        """Turn whole site records into events, by applying `min_duration` and `join_gap`."""
        events, missing = runs.interval_events(
            cells.met, cells.missing, cells.steps, self.min_duration, self.join_gap
        )
        return SiteEvents(sites, events, missing, self.leveller.of_events(cells, events))


def block_height(width: int) -> int:
    """Return the number of sites in a block of `width` steps.

    At least 16 are copied quickly from a tile that is stored by time, unless records are huge.
    """
    return max(1, min(16, 16 * BLOCK_CELLS // width), BLOCK_CELLS // width)


def read(fields: dict[str, Field], region: Region) -> Block:
    """Read the same region of sites and times from each variable into memory."""
    return {name: variable.read(region) for name, variable in fields.items()}


def run_lengths(time_grid: TimeGrid, min_duration: Duration, join_gap: Duration) -> tuple[int, int]:
    """Convert `min_duration` (rounded up) and `join_gap` (rounded down) to numbers of steps."""
    shortest = in_steps(time_grid, "min_duration", min_duration, 1, math.ceil)
    return shortest, in_steps(time_grid, "join_gap", join_gap, 0, math.floor)


def check_length(option: str, value: Duration, least: int) -> None:
    """Raise `InputError` unless an option is a duration, or a count of at least `least` steps."""
    if as_number(value) is not None:
        checks.whole(option, as_number(value), least=least)
    elif not calendar_months(value):
        parse_duration(option, value)


def in_steps(
    time_grid: TimeGrid, option: str, value: Duration, least: int, rounded: Callable[[float], int]
) -> int:
    """Convert an option that is a count or a duration to a number of time steps, at least `least`.

    A duration that is no whole number of steps is rounded by the function `rounded`.
    """
    number = as_number(value)
    if number is not None:
        return checks.whole(option, number, least=least)
    return max(least, rounded(round(time_grid.count(option, value), 9)))


def assemble(
    found: list[SiteEvents], site_table: pd.DataFrame, edges: pd.Index, name: str
) -> EventMatrix:
    """Merge the events of site groups into an `EventMatrix`, emptying `found` to save memory."""
    counts = np.zeros(len(site_table), np.int64)
    for part in found:
        counts[part.sites] = bits.count(part.events)
    offsets = ragged.bounds(counts)
    shape = len(site_table), found[0].events.shape[1]
    events, missing = np.zeros(shape, np.uint64), np.zeros(shape, np.uint64)
    levels = np.empty(sum(len(part.levels) for part in found))
    while found:
        part = found.pop()
        events[part.sites] = part.events
        if part.missing.any():  # zeros that are never written take no memory
            missing[part.sites] = part.missing
        if len(part.levels):
            levels[ragged.take(offsets, part.sites)[0]] = part.levels
    return EventMatrix(
        event_bits=events,
        missing_bits=missing,
        levels=levels,
        site_table=site_table,
        edges=edges,
        name=name,
    )

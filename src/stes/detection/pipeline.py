"""The steps that every block goes through: read, place on steps, judge, then runs and levels."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from stes.detection.cells import Cells, stacked
from stes.detection.judging import Judge
from stes.detection.levels import Leveller
from stes.detection.series.diagnostics import Survey, Tally, surveyed
from stes.detection.series.readings import Block
from stes.detection.series.source import Field, Region
from stes.detection.series.stepping import Stepping
from stes.model import checks, ragged
from stes.model.matrix import EventMatrix, bits, runs
from stes.model.time import Duration, TimeGrid, as_number, calendar_months, parse_duration
from stes.runtime import Array, Ints, Words, slices

BLOCK_CELLS = 500_000
"""The cells that are judged at once, few enough to stay in the processor's cache."""


class Found(NamedTuple):
    """The finished events of some sites."""

    sites: Ints
    events: Words
    missing: Words
    levels: Array


@dataclass(frozen=True)
class Pipeline:
    """One call of `detect`, with its options checked."""

    stepping: Stepping
    hows: dict[str, str | None]
    """How each variable that the judge reads is gathered."""
    judge: Judge
    leveller: Leveller
    min_duration: int
    join_gap: int

    def judged(self, tile: Block, sites: Ints, samples: slice, tally: Tally) -> Cells:
        """Judge a tile, a few sites at a time."""
        steps = self.stepping.steps(samples)
        width = max(steps.stop - steps.start, samples.stop - samples.start)
        height = len(sites) if self.judge.needs == "all" else max(16, BLOCK_CELLS // width)
        parts = []
        for rows in slices(len(sites), height):
            block = self.placed(tile, rows, sites[rows], samples, tally)
            verdict = self.judge.verdict(block, sites[rows])
            tally.subject = verdict.subject or self.judge.variables[0]
            values = self.leveller.values(block[tally.subject])
            parts.append(Cells.of(verdict, values, self.join_gap))
        return stacked(parts)

    def placed(self, tile: Block, rows: slice, sites: Ints, samples: slice, tally: Tally) -> Block:
        """Some rows of a tile, which hold `sites`, on the regular steps."""
        block = {}
        for name, readings in tile.items():
            part, survey = surveyed(readings.map(lambda cells: np.ascontiguousarray(cells[rows])))
            block[name], incomplete = self.stepping.place(part, sites, samples, self.hows[name])
            tally.add(name, survey + Survey(incomplete=incomplete))
        return block

    def finished(self, cells: Cells, sites: Ints) -> Found:
        """The events of sites whose whole record has been judged."""
        events, missing = runs.interval_events(
            cells.met, cells.missing, cells.steps, self.min_duration, self.join_gap
        )
        return Found(sites, events, missing, self.leveller.of_events(cells, events))


def read(fields: dict[str, Field], region: Region) -> Block:
    """A tile of each variable."""
    return {name: variable.read(region) for name, variable in fields.items()}


def run_lengths(time_grid: TimeGrid, min_duration: Duration, join_gap: Duration) -> tuple[int, int]:
    """`min_duration` and `join_gap` in steps. A run must last that long, and a gap no longer."""
    shortest = in_steps(time_grid, "min_duration", min_duration, 1, math.ceil)
    return shortest, in_steps(time_grid, "join_gap", join_gap, 0, math.floor)


def check_length(option: str, value: Duration, least: int) -> None:
    """Refuse what can be no number of steps, before the steps are known."""
    if as_number(value) is not None:
        checks.whole(option, as_number(value), least=least)
    elif not calendar_months(value):
        parse_duration(option, value)


def in_steps(
    time_grid: TimeGrid, option: str, value: Duration, least: int, rounded: Callable[[float], int]
) -> int:
    """An option that is a whole number of steps, or a duration to be `rounded` to one."""
    number = as_number(value)
    if number is not None:
        return checks.whole(option, number, least=least)
    return max(least, rounded(round(time_grid.count(option, value), 9)))


def assemble(
    found: list[Found], site_table: pd.DataFrame, edges: pd.Index, name: str
) -> EventMatrix:
    """Put the parts in the order of the sites, letting go of each as soon as it is copied."""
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

"""Surrogates: randomised records that keep a site's seasons and persistence, but not its timing."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from stes.compare.engine.cells import Cells
from stes.compare.inference import surrogate_kernels
from stes.model.matrix import EventMatrix, bits
from stes.model.time import DAY, Clock
from stes.runtime import Bools, Floats, Ints, counted

MIN_YEARS = 8
"""The fewest years that a site needs for its years to be permuted; with fewer they are shifted."""
SLACK_DAYS = 10
"""The most days by which a circular shift may differ from a whole number of years."""

_YEAR_DAYS = {"360_day": 360, "noleap": 365, "365_day": 365, "all_leap": 366, "366_day": 366}


@dataclass(frozen=True)
class SurrogateGenerator:
    """A generator of surrogates, which permutes or circularly shifts equal blocks of steps.

    The blocks are years or, in a record of under two years, the whole record is one block.
    """

    starts: Ints
    """The first step of each block. Leap days and a last partial year lie outside, and stay."""
    length: int
    day: int
    """The number of steps in a day. Shifts are multiples of it, to keep the time of day."""
    slack: int
    """The most days by which a shift may differ, either way, from a whole number of blocks."""
    usable: Bools
    """A site-by-block mask of the blocks that move: those at least half as complete as the best."""

    @classmethod
    def of(cls, events: EventMatrix, variables: list[Cells], period: int | None) -> Self:
        """Make the generator for a record. `period`, if given, is the number of steps in a year."""
        steps = events.shape[1]
        bounds, day = _years(events) if period is None else (np.arange(0, steps + 1, period), 1)
        if len(bounds) > 2:
            starts, length = bounds[:-1], int(np.diff(bounds).min())
            slack = round(length * SLACK_DAYS / 365 / day)
        else:
            day = day if steps >= 2 * day else 1
            starts, length = np.zeros(1, np.int64), max(1, steps // day) * day
            slack = length
        observed = sum(_observed(cells, starts, length) for cells in variables)
        usable = 2 * observed >= np.max(observed, axis=1, keepdims=True)
        return cls(starts.astype(np.int64), length, day, slack, np.asarray(usable))

    @property
    def seasonal(self) -> bool:
        """Whether the surrogates keep the seasonal cycle, which needs at least two years."""
        return len(self.starts) > 1

    @property
    def distinct_surrogates(self) -> int:
        """The largest number of distinct surrogates that any one site can have."""
        if not self.seasonal:
            return self.length // self.day
        years = int(self.usable.sum(axis=1).max())
        return math.factorial(years) if years >= MIN_YEARS else years * (2 * self.slack + 1)

    def __str__(self) -> str:
        if not self.seasonal:
            return "circular shifts" + " by whole days" * (self.day > 1)
        shifts = "circular shifts by whole years" + ", give or take a few days" * (self.slack > 0)
        short = int((self.usable.sum(axis=1) < MIN_YEARS).sum())
        if short == len(self.usable):
            return shifts
        exception = f" ({shifts}, at {counted(short, 'site')} with under {MIN_YEARS} years)"
        return "whole years permuted within each site" + exception * (short > 0)

    def sites(self, rows: slice | Ints) -> Self:
        """Restrict the generator to some sites, given by position."""
        return replace(self, usable=self.usable[rows])

    def draw(
        self, rng: np.random.Generator, *, keep_first: bool = False
    ) -> Callable[[Cells], Cells]:
        """Draw one random rearrangement, as a function that applies it to any variable's cells.

        With `keep_first`, the first site stays as it is.
        """
        years = self.usable.sum(axis=1)
        permuted = years >= MIN_YEARS
        turns = np.where(permuted, 0, self._shifts(rng, years))
        # Sorting a site's years by these keys permutes them, or rotates them.
        keys = rng.random(self.usable.shape)
        ranks = self.usable[~permuted].cumsum(axis=1) - 1
        keys[~permuted] = (ranks - turns[~permuted, None] // self.length) % years[~permuted, None]
        keys[~self.usable] = np.inf
        orders = np.full(self.usable.shape, -1)
        orders[self.usable] = keys.argsort(axis=1)[np.arange(len(self.starts)) < years[:, None]]
        if keep_first:
            orders[0] = -1
        return partial(self._moved, orders, turns % self.length)

    def _shifts(self, rng: np.random.Generator, years: Ints) -> Ints:
        if not self.seasonal:
            return rng.integers(self.length // self.day, size=len(years)) * self.day
        days = rng.integers(-self.slack, self.slack, size=len(years), endpoint=True)
        return rng.integers(years) * self.length + days * self.day

    def _moved(self, orders: Ints, turns: Ints, cells: Cells) -> Cells:
        pieces = surrogate_kernels.plan(self.starts, self.length, cells.steps, orders, turns)
        return cells.joined(pieces, cells.steps)


def _years(events: EventMatrix) -> tuple[Ints, int]:
    """Return the steps nearest each anniversary of the record's start, and the steps in a day."""
    clock, none = Clock.of(events.edges), np.zeros(1, np.int64)
    if clock.numeric or not events.shape[1]:
        return none, 1
    days: Floats = (ticks := clock.ticks(events.edges)) / DAY - ticks[0] / DAY
    year, step = _YEAR_DAYS.get(str(clock.calendar), 365.2425), days[-1] / events.shape[1]
    if step > 0.75 * year:
        return none, 1
    # The mean year is a little longer than some runs of calendar years.
    anniversaries = np.floor(np.arange((days[-1] + 1.5) // year + 1) * year)
    bounds = np.rint(np.interp(anniversaries, days, np.arange(len(days)))).astype(np.int64)
    return bounds, max(1, round(1 / step))


def _observed(cells: Cells, starts: Ints, length: int) -> Ints:
    """Count each site's observed steps in each block."""
    gaps = cells.gaps()
    missing = [bits.count(bits.between(gaps, start, start + length)) for start in starts.tolist()]
    return length - np.column_stack(missing)

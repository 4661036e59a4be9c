"""Inference of a series' sampling interval, and of how many samples make a time step complete.

A *sample* is an observation at its recorded time. A *step* is an interval of the regular time grid
on which events are detected. A *tick* is the unit in which a `Clock` expresses times as numbers.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from stes.model import NEARLY, checks
from stes.model.time import (
    DAY,
    REGULAR_SHARE,
    Clock,
    Duration,
    TimeGrid,
    infer_time_grid,
    regular_time_grid,
)
from stes.runtime import Array, Bools, InputError, Ints, row_keys

_OWN_INTERVAL_GAPS, _OWN_INTERVAL_SHARE = 10, 0.8
"""A site has its own sampling interval if it has this many gaps, and this share are equal."""


@dataclass(frozen=True)
class Cadence:
    """A series' time grid and sampling intervals, which also apply to later observations."""

    time_grid: TimeGrid
    min_coverage: float | None = None
    """The share of its samples that a step needs, or None if samples are not aggregated."""
    sampling: TimeGrid | None = None
    """The time grid of the samples before aggregation, or None if they are irregular."""
    interval: float | None = None
    """The usual time between samples, in ticks, if they are only mostly regular."""
    rhythms: Sequence[float] = ()
    """Each site's own sampling interval, in steps of `sampling` or else in ticks.

    It is 0 for a site that has the common interval, and the sequence is empty if all do.
    """

    @classmethod
    def of(
        cls,
        times: pd.Index,
        observed: Bools | None,
        step: Duration | None,
        day_start: Any,
        min_coverage: float,
    ) -> Self:
        """Infer the time grid and the sampling intervals from the times of the samples.

        `observed` marks, site by time, which samples exist. It reveals irregular sampling where
        occasional samples at many sites together fill a regular calendar.
        """
        if step is None:
            return cls(regular_time_grid(times))
        clock = Clock.of(times)
        sampling = infer_time_grid(times) if len(times) > 1 else None
        time_grid = TimeGrid.parse(
            "step", step, _snapped(sampling, times[:1]), _time_of_day(clock, day_start)
        )
        places = clock.ticks(times) if sampling is None else sampling.nearest(times)
        by_site = [_Gaps.of(places)] if observed is None else _gaps_by_site(places, observed)
        usual, share = _Gaps.pooled(by_site).commonest()
        if sampling is not None and share >= REGULAR_SHARE:
            return cls(time_grid, min_coverage, sampling, rhythms=_own_intervals(by_site, 1))
        if share > 0.5 and usual:
            return cls(
                time_grid, min_coverage, interval=usual, rhythms=_own_intervals(by_site, usual)
            )
        return cls(time_grid, min_coverage)

    def numbers(self, times: pd.Index) -> Ints:
        """Return the number, on the time grid, of the step to which each sample time belongs."""
        if self.min_coverage is None:
            return self.time_grid.nearest(times)
        return self.time_grid.numbers(_snapped(self.sampling, times))

    def needed(self, numbers: Ints, sites: int) -> Ints | None:
        """Return the fewest samples that make each step complete, or None without aggregation.

        The result has a row for each site if sampling intervals differ, and else a single row.
        """
        if self.min_coverage is None:
            return None
        starts, ends = self.time_grid.starts(numbers), self.time_grid.starts(numbers + 1)
        ticks = self.time_grid.clock.ticks
        lengths: Array
        if self.sampling is not None:
            lengths, gap = (
                _first_from(self.sampling, ends) - _first_from(self.sampling, starts),
                1.0,
            )
        else:
            lengths, gap = ticks(ends) - ticks(starts), self.interval or np.inf
        gaps = np.full((sites if self.rhythms else 1, 1), gap)
        own = np.flatnonzero(self.rhythms)
        gaps[own, 0] = np.take(self.rhythms, own)
        needed = np.maximum(1, np.ceil(lengths // gaps * self.min_coverage * NEARLY))
        return np.asarray(needed, np.int64)


def check_step_options(
    step: Duration | None, how: Any, day_start: Any, min_coverage: float
) -> None:
    """Raise `InputError` if aggregation options are given without a `step` to aggregate to."""
    whole = checks.share("min_coverage", min_coverage) == 1
    if step is None and not (how is None and day_start is None and whole):
        raise InputError(
            '`how=`, `day_start=` and `min_coverage=` describe a coarser step, such as `step="1D"`.'
        )


class _Gaps(NamedTuple):
    """A frequency table of the time gaps between consecutive samples, in ascending order."""

    lengths: Array
    counts: Array

    @classmethod
    def of(cls, places: Array) -> Self:
        return cls(*np.unique(np.diff(places), return_counts=True))

    @classmethod
    def pooled(cls, parts: list[Self]) -> Self:
        lengths, counts = map(np.concatenate, zip(*parts, strict=True))
        distinct, which = np.unique(lengths, return_inverse=True)
        return cls(distinct, np.bincount(which, counts))

    def commonest(self) -> tuple[float, float]:
        """Return the modal gap (the shortest, if tied) and its share of all gaps."""
        if not len(self.lengths):
            return 0.0, 1.0
        most = self.counts.argmax()
        return float(self.lengths[most]), float(self.counts[most] / self.counts.sum())


def _gaps_by_site(places: Array, observed: Bools) -> list[_Gaps]:
    """Tabulate each site's gaps between samples, computing once for sites with the same times."""
    keys = row_keys(np.packbits(observed, axis=1).astype(np.int32))
    _, firsts, schedules = np.unique(keys, return_index=True, return_inverse=True)
    gaps = [_Gaps.of(places[observed[site]]) for site in firsts]
    return [gaps[schedule] for schedule in schedules]


def _own_intervals(by_site: list[_Gaps], common: float) -> list[float]:
    """Return each site's sampling interval where it clearly differs from `common`, and else 0.

    The list is empty if no site differs.
    """
    rhythms = [0.0] * len(by_site)
    for site, gaps in enumerate(by_site):
        usual, share = gaps.commonest()
        if (
            usual != common
            and share >= _OWN_INTERVAL_SHARE
            and gaps.counts.sum() >= _OWN_INTERVAL_GAPS
        ):
            rhythms[site] = usual
    return rhythms if any(rhythms) else []


def _snapped(sampling: TimeGrid | None, times: pd.Index) -> pd.Index:
    """Snap sample times to their regular sampling grid, so that 23:59:59 counts as midnight."""
    if sampling is None or sampling.months:
        return times
    return sampling.starts(sampling.nearest(times))


def _first_from(time_grid: TimeGrid, times: pd.Index) -> Ints:
    """Return the number of the first time step that begins at or after each time."""
    numbers = time_grid.numbers(times)
    return np.asarray(numbers + (time_grid.starts(numbers) < times))


def _time_of_day(clock: Clock, day_start: Any) -> float:
    """Convert a time of day ("09:00", "9h" or a `datetime.time`) to ticks after midnight."""
    if day_start is None:
        return 0.0
    parts = re.fullmatch(r"(\d\d?)(?:h|:([0-5]\d)(?::00)?)?", str(day_start).strip())
    if parts is None or int(parts[1]) > 23 or clock.numeric:
        raise InputError(
            f"`day_start=` needs dates, and a time of day such as 09:00, not {day_start!r}."
        )
    return (int(parts[1]) * 60 + int(parts[2] or 0)) * DAY / 1440

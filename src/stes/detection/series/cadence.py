"""The steps that events are found on, and how many samples make each of them complete."""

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

_RHYTHM_GAPS, _RHYTHM_SHARE = 10, 0.8
"""A site has a schedule of its own where, of at least this many gaps, this share are equal."""


@dataclass(frozen=True)
class Cadence:
    """What a series' times say about its steps. It holds for any later times too."""

    time_grid: TimeGrid
    min_coverage: float | None = None
    """None where each sample is a step of its own, and nothing is gathered."""
    sampling: TimeGrid | None = None
    """The steps of the samples that are gathered, if they are regular."""
    interval: float | None = None
    """The usual ticks between samples, if they are regular but for a few strays."""
    rhythms: Sequence[float] = ()
    """Where sites keep schedules of their own, each one's gap, in steps of `sampling` or else in
    ticks. It is 0 for a site that follows the common schedule."""

    @classmethod
    def of(
        cls,
        times: pd.Index,
        observed: Bools | None,
        step: Duration | None,
        day_start: Any,
        min_coverage: float,
    ) -> Self:
        """The cadence of samples at `times`.

        `observed` marks each site's samples. Occasional samples at many sites may between them
        fill a calendar, and only this shows that they are irregular.
        """
        if step is None:
            return cls(regular_time_grid(times))
        clock = Clock.of(times)
        sampling = infer_time_grid(times) if len(times) > 1 else None
        time_grid = TimeGrid.parse(
            "step", step, _meant(sampling, times[:1]), _time_of_day(clock, day_start)
        )
        places = clock.ticks(times) if sampling is None else sampling.nearest(times)
        by_site = [_Gaps.of(places)] if observed is None else _gaps_by_site(places, observed)
        usual, share = _Gaps.pooled(by_site).commonest()
        if sampling is not None and share >= REGULAR_SHARE:
            return cls(time_grid, min_coverage, sampling, rhythms=_rhythms(by_site, 1))
        if share > 0.5 and usual:
            return cls(time_grid, min_coverage, interval=usual, rhythms=_rhythms(by_site, usual))
        return cls(time_grid, min_coverage)

    def numbers(self, times: pd.Index) -> Ints:
        """The step of each sample."""
        if self.min_coverage is None:
            return self.time_grid.nearest(times)
        return self.time_grid.numbers(_meant(self.sampling, times))

    def needed(self, numbers: Ints, sites: int) -> Ints | None:
        """The fewest samples that these steps need: a row for each site, or one row for all."""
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
    """Refuse options for a coarser step where there is none."""
    whole = checks.share("min_coverage", min_coverage) == 1
    if step is None and not (how is None and day_start is None and whole):
        raise InputError(
            '`how=`, `day_start=` and `min_coverage=` describe a coarser step, such as `step="1D"`.'
        )


class _Gaps(NamedTuple):
    """The distinct gaps between samples, in rising order, and how often each occurs."""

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
        """The commonest gap, the shortest among equals, and its share of all gaps."""
        if not len(self.lengths):
            return 0.0, 1.0
        most = self.counts.argmax()
        return float(self.lengths[most]), float(self.counts[most] / self.counts.sum())


def _gaps_by_site(places: Array, observed: Bools) -> list[_Gaps]:
    """Sites that were sampled at the same times, as most are, are counted once."""
    keys = row_keys(np.packbits(observed, axis=1).astype(np.int32))
    _, firsts, schedules = np.unique(keys, return_index=True, return_inverse=True)
    gaps = [_Gaps.of(places[observed[site]]) for site in firsts]
    return [gaps[schedule] for schedule in schedules]


def _rhythms(by_site: list[_Gaps], common: float) -> list[float]:
    """Each site's gap between samples where it clearly keeps another than `common`, and else 0."""
    rhythms = [0.0] * len(by_site)
    for site, gaps in enumerate(by_site):
        usual, share = gaps.commonest()
        if usual != common and share >= _RHYTHM_SHARE and gaps.counts.sum() >= _RHYTHM_GAPS:
            rhythms[site] = usual
    return rhythms if any(rhythms) else []


def _meant(sampling: TimeGrid | None, times: pd.Index) -> pd.Index:
    """The times that regular samples stand for: one logged at 23:59:59 is midnight's."""
    if sampling is None or sampling.months:
        return times
    return sampling.starts(sampling.nearest(times))


def _first_from(time_grid: TimeGrid, times: pd.Index) -> Ints:
    """The first step that begins at or after each time."""
    numbers = time_grid.numbers(times)
    return np.asarray(numbers + (time_grid.starts(numbers) < times))


def _time_of_day(clock: Clock, day_start: Any) -> float:
    """The ticks after midnight of "09:00", "9h" or a `datetime.time`."""
    if day_start is None:
        return 0.0
    parts = re.fullmatch(r"(\d\d?)(?:h|:([0-5]\d)(?::00)?)?", str(day_start).strip())
    if parts is None or int(parts[1]) > 23 or clock.numeric:
        raise InputError(
            f"`day_start=` needs dates, and a time of day such as 09:00, not {day_start!r}."
        )
    return (int(parts[1]) * 60 + int(parts[2] or 0)) * DAY / 1440

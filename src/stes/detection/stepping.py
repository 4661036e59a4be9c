"""Samples onto regular steps: each in its place, or several gathered into a coarser step."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from stes.detection.gathering import HOWS, gather
from stes.detection.readings import Readings
from stes.model import checks
from stes.model.arrays import Bools, Ints
from stes.model.axis import REGULAR_SHARE, Axis, commonest, infer_axis, regular_axis
from stes.model.errors import InputError
from stes.model.ruler import DAY, Ruler
from stes.model.times import Clock, Duration

How: TypeAlias = str | Mapping[str, str] | None


@dataclass(frozen=True)
class Stepping:
    """Where each sample goes, and how many samples make a step complete enough."""

    axis: Axis
    needed: Ints | None = None
    """The fewest samples for each step. None where each sample is a step of its own."""

    @classmethod
    def of(
        cls,
        times: pd.Index,
        observed: Bools | None,
        step: Duration | None,
        day_start: Any,
        min_coverage: float,
    ) -> Self:
        """The steps for samples at `times`.

        `observed` marks each site's samples, where they are few enough to be irregular ones.
        """
        min_coverage = checks.share("min_coverage", min_coverage)
        if step is None:
            return cls(regular_axis(times))
        ruler = Ruler.parse("step", step, times, _time_of_day(Clock.of(times), day_start))
        fine = infer_axis(times) if len(times) > 1 else None
        if fine is not None and not fine.ruler.months:
            times = fine.edges[fine.positions]  # a reading logged at 23:59:59 is midnight's
        axis = Axis.along(ruler, times)
        complete = _complete(axis, fine, times, observed)
        return cls(axis, np.maximum(1, np.ceil(complete * min_coverage * (1 - 1e-12))).astype(int))

    def steps(self, samples: slice) -> slice:
        """The steps from the first of these samples up to the next sample's."""
        positions = self.axis.positions
        stop = positions[samples.stop] if samples.stop < len(positions) else self.axis.steps
        return slice(int(positions[samples.start]), int(stop))

    def place(self, readings: Readings, samples: slice, how: str | None) -> tuple[Readings, int]:
        """Readings by step, and the number of steps that had samples, but too few."""
        steps = self.steps(samples)
        positions, incomplete = self.axis.positions[samples], 0
        if self.needed is not None:
            positions, firsts = np.unique(positions, return_index=True)
            readings, incomplete = gather(readings, firsts, self.needed[positions], how)
        if len(positions) == steps.stop - steps.start:
            return readings, incomplete

        def spaced(cells: Any) -> Any:
            full = np.full((len(cells), steps.stop - steps.start), np.nan, cells.dtype)
            full[:, positions - steps.start] = cells
            return full

        return readings.map(spaced), incomplete


def how_for(how: How, name: str, labels: bool) -> str | None:
    """The way in which one variable is gathered."""
    if isinstance(how, Mapping):
        how = next((way for key, way in how.items() if key.casefold() == name.casefold()), None)
    choices = ("first", "last", "mode") if labels else HOWS
    return None if how is None else checks.choice("how", how, choices)


def _complete(axis: Axis, fine: Axis | None, times: pd.Index, observed: Bools | None) -> Any:
    """How many samples a complete step has: 1 where the sampling is irregular."""
    clock = axis.ruler.clock
    ticks, edges = clock.ticks(times), clock.ticks(axis.edges)
    gaps = np.diff(ticks)
    if observed is not None:
        sites, samples = np.nonzero(observed)
        gaps = np.diff(ticks[samples])[np.diff(sites) == 0]
    usual, share = commonest(gaps) if len(gaps) else (0.0, 0.0)
    if share < REGULAR_SHARE or (fine is None and share <= 0.5):
        return np.ones(axis.steps)
    if fine is None:  # regular but for a few stray samples
        return np.floor(np.diff(edges) / usual)
    before = fine.ruler.numbers(axis.edges)
    return np.diff(before + (clock.ticks(fine.ruler.starts(before)) < edges))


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

"""Samples onto regular steps: each in its place, or several gathered into a coarser step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from stes.detection.language.binding import named
from stes.detection.series.cadence import Cadence
from stes.detection.series.gathering import HOWS, gather
from stes.detection.series.readings import Readings
from stes.detection.series.source import Source
from stes.model import checks
from stes.model.time import Axis, Duration
from stes.runtime import Ints, listing, warn

How: TypeAlias = str | Mapping[str, str] | None

_SAMPLED_CELLS = 20_000_000
"""Larger series than this are taken to come from instruments or models, not from field samples."""


@dataclass(frozen=True)
class Stepping:
    """The steps of a whole series, and where each of its samples goes."""

    axis: Axis
    needed: Ints | None
    """The result of `Cadence.needed` for all steps. None where each sample is a step of its own."""

    @classmethod
    def of(cls, cadence: Cadence, times: pd.Index, sites: int) -> Self:
        """The steps for samples at `times`."""
        numbers = cadence.numbers(times)
        axis = Axis.along(cadence.time_grid, times, numbers)
        return cls(axis, cadence.needed(numbers[0] + np.arange(axis.steps), sites))

    def steps(self, samples: slice) -> slice:
        """The steps from the first of these samples up to the next sample's."""
        positions = self.axis.positions
        stop = positions[samples.stop] if samples.stop < len(positions) else self.axis.steps
        return slice(int(positions[samples.start]), int(stop))

    def place(
        self, readings: Readings, sites: Ints, samples: slice, how: str | None
    ) -> tuple[Readings, int]:
        """Some sites' readings by step, and the number of steps that had samples, but too few."""
        steps = self.steps(samples)
        positions, incomplete = self.axis.positions[samples], 0
        if self.needed is not None:
            positions, firsts = np.unique(positions, return_index=True)
            needed = self.needed if len(self.needed) == 1 else self.needed[sites]
            readings, incomplete = gather(readings, firsts, needed[:, positions], how)
        return readings.spaced(positions - steps.start, steps.stop - steps.start), incomplete


def stepping_of(
    source: Source, step: Duration | None, day_start: Any, min_coverage: float
) -> Stepping:
    """The steps of a series, as the options of `detect` ask."""
    observed = None
    if step is not None and len(source.site_table) * len(source.times) <= _SAMPLED_CELLS:
        blank = [np.isnan(source.field(name).read(source.whole).value) for name in source.names]
        observed = ~np.all(blank, axis=0)
    cadence = Cadence.of(source.times, observed, step, day_start, min_coverage)
    if cadence.rhythms:
        own = source.site_table.index[np.flatnonzero(cadence.rhythms)]
        warn(f"Judged the steps of {listing(own)} complete by each site's own sampling interval.")
    return Stepping.of(cadence, source.times, len(source.site_table))


def how_for(how: How, name: str, labels: Sequence[str] | None) -> str | None:
    """The way in which one variable is gathered."""
    if isinstance(how, Mapping):
        how = next((way for key, way in how.items() if named([name], key)), None)
    choices = ("first", "last", "mode") if labels is not None else HOWS
    return None if how is None else checks.choice("how", how, choices)

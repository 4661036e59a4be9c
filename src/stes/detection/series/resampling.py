"""Resampling of observations to regular time steps, with aggregation if the steps are coarser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from stes.detection.language.binding import named
from stes.detection.series.aggregation import HOWS, aggregate
from stes.detection.series.cadence import Cadence
from stes.detection.series.readings import Readings
from stes.detection.series.source import Source
from stes.model import checks
from stes.model.time import Axis, Duration
from stes.runtime import Ints, listing, warn

How: TypeAlias = str | Mapping[str, str] | None

_SAMPLED_CELLS = 20_000_000
"""The largest series, in cells, that is checked for irregular sampling site by site.

Larger ones are assumed to come from instruments or models, whose sampling is regular.
"""


@dataclass(frozen=True)
class Resampler:
    """The regular time steps of a series, and the assignment of each sample to its step."""

    axis: Axis
    needed: Ints | None
    """The fewest samples that make each step complete, or None if samples are not aggregated."""

    @classmethod
    def of(cls, cadence: Cadence, times: pd.Index, sites: int) -> Self:
        """Assign the samples taken at `times` to the steps of the cadence's time grid."""
        numbers = cadence.numbers(times)
        axis = Axis.along(cadence.time_grid, times, numbers)
        return cls(axis, cadence.needed(numbers[0] + np.arange(axis.steps), sites))

    def steps(self, samples: slice) -> slice:
        """Return the steps that a range of samples covers, including any empty ones after it."""
        positions = self.axis.positions
        stop = positions[samples.stop] if samples.stop < len(positions) else self.axis.steps
        return slice(int(positions[samples.start]), int(stop))

    def resample(
        self, readings: Readings, sites: Ints, samples: slice, how: str | None
    ) -> tuple[Readings, int]:
        """Resample some sites' readings, and return them with the number of incomplete steps."""
        steps = self.steps(samples)
        positions, incomplete = self.axis.positions[samples], 0
        if self.needed is not None:
            positions, firsts = np.unique(positions, return_index=True)
            needed = self.needed if len(self.needed) == 1 else self.needed[sites]
            readings, incomplete = aggregate(readings, firsts, needed[:, positions], how)
        return readings.spaced(positions - steps.start, steps.stop - steps.start), incomplete


def resampler_for(
    source: Source, step: Duration | None, day_start: Any, min_coverage: float
) -> Resampler:
    """Return the resampler of a series, for the `step` and related options of `detect`."""
    observed = None
    if step is not None and len(source.site_table) * len(source.times) <= _SAMPLED_CELLS:
        blank = [np.isnan(source.field(name).read(source.whole).value) for name in source.names]
        observed = ~np.all(blank, axis=0)
    cadence = Cadence.of(source.times, observed, step, day_start, min_coverage)
    if cadence.rhythms:
        own = source.site_table.index[np.flatnonzero(cadence.rhythms)]
        warn(f"Judged the steps of {listing(own)} complete by each site's own sampling interval.")
    return Resampler.of(cadence, source.times, len(source.site_table))


def how_for(how: How, name: str, labels: Sequence[str] | None) -> str | None:
    """Return the validated aggregation method that the option `how` gives the variable `name`."""
    if isinstance(how, Mapping):
        how = next((way for key, way in how.items() if named([name], key)), None)
    choices = ("first", "last", "mode") if labels is not None else HOWS
    return None if how is None else checks.choice("how", how, choices)

"""Resampling of observations to regular time steps, with aggregation if the steps are coarser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from stes.detection.language.binding import named
from stes.detection.series.aggregation import HOWS, aggregate
from stes.detection.series.cadence import Cadence
from stes.detection.series.readings import Readings
from stes.detection.series.source import Source
from stes.model import checks
from stes.model.time import MAX_STEPS, Axis, Duration, TimeGrid
from stes.runtime import Ints, counted, fits_in_memory, listing, warn

How: TypeAlias = str | Mapping[str, str] | None

_SAMPLED_CELLS = 20_000_000
"""The largest series, in cells, that is checked for irregular sampling site by site.

Larger ones are assumed to come from instruments or models, whose sampling is regular.
"""

_BYTES_PER_STEP, _BYTES_PER_CFTIME_STEP = 36, 250
"""The peak memory for each step of the time axis, and for one site's record while it is judged."""
_BYTES_PER_CELL = 0.75
"""The peak memory for each cell: its bits, and their copies while runs are found."""


@dataclass(frozen=True)
class Resampler:
    """The regular time steps of a series, and the assignment of each sample to its step."""

    axis: Axis
    needed: Ints | None
    """The fewest samples that complete each step that has any, or None without aggregation."""
    sampling: TimeGrid | None
    """The time grid of the samples, or None if they are irregular or differ by site."""

    @classmethod
    def of(cls, cadence: Cadence, times: pd.Index, sites: int) -> Self:
        """Assign the samples taken at `times` to the steps of the cadence's time grid."""
        numbers = cadence.numbers(times)
        _check_memory(sites, int(numbers[-1] - numbers[0]) + 1, cadence)
        axis = Axis.along(cadence.time_grid, times, numbers)
        if cadence.min_coverage is None:
            return cls(axis, None, cadence.time_grid)
        sampling = None if cadence.rhythms else cadence.sampling
        return cls(axis, cadence.needed(np.unique(numbers), sites), sampling)

    @cached_property
    def _sampled_steps(self) -> Ints:
        return np.unique(self.axis.positions)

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
            needed = needed[:, np.searchsorted(self._sampled_steps, positions)]
            readings, incomplete = aggregate(readings, firsts, needed, how)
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


def _check_memory(sites: int, steps: int, cadence: Cadence) -> None:
    """Refuse a time axis on which the events of all sites would not fit in memory."""
    calendar = cadence.time_grid.clock.calendar
    edge = _BYTES_PER_STEP if calendar in (None, "timestamp") else _BYTES_PER_CFTIME_STEP
    if steps <= MAX_STEPS:  # The axis itself explains a longer one.
        fits_in_memory(
            steps * (edge + sites * _BYTES_PER_CELL),
            f"The events of {counted(sites, 'site')} by {steps:,} steps of {cadence.time_grid}",
            "Look for a mistyped time, or give a longer `step=`.",
        )


def how_for(how: How, name: str, labels: Sequence[str] | None) -> str | None:
    """Return the validated aggregation method that the option `how` gives the variable `name`."""
    if isinstance(how, Mapping):
        how = next((way for key, way in how.items() if named([name], key)), None)
    choices = ("first", "last", "mode") if labels is not None else HOWS
    return None if how is None else checks.choice("how", how, choices)

"""Data-quality checks, which are accumulated while a series is read and reported once at the end.

A *sentinel* is a number such as -9999 that files use as a code for a missing value.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import xarray as xr

from stes.detection.language.rule import Comparison
from stes.detection.series.readings import Readings
from stes.detection.thresholds.baseline import Fit
from stes.model import far, set_aside
from stes.runtime import InputError, Ints, counted, warn

Result = TypeVar("Result")


@dataclass(frozen=True)
class ValueSummary:
    """The range of one variable's values and counts of its defects. Summaries combine with `+`."""

    lowest: float = math.inf
    """The minimum value, not counting sentinels."""
    highest: float = -math.inf
    codes: frozenset[float] = frozenset()
    """The common sentinels for missing data, such as -9999, that occur among the values."""
    infinite: int = 0
    incomplete: int = 0
    """The number of aggregated steps that had some samples, but too few."""

    def __add__(self, other: "ValueSummary") -> "ValueSummary":
        return ValueSummary(
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
            self.codes | other.codes,
            self.infinite + other.infinite,
            self.incomplete + other.incomplete,
        )

    @property
    def span(self) -> str:
        """The range of the values as a phrase for messages, such as "runs from 0 to 12"."""
        if self.lowest > self.highest:
            return "has no values"
        return f"runs from {self.lowest:.7g} to {self.highest:.7g}"

    def report(self, name: str, series: xr.Dataset) -> None:
        """Warn of infinite values and incomplete steps, and refuse a sentinel far from the data."""
        codes = far(np.array(sorted(self.codes)), self.lowest, self.highest)
        if len(codes) and not series.attrs.get("keep_sentinels"):
            raise InputError(
                f"The variable {name} holds {codes[0]:g}, which looks like a code for a missing "
                f"value: apart from it, it {self.span}. Set those cells to NaN, or read the file "
                f"with `na_values=[{', '.join(f'{code:.10g}' for code in codes)}]`. If it is real, "
                "read it with `keep_sentinels=True`."
            )
        if self.infinite:
            warn(f"Took {counted(self.infinite, 'infinite value')} of {name} as missing.")
        if self.incomplete:
            warn(
                f"Took {counted(self.incomplete, 'incomplete step')} of {name} as missing. To "
                "accept steps that lack some samples, give for example `min_coverage=0.8`."
            )


@dataclass
class Diagnostics:
    """The running summary of each variable's values, over the tiles that have been read so far."""

    summaries: dict[str, ValueSummary] = field(default_factory=dict)
    subject: str = ""
    """The name of the variable from which the event levels were taken."""
    observed: list[Ints] = field(default_factory=list)
    """The positions of the sites that have any observation, in overlapping parts."""
    fits: dict[Comparison, list[Fit]] = field(default_factory=dict)
    """The thresholds of each comparison with a percentile, for one group of sites after another."""

    def add(self, name: str, summary: ValueSummary) -> None:
        """Merge the summary of one more block of the variable `name` into the running summary."""
        self.summaries[name] = self.summaries.get(name, ValueSummary()) + summary

    def collect(self, results: Iterable[tuple[Result, "Diagnostics"]]) -> Iterator[Result]:
        """Yield the results of parallel tasks, and merge each task's diagnostics into these."""
        for result, diagnostics in results:
            for name, summary in diagnostics.summaries.items():
                self.add(name, summary)
            self.observed = [np.unique(np.concatenate(self.observed + diagnostics.observed))]
            for leaf, fits in diagnostics.fits.items():
                self.fits.setdefault(leaf, []).extend(fits)
            self.subject = diagnostics.subject
            yield result


def summarised(readings: Readings) -> tuple[Readings, ValueSummary]:
    """Return the observations with infinite values set to missing, and a summary of them."""
    values = readings.value
    codes, lowest, highest = set_aside(values, sure=True)
    if lowest == -np.inf or highest == np.inf:
        infinite = np.isinf(values)
        readings, summary = summarised(
            readings.map(lambda cells: np.where(infinite, np.nan, cells))
        )
        return readings, summary + ValueSummary(infinite=int(infinite.sum()))
    return readings, ValueSummary(lowest, highest, frozenset(codes.astype(str).astype(float)))

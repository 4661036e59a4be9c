"""What is noticed about the values while they pass, and said once at the end."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import xarray as xr

from stes.detection.series.readings import Readings
from stes.model import far, set_aside
from stes.runtime import InputError, counted, warn

Result = TypeVar("Result")


@dataclass(frozen=True)
class Survey:
    """The range of one variable, and what was amiss in it. Surveys add up."""

    lowest: float = math.inf
    """Leaving aside `codes`."""
    highest: float = -math.inf
    codes: frozenset[float] = frozenset()
    """Those that occur of the usual codes for a missing value."""
    infinite: int = 0
    incomplete: int = 0
    """Coarse steps that had samples, but too few."""

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
            self.codes | other.codes,
            self.infinite + other.infinite,
            self.incomplete + other.incomplete,
        )

    @property
    def span(self) -> str:
        """The range in words."""
        if self.lowest > self.highest:
            return "has no values"
        return f"runs from {self.lowest:.7g} to {self.highest:.7g}"

    def tell(self, name: str, series: xr.Dataset) -> None:
        """Refuse a code for missing values that stands far from the data, and note the rest."""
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
class Tally:
    """The survey of each variable so far."""

    surveys: dict[str, Survey] = field(default_factory=dict)
    subject: str = ""
    """The variable that gave the levels."""

    def add(self, name: str, survey: Survey) -> None:
        """Count one more block."""
        self.surveys[name] = self.surveys.get(name, Survey()) + survey

    def collect(self, results: Iterable[tuple[Result, "Tally"]]) -> Iterator[Result]:
        """Pass on the results of tasks, and add up their tallies."""
        for result, tally in results:
            for name, survey in tally.surveys.items():
                self.add(name, survey)
            self.subject = tally.subject
            yield result


def surveyed(readings: Readings) -> tuple[Readings, Survey]:
    """The readings with infinite values made missing, and their survey."""
    values = readings.value
    codes, lowest, highest = set_aside(values, sure=True)
    if lowest == -np.inf or highest == np.inf:
        infinite = np.isinf(values)
        readings, survey = surveyed(readings.map(lambda cells: np.where(infinite, np.nan, cells)))
        return readings, survey + Survey(infinite=int(infinite.sum()))
    return readings, Survey(lowest, highest, frozenset(codes.astype(str).astype(float)))

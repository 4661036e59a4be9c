"""What is noticed about the values while they pass, and said once at the end."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import xarray as xr

from stes.detection.readings import Readings
from stes.model.errors import InputError, counted, warn

Result = TypeVar("Result")

MISSING_CODES = (-999.0, -999.9, -9999.0, -9999.9, -99999.0, -999999.0)


@dataclass(frozen=True)
class Survey:
    """The range of one variable, and what was amiss in it. Surveys add up."""

    lowest: float = math.inf
    """Leaving aside `MISSING_CODES`."""
    highest: float = -math.inf
    code: float = -math.inf
    """The highest of `MISSING_CODES` that occurs."""
    infinite: int = 0
    incomplete: int = 0
    """Coarse steps that had samples, but too few."""

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
            max(self.code, other.code),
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
        is_far = self.code > -math.inf and self.lowest > self.code / 2
        if is_far and not series.attrs.get("keep_sentinels"):
            raise InputError(
                f"The variable {name} holds {self.code:g}, which looks like a code for a missing "
                f"value: apart from it, it {self.span}. Set those cells to NaN, or read the file "
                f"with `na_values=[{self.code:g}]`. If it is real, "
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
    values, code = readings.value, -math.inf
    lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    if np.isnan(lowest):
        return readings, Survey()
    if np.isinf(lowest) or np.isinf(highest):
        infinite = np.isinf(values)
        readings, survey = surveyed(readings.map(lambda cells: np.where(infinite, np.nan, cells)))
        return readings, survey + Survey(infinite=int(infinite.sum()))
    if lowest <= MISSING_CODES[0]:
        coded = np.isin(values, np.array(MISSING_CODES).astype(values.dtype))
        code = float(np.fmax.reduce(values[coded], initial=-np.inf))
        lowest = np.fmin.reduce(values[~coded], initial=np.inf)
    return readings, Survey(float(lowest), float(highest), code)

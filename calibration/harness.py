"""The scenarios that calibrate a test. Each module of this package may list some as `SCENARIOS`."""

import importlib
import pkgutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import calibration
import stes

MOST_FALSE = 0.08
"""The share of runs that may have a false finding: 5%, and the sampling error of 200 runs."""
LEAST_POWER = 0.9


@dataclass(frozen=True)
class Scenario:
    """A kind of simulated data, and a question to ask of one analysis of it."""

    method: str
    data: str
    """What is simulated, in words for the table."""
    run: Callable[[int], bool]
    """Simulates and analyses one data set from a seed, and tells whether `counted` happened."""
    counted: str
    least: float = 0
    most: float = 1
    quick_runs: int = 4
    """How many seeds the test suite runs. They should take about a second in all."""

    @property
    def bound(self) -> str:
        return (
            f"≥ {self.least:.0%}" if self.least else f"≤ {self.most:.0%}" if self.most < 1 else ""
        )

    def holds(self, share: float) -> bool:
        return self.least <= share <= self.most


def null(
    method: str, data: str, run: Callable[[int], bool], *, most=MOST_FALSE, quick_runs=4
) -> Scenario:
    """Data with nothing to find. `run` tells whether the analysis had any false finding."""
    return Scenario(method, data, run, "any false finding", most=most, quick_runs=quick_runs)


def planted(
    method: str, data: str, run: Callable[[int], bool], *, least=LEAST_POWER, quick_runs=3
) -> Scenario:
    """Data with a known effect. `run` tells whether the analysis found it."""
    return Scenario(method, data, run, "effect found", least=least, quick_runs=quick_runs)


@cache
def scenarios() -> dict[str, Scenario]:
    """Every scenario, under the name "method: data"."""
    names = [found.name for found in pkgutil.walk_packages(calibration.__path__, "calibration.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    listed = [scenario for module in modules for scenario in getattr(module, "SCENARIOS", ())]
    return {f"{scenario.method}: {scenario.data}": scenario for scenario in listed}


def outcome(name: str, seed: int) -> bool:
    """Run one scenario on one seed."""
    with warnings.catch_warnings(action="ignore", category=stes.StesWarning):
        return bool(scenarios()[name].run(seed))

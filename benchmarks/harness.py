"""Timing, and the row that each benchmark yields.

A module `bench_<topic>.py` has functions `bench_<case>`, each of which yields rows. Each function
runs in a process of its own, whose peak memory is reported.
"""

import importlib
import math
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared" / "data"


class Skipped(Exception):
    """A benchmark cannot run here, for the reason given."""


@dataclass(frozen=True)
class Row:
    """One timing, beside its peer or baseline where there is one."""

    feature: str
    workload: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    least_ratio: float | None = None
    """The target for `peer_seconds / seconds`."""
    most_seconds: float | None = None
    most_gb: float | None = None
    peak_gb: float | None = None
    """The peak memory of the benchmark's process up to this row, unless given."""


def real(name: str) -> Path:
    """A file under ../shared/data."""
    if not DATA.is_dir():
        raise Skipped("the real files in ../shared/data are absent")
    return DATA / name


def timed(function: Callable[[], object], *, repeats: int = 5, budget: float = 3.0) -> float:
    """The best of `repeats` calls, or of as many as begin within `budget` seconds.

    Call the function once beforehand where compiling would use up the budget.
    """
    best, began = math.inf, time.perf_counter()
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() - began > budget:
            break
    return best


def timed_command(*arguments: object, output: str | None = "out") -> float:
    """The better of two runs of a whole `stes` command, which writes to a scratch `output`."""
    with tempfile.TemporaryDirectory() as scratch:
        line = [sys.executable, "-m", "stes", *map(str, arguments)]
        line += ["-o", f"{scratch}/{output}"] if output else []
        return timed(
            lambda: subprocess.run(line, check=True, capture_output=True),
            repeats=2,
            budget=math.inf,
        )


def measure(module: str, case: str) -> list[Row]:
    """The rows of one benchmark function, each with the peak memory so far."""
    rows = getattr(importlib.import_module(module), case)()
    return [replace(row, peak_gb=row.peak_gb or peak_gb()) for row in rows]


def peak_gb() -> float:
    processes = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(who).ru_maxrss for who in processes)
    return peak / 1e9 if sys.platform == "darwin" else peak * 1024 / 1e9

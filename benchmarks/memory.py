"""Run every command under a memory budget, on inputs that grow until it is refused.

    python -m benchmarks.memory [--budget 2GB] [WORD ...]

Each run is a row. Its estimate is the most that the job announced to the memory guard, with what it
held at that moment. Estimates and peaks leave out what the libraries hold before any data is read.
The exit status is 1 if a run passes the budget, misjudges its peak twofold, or is refused slowly.
This needs Linux.
"""

import argparse
import multiprocessing
import os
import resource
import shlex
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from dask.utils import parse_bytes

from benchmarks.memory_cases import CASES, Case

LIBRARIES = [
    *("pandas", "xarray", "netCDF4", "pyarrow.csv", "pyarrow.parquet", "geopandas", "numba"),
    *("scipy.stats", "scipy.cluster.hierarchy", "matplotlib.figure", "jinja2", "typer", "psutil"),
]
GROWTH = 5
"""Each input needs this many times the memory of the one before."""
REFUSAL_SECONDS = 10
REFUSED = 3
"""The exit status of a run that ends in `LimitError`."""
HEADER = "| Command | Input | Outcome | Estimate | Peak | Time | Target |\n" + "| --- " * 7 + "|"
FLOOR, ESTIMATE, PEAK = range(3)


@dataclass(frozen=True)
class Run:
    outcome: str
    """It is "finished", "refused", "stopped" by this benchmark, or the message of a failure."""
    floor: float
    estimate: float
    peak: float
    seconds: float

    def miss(self, budget: float) -> str:
        """Say which target the run misses, if any."""
        if self.outcome not in ("finished", "refused", "stopped"):
            return "failed"
        if self.peak > budget:
            return "over budget"
        if self.outcome == "refused":
            return "slow refusal" * (self.seconds > REFUSAL_SECONDS)
        ratio = (self.estimate - self.floor) / (self.peak - self.floor)
        is_large = self.peak - self.floor > (budget - self.floor) / 4
        is_high = ratio > 2 and self.outcome == "finished"
        return f"estimate {ratio:.1f}× peak" * (is_large and (ratio < 0.5 or is_high))


def command(line: str, budget: float, figures) -> None:
    """Run a command in this process, and note in `figures` what it announces and holds."""
    from stes.runtime import LimitError, memory

    guard, process = memory.fits_in_memory, psutil.Process()

    def noting(size, what, advice):
        figures[ESTIMATE] = max(figures[ESTIMATE], process.memory_info().rss + size)
        guard(size, what, advice)

    memory.fits_in_memory = noting
    from stes.cli.app import main

    os.dup2(os.open("messages", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    figures[FLOOR] = figures[ESTIMATE] = process.memory_info().rss
    try:
        main([*shlex.split(line), "--memory", str(budget)])
    except SystemExit as ending:
        sys.exit(REFUSED if isinstance(ending.__context__, LimitError) else ending.code)
    finally:
        figures[PEAK] = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def run(line: str, budget: float, patience: float, clock: str) -> Run:
    """Run a command in a new process. Stop it after `patience` seconds, or at twice the budget."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    figures = context.Array("d", 3, lock=False)
    child = context.Process(target=command, args=(line, budget, figures))
    child.start()
    began, seconds, peak = time.monotonic(), 0.0, 0
    while child.is_alive() and seconds < patience and peak < 2 * budget:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(child.pid)
            peak = max(peak, process.memory_info().rss)
            seconds = sum(process.cpu_times()[:2]) if clock == "cpu" else time.monotonic() - began
        child.join(0.05)
    outcome = "stopped" if child.is_alive() else "finished"
    child.kill()
    child.join()
    if child.exitcode and outcome != "stopped":
        message = (Path("messages").read_text().splitlines() or ["it was killed"])[-1]
        outcome = "refused" if child.exitcode == REFUSED else message[:200]
    return Run(outcome, figures[FLOOR], figures[ESTIMATE], max(peak, figures[PEAK]), seconds)


def runs(
    case: Case, most: int, budget: float, patience: float, clock: str
) -> Iterator[tuple[int, Run]]:
    """Yield each size with its run, until one is refused or goes wrong."""
    for number in range(most):
        size = round(case.size * (budget / 2e9 * GROWTH**number) ** (1 / case.power))
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            case.write(size)
            result = run(case.line.format(size), budget, patience, clock)
        yield size, result
        if result.outcome not in ("finished", "stopped") or result.peak > budget:
            return


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.memory", description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="Run the cases that have any.")
    parser.add_argument("--budget", type=parse_bytes, default="2GB")
    parser.add_argument("--patience", type=float, default=10, help="Stop a run after so long.")
    parser.add_argument("--runs", type=int, default=2, help="The most sizes of each input.")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    asked = parser.parse_args()

    print(HEADER)
    has_missed = False
    for case in CASES:
        if not any(word in f"{case.line} {case.unit}" for word in asked.words):
            continue
        for size, result in runs(case, asked.runs, asked.budget, asked.patience, asked.clock):
            miss = result.miss(asked.budget)
            has_missed |= bool(miss)
            estimate, peak = (
                f"{(x - result.floor) / 1e6:,.0f} MB" for x in (result.estimate, result.peak)
            )
            cells = case.name, f"{size:,} {case.unit}", result.outcome, estimate, peak
            cells += f"{result.seconds:.1f} s", f"**{miss}**" if miss else "met"
            print("|", " | ".join(cells), "|", flush=True)
        if result.outcome in ("finished", "stopped") and not miss:
            print(f"| {case.name} | | not yet refused | | | | |")
    sys.exit(has_missed)


if __name__ == "__main__":
    main()

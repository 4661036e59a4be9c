"""A whole `stes` command, beside the time that Python takes to import its libraries."""

import os
import shlex
from functools import cache, partial
from operator import attrgetter

from benchmarks.costs import measure_python
from benchmarks.harness import Row

TABLES = "typer, pandas, pyarrow.csv"
REPORTS = f"{TABLES}, numba, jinja2, matplotlib.figure"
LIBRARIES = {
    "--help": "typer, rich.markdown",
    "inspect": TABLES,
    "detect": f"{TABLES}, xarray",
    "watch": f"{TABLES}, xarray, numba",
    "track": f"{TABLES}, geopandas",
    "compare": f"{REPORTS}, xarray, scipy.cluster.hierarchy",
    "neighbors": f"{REPORTS}, xarray, scipy.cluster.hierarchy",
    "classify": f"{REPORTS}, xarray",
}
QUICK = 3
"""A run of fewer seconds is repeated, and the better of the two counts."""


def run_once(line, **variables):
    """A line of a shell, but for its first word. It may end in `< FILE`."""
    words, stdin = shlex.split(line), os.devnull
    if "<" in words:
        *words, _, stdin = words
    return measure_python("-m", "stes", *words, stdin=stdin, **variables)


def best_run(run):
    first = run()
    return min(first, run(), key=attrgetter("seconds")) if first.seconds < QUICK else first


@cache
def importing(libraries):
    """With no garbage collection and no clean-up, which a command can also do without."""
    program = f"import gc, os; gc.disable(); import {libraries}; os._exit(0)"
    return best_run(lambda: measure_python("-c", program)).seconds


def command_row(line, workload, *, repeat=True, **targets):
    name, run = line.split()[0], partial(run_once, line)
    baseline = "floor: importing its libraries", importing(LIBRARIES.get(name, REPORTS))
    return Row(f"stes {name}", workload, best_run(run) if repeat else run(), *baseline, **targets)

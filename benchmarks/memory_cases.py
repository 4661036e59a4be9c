"""The commands that `benchmarks.memory` runs, each with an input that can grow."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr


@dataclass(frozen=True)
class Case:
    line: str
    """The command, in which `{}` stands for the size."""
    unit: str
    write: Callable[[int], object]
    """Writes the input of a size to the working folder."""
    size: int
    """A size that takes about a third of a budget of 2 GB."""
    power: int = 1
    """Memory grows with this power of the size."""

    @property
    def name(self) -> str:
        return f"stes {self.line.split()[0]}"


# The runs import this module too, and must find stes unimported. So each writer imports for itself.
def table(frame, path):
    import stes

    stes.write_table(frame, path)


def gauges(sites, steps=730):
    """Daily rain, of which 5% reaches 10, at sites with a place and a `group`."""
    rain = np.random.default_rng(0).standard_exponential((sites, steps), np.float32)
    rain *= 10 / np.log(20)
    site = np.arange(sites)
    about = {"lon": site % 300 / 10, "lat": site // 300 / 100, "group": site % 3}
    coords = {"site": site, "time": pd.date_range("1981", periods=steps)}
    coords |= {name: ("site", values) for name, values in about.items()}
    xr.DataArray(rain, coords, ("site", "time"), "rain").to_netcdf("in.nc")


def wide(sites, steps):
    from benchmarks.inputs import rain

    table(rain(sites, steps).reset_index(), "in.csv")


def points(count):
    from benchmarks.inputs import incidents

    table(incidents(count), "in.parquet")


def heap(count, **columns):
    """Points at one place, all within one unit of time."""
    from benchmarks.inputs import incidents

    frame = incidents(count).assign(x=0.0, y=0.0, **columns)
    table(frame.assign(start=frame["start"] / frame["start"].max()), "in.parquet")


def cases(count):
    from benchmarks.inputs import episodes

    table(episodes(count), "in.parquet")


def speckle(steps):
    field = np.random.default_rng(0).random((steps, 200, 200), np.float32)
    axes = {"time": pd.date_range("2001", periods=steps), "y": range(200), "x": range(200)}
    xr.DataArray(field, axes, name="rain").to_netcdf("in.nc")


RAIN = "in.nc --when '>= 10'"
NEAR = "in.parquet --distance 0.6 --within 1.5"

CASES = [
    Case("inspect in.csv", "days of 1,000 sites in CSV", lambda n: wide(1000, n), 15_000),
    Case("detect in.nc --when '>= 2' -o out.parquet", "sites by 730 days", gauges, 11_000),
    Case(f"detect {RAIN} --step {{}}s", "seconds in a step", lambda _: gauges(50), 7, -1),
    Case(f"compare {RAIN}", "sites", gauges, 3000, 2),
    Case(f"neighbors {RAIN} --k {{}}", "neighbours of 12,000 sites", lambda _: gauges(12_000), 400),
    Case(f"classify {RAIN} --label group", "sites", gauges, 30_000),
    Case(f"network {RAIN} --within 1D", "sites", gauges, 12_000),
    Case(f"select {RAIN} --keep 10", "sites", gauges, 2500, 2),
    Case(f"change {RAIN}", "sites by 10 years", lambda n: gauges(n, 3650), 5000),
    Case(
        "precursors in.nc --when 'light: >= 5' --when 'heavy: >= 10' --within 2D",
        "sites",
        gauges,
        20_000,
    ),
    Case("watch in.csv --when '>= 10'", "sites", lambda n: wide(n, 20), 2200, 2),
    Case("track in.nc --when '> 0.9' -o out.parquet", "steps of speckle", speckle, 100),
    Case(f"sequences {NEAR}", "points", points, 150_000),
    Case(f"sequences {NEAR}", "points at one place", heap, 4000, 2),
    Case(f"graphs {NEAR} --min-support 0.01", "points", points, 200_000),
    Case(f"graphs {NEAR} --min-support 0.5", "points at one place", heap, 400, 2),
    Case(
        f"graphs {NEAR} --min-support 0.5 --worlds {{}}",
        "worlds",
        lambda _: heap(20, position_error=0.3),
        10**9,
    ),
    Case("rules in.parquet --min-support 0.02", "cases of 8 intervals", cases, 200_000),
    Case("predict in.parquet --outcome a --at 60D", "cases of 8 intervals", cases, 150_000),
    Case("scales in.parquet", "points", points, 500_000),
    Case("forecast in.parquet --cell 1 --horizon 100", "points", points, 200_000),
]

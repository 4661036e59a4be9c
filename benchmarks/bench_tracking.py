"""Tracking on grids and in reports."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import netCDF4
import numpy as np
from scipy import ndimage

import stes
from benchmarks.harness import Row, real, timed, timed_command

ROWS, COLUMNS, STEPS = 180, 360, 3650


def write_weather(path: Path, steps: int = STEPS) -> None:
    """A global field of smooth anomalies, some 15 cells across, that drift east and fade."""
    random = np.random.default_rng(0)
    with netCDF4.Dataset(path, "w") as file:
        axes = {"time": np.arange(steps), "lat": np.arange(ROWS) - 89.5, "lon": np.arange(COLUMNS)}
        for name, values in axes.items():
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name)[:] = values
        file["time"].units = "days since 2001-01-01"
        anomaly, field = (
            file.createVariable("anomaly", "f4", tuple(axes)),
            np.zeros((ROWS, COLUMNS)),
        )
        for step in range(steps):
            fresh = ndimage.gaussian_filter(random.normal(size=field.shape), 4, mode="wrap")
            field = 0.9 * np.roll(field, 2, axis=1) + 0.436 * fresh / fresh.std()
            anomaly[step] = field


def bench_globe() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        write_weather(path := Path(folder, "weather.nc"))
        stes.track(stes.read_grid(path).isel(time=slice(9)), "> 1")
        sizes = []
        seconds = timed(lambda: sizes.append(len(stes.track(stes.read_grid(path), "> p90"))))
        workload = f"360 by 180 cells by 3,650 steps, above p90: {sizes[0]:,} regions"
        yield Row("track", workload, seconds, most_seconds=60, most_gb=2)
        seconds = timed_command("track", path, "--when", "> p90", output="tracks.parquet")
        yield Row("stes track", workload, seconds, most_seconds=60)


def bench_rain() -> Iterator[Row]:
    path = real("netcdf/pr_day_HadGEM2-CC_360day_2095.nc")
    rules = "--when", "wet: > p90", "--when", "dry: < p20"
    seconds = timed_command("track", path, *rules, output="tracks.csv")
    yield Row("stes track", "36 by 36 cells by 360 days, wet and dry", seconds)


def bench_reports() -> Iterator[Row]:
    path = real("regions/hek_2012_02")
    reports = stes.read_events(path)
    with warnings.catch_warnings(action="ignore"):
        yield Row("track", "3,415 solar reports, by overlap", timed(lambda: stes.track(reports)))
        seconds = timed(lambda: stes.track(reports, interpolate="1h"))
    yield Row("track", "3,415 solar reports, interpolated hourly", seconds)
    yield Row("stes track", "3,415 solar reports", timed_command("track", path, output="t.csv"))

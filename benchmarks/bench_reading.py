"""Reading series and events, and writing results."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import xarray as xr

import stes
from benchmarks.harness import Row, real, timed, timed_command
from stes.io.write import write_table


def long_table(sites: int, days: int) -> tuple[pa.Table, np.ndarray]:
    """Daily rain, site by site, and the same as a site-by-time array."""
    rng = np.random.default_rng(0)
    rain = (rng.gamma(0.5, 8, (sites, days)) * (rng.random((sites, days)) < 0.4)).round(1)
    ids = pa.array([f"US{site:09}" for site in range(sites)])
    columns = {
        "station": ids.take(np.repeat(np.arange(sites), days)),
        "date": np.tile(np.datetime64("1990-01-01") + np.arange(days), sites),
        "prcp": rain.ravel(),
    }
    return pa.table(columns), rain


def point_table(count: int) -> pd.DataFrame:
    """Events of ten types, over a year."""
    rng = np.random.default_rng(0)
    seconds = rng.integers(365 * 86_400, size=count).astype("m8[s]")
    return pd.DataFrame(
        {
            "type": rng.choice([f"type {number}" for number in range(10)], count),
            "start": np.datetime64("2020-01-01") + seconds,
            "lon": rng.uniform(-100, -90, count).round(5),
            "lat": rng.uniform(30, 40, count).round(5),
        }
    )


def bench_long_csv() -> Iterator[Row]:
    """The target is twice the time of Arrow's bare read, plus a second."""
    table, rain = long_table(1_000, 10_000)
    prcp = table["prcp"].cast(pa.string()).to_pandas()
    prcp[::1000] = "<0.1"
    forms = {
        "long CSV, 10 million rows": table,
        "the same, rows shuffled": table.take(np.random.default_rng(0).permutation(len(table))),
        "the same, with bounds such as <0.1": table.set_column(2, "prcp", pa.array(prcp)),
    }
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "long.csv")
        for workload, form in forms.items():
            pyarrow.csv.write_csv(form, path, pyarrow.csv.WriteOptions(quoting_style="none"))
            found = stes.read_series(path)["prcp"].to_numpy()
            assert (found == rain)[:, 1:1000].all()
            arrow = timed(lambda: pyarrow.csv.read_csv(path), repeats=3)
            ours = timed(lambda: stes.read_series(path), repeats=3)
            yield Row(
                "read_series", workload, ours, "pyarrow.csv", arrow, most_seconds=2 * arrow + 1
            )


def bench_wide_csv() -> Iterator[Row]:
    _, rain = long_table(2_000, 5_000)
    frame = pd.DataFrame(rain.T, pd.date_range("1990", periods=5_000, name="date")).add_prefix("s")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "wide.csv")
        write_table(frame, path, index=True)
        assert (stes.read_series(path)["value"].to_numpy() == rain).all()
        yield Row(
            "read_series",
            "wide CSV, 2,000 sites by 5,000 days",
            timed(lambda: stes.read_series(path), repeats=3),
            "pandas.read_csv",
            timed(lambda: pd.read_csv(path, index_col=0, parse_dates=True), repeats=3),
        )


def bench_lazy_grid() -> Iterator[Row]:
    field = np.random.default_rng(0).random((1_500, 180, 360), np.float32)
    coords = {"time": pd.date_range("1990", periods=1_500), "lat": np.arange(-89.5, 90)}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "grid.nc")
        xr.DataArray(field, coords | {"lon": np.arange(360.0)}, name="rain").to_netcdf(path)

        def ours() -> float:
            return float(stes.read_series(path)["rain"].max())

        def plain() -> float:
            with xr.open_dataset(path, chunks="auto") as grid:
                return float(grid["rain"].max())

        assert ours() == plain()
        workload = "one pass over a grid of 64,800 cells by 1,500 days"
        yield Row(
            "read_series", workload, timed(ours, repeats=3), "xarray", timed(plain, repeats=3)
        )


def bench_event_files() -> Iterator[Row]:
    events = point_table(1_000_000)
    with tempfile.TemporaryDirectory() as scratch:
        path, other = Path(scratch, "events.csv"), Path(scratch, "pandas.csv")
        yield Row(
            "write_table",
            "a million events as CSV",
            timed(lambda: write_table(events, path), repeats=3),
            "pandas.to_csv",
            timed(lambda: events.to_csv(other, index=False), repeats=1),
        )
        assert (stes.read_events(path) == events).all(axis=None)
        yield Row(
            "read_events",
            "a million events from CSV",
            timed(lambda: stes.read_events(path), repeats=3),
            "pandas.read_csv",
            timed(lambda: pd.read_csv(path, parse_dates=["start"]), repeats=3),
        )


def bench_write_matrix() -> Iterator[Row]:
    matrix = pd.DataFrame(np.random.default_rng(0).random((5_000, 5_000)))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "matrix.csv")
        yield Row(
            "write_table",
            "a 5,000 by 5,000 matrix as CSV",
            timed(lambda: write_table(matrix, path, index=True), repeats=2),
            "pandas.to_csv, scaled from 500 rows",
            10 * timed(lambda: matrix[:500].to_csv(path), repeats=1),
        )


def bench_inspect() -> Iterator[Row]:
    for name in ("stations/northeast_prcp_2012-2016.dly", "points/noaa_storm_events_2019q1.csv"):
        yield Row(
            "stes inspect", Path(name).name, timed_command("inspect", real(name), output=None)
        )

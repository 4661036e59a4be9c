"""Detection in memory and from chunked files, the learned detectors, and streams."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr

import stes
from benchmarks.harness import Row, real, timed, timed_command

DAYS = 14_610


def rain(sites, steps, seed=0):
    """Tenths of a millimetre as float32, of which 5% reach 10."""
    amounts = np.random.default_rng(seed).standard_exponential((sites, steps), np.float32)
    return np.round(amounts * np.float32(10 / np.log(20)), 1)


def gauges(sites, steps, freq="D"):
    time = pd.date_range("1981", periods=steps, freq=freq)
    return xr.DataArray(rain(sites, steps), {"time": time}, ("site", "time"), name="rain")


def bench_rules():
    series = gauges(2000, DAYS - 1)  # whole weeks

    def spells():
        wet = series >= 10
        return (
            (wet.rolling(time=3).sum() == 3)[:, ::-1].rolling(time=3, min_periods=1).max()[:, ::-1]
        )

    def relative():
        return series > series.quantile(0.95, "time")

    def weekly():
        return series.resample(time="7D").sum(min_count=7) >= 40

    for feature, when, options, plain in [
        ("detect, runs of 3", ">= 10", {"min_duration": 3}, spells),
        ("detect, percentile", "> p95", {}, relative),
        ("detect, weekly sums", ">= 40", {"step": "7D", "how": "sum"}, weekly),
    ]:
        differing = stes.detect(series, when, **options).is_event() != plain().values
        # xarray's float32 sums and quantiles may fall on the other side of a tie.
        assert differing.mean() < 1e-3
        seconds = timed(lambda: stes.detect(series, when, **options))  # noqa: B023
        yield Row(feature, "2,000 sites by 40 years", seconds, "xarray", timed(plain, repeats=1))

    events = stes.detect(series, ">= 10")
    yield Row("detect", "2,000 sites by 40 years", timed(lambda: stes.detect(series, ">= 10")))
    yield Row("to_table", "1.4 million events", timed(events.to_table))
    yield Row("then", "2,000 sites by 40 years", timed(lambda: events.then(events, within=5)))
    some = series[:200]
    by_day = timed(lambda: stes.detect(some, "> p90", day_window=15))
    yield Row("detect, percentile by day of year", "200 sites by 14,610 days", by_day)


def bench_learned():
    from sklearn.ensemble import IsolationForest

    series = gauges(500, DAYS)
    seconds = timed(lambda: stes.detect(series, stes.Anomalies()))
    yield Row("detect, anomalies", "500 sites by 14,610 days", seconds)
    forest = stes.Learned(IsolationForest(), window=5)
    seconds = timed(lambda: stes.detect(series[:20, :3650], forest), repeats=1)
    yield Row("detect, isolation forest", "20 sites by 3,650 days", seconds)


def write_grid(path, side, chunks):
    """`side` by `side` cells. A few blocks of rain are reused, since drawing them is slow."""
    with netCDF4.Dataset(path, "w") as file:
        for name, size in (("time", DAYS), ("y", side), ("x", side)):
            file.createDimension(name, size)
            file.createVariable(name, "i4", name)[:] = np.arange(size)
        file["time"].units = "days since 1981-01-01"
        variable = file.createVariable("rain", "f4", ("time", "y", "x"), chunksizes=chunks)
        axis = 0 if chunks[0] < DAYS else 1
        shape = (487, side, side) if axis == 0 else (DAYS, chunks[1], side)
        block = rain(shape[0], shape[1] * side).reshape(shape)
        for first in range(0, variable.shape[axis], shape[axis]):
            variable[(slice(None),) * axis + (slice(first, first + shape[axis]),)] = block


def chunked(label, chunks, rules):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "rain.nc")
        write_grid(path, 200, chunks)
        workload = f"40,000 cells by 14,610 days, chunked by {label}"
        for rule in rules:
            with xr.open_dataset(path) as grid:
                seconds = timed(lambda: stes.detect(grid, rule), repeats=1)  # noqa: B023
            yield Row(f"detect {rule}, from NetCDF", workload, seconds, most_gb=4)
        seconds = timed_command("detect", path, "--when", rules[0], output="events.nc")
        yield Row("stes detect -o events.nc", workload, seconds)


def bench_chunked_by_time():
    yield from chunked("time", (1, 200, 200), [">= 10", "> p95"])


def bench_chunked_by_space():
    yield from chunked("space", (DAYS, 10, 10), [">= 10"])


def bench_command():
    path = real("stations/northeast_prcp_in.csv")
    seconds = timed_command("detect", path, "--when", ">= 1", output="events.csv")
    yield Row("stes detect", "53 gauges by 1,827 days", seconds)


def bench_stream():
    frame = gauges(500, 5000).to_pandas().T.astype(np.float64)
    options = {"min_duration": 2, "join_gap": 1}
    batch = stes.similarity(stes.detect(frame, ">= 10", **options), measure="ratio")
    for size in (1, 100):
        chunks = [frame.iloc[first : first + size] for first in range(0, len(frame), size)]
        stream = stes.SimilarityStream(">= 10", measure="ratio", **options)
        began = time.perf_counter()
        for chunk in chunks:
            stream.update(chunk)
        result = stream.similarity()
        seconds = time.perf_counter() - began
        np.testing.assert_allclose(result, batch, atol=1e-9)
        workload = f"500 sites by 5,000 steps, {size} at a time"
        yield Row("SimilarityStream", workload, seconds, most_seconds=5)


def bench_watch():
    frame = gauges(500, 20_000).to_pandas().T
    long = frame[:10_000].stack().rename("rain")
    for layout, table, steps in (("wide", frame, 20_000), ("long", long, 10_000)):
        with tempfile.TemporaryDirectory() as scratch:
            table.to_csv(f"{scratch}/rain.csv")
            line = [sys.executable, "-m", "stes", "watch", "--when", ">= 10"]
            line += ["--checkpoint", f"{scratch}/state", "-o", f"{scratch}/out.jsonl"]
            with Path(scratch, "rain.csv").open() as rows:
                began = time.perf_counter()
                subprocess.run(line, stdin=rows, check=True, capture_output=True)
                seconds = time.perf_counter() - began
        workload = f"500 sites by {steps:,} steps, {layout} CSV"
        yield Row("stes watch", workload, seconds, most_seconds=steps / 1000)

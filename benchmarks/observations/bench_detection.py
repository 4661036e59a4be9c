"""Each detector, in memory and from chunked files."""

from functools import partial

import netCDF4
import numpy as np
import pandas as pd
import xarray as xr
from naive.observations import shapes
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.signal import find_peaks
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import Feature, Peer, Row, Skipped, floor, tenfold
from benchmarks.inputs import SEED, STEPS
from stes.runtime.parallel import slices

COMPARING = "floor: xarray compares, and keeps no levels"
TEMPLATE = np.array([0, 1, 3, 6, 3, 1, 0])


def temperatures(sites, days=3_654):
    """A seasonal cycle, under weather that lasts a few days."""
    noise = np.random.default_rng(SEED).normal(0, 6, (sites, days))
    values = 10 - 9 * np.cos(np.arange(days) / 58.13) + ndimage.gaussian_filter1d(noise, 1)
    return xr.DataArray(values, {"time": pd.date_range("1993", periods=days)}, ("site", "time"))


def detector(name, when, peer, run, tolerance=1e-6, **options):
    """A feature whose peer gives the event cells."""
    ours = partial(stes.detect, when=when, **options)
    return Feature(f"detect, {name}", ours, Peer(peer, run, stes.EventMatrix.is_event, tolerance))


def warm(series):
    return series >= 20


def spells(series):
    return ndimage.binary_opening(series >= 20, np.ones((1, 3)))


def joined(series):
    return ndimage.binary_closing(series >= 20, np.ones((1, 3))) | (series >= 20)


def above_the_season(series):
    values, days = series.to_numpy(), series["time"].dt.dayofyear.to_numpy()
    windows = (abs((days - day + 182) % 365 - 182) <= 7 for day in range(367))
    limits = np.column_stack([np.quantile(values[:, near], 0.9, axis=1) for near in windows])
    return values > limits[:, days]


def robust_scores(series):
    frame = series.to_pandas().T
    seasons = frame.index.day_of_year * 24 // 367
    deviations = (frame - frame.groupby(seasons).transform("median")).abs()
    return (deviations >= 3.5 * 1.4826 * deviations.groupby(seasons).transform("median")).T


def bench_rules():
    yield from tenfold(
        "sites by 10 years",
        temperatures,
        300,
        detector("threshold", ">= 20", COMPARING, warm),
        detector("function", warm, COMPARING, warm),
        detector("runs of 3", ">= 20", "SciPy", spells, min_duration=3),
        detector("gaps joined", ">= 20", "SciPy", joined, join_gap=2),
        detector(
            "percentile", "> p95", "xarray", lambda series: series > series.quantile(0.95, "time")
        ),
        detector(
            "weekly sums",
            ">= 120",
            "xarray",
            lambda series: series.resample(time="7D").sum() >= 120,
            step="7D",
            how="sum",
        ),
    )


def bench_seasons():
    yield from tenfold(
        "sites by 10 years",
        temperatures,
        100,
        detector("percentile by day", "> p90", "NumPy", above_the_season, 1e-2, day_window=15),
        detector("anomalies", stes.Anomalies(), "pandas, by season", robust_scores, 2e-3),
    )


def bench_spells():
    """Warm spells as ETCCDI defines them, in the standard calendar and in two of models."""
    try:
        from xclim.compute import warm_spell_duration_index
        from xclim.core.calendar import percentile_doy
    except ImportError:
        raise Skipped("xclim is not installed") from None

    def theirs(series, by_year=True):
        limits = percentile_doy(series.sel(time=slice("1961", "1990")), 5, 90).squeeze()
        return warm_spell_duration_index(series, limits, resample_before_rl=by_year)

    spells = partial(stes.detect, when="> p90", baseline=(1961, 1990), day_window=5, min_duration=6)
    for calendar in ("standard", "noleap", "360_day"):
        time = xr.date_range("1961", "2020-12-30", calendar=calendar)
        series = temperatures(400, len(time)).astype(np.float32).assign_coords(time=time)
        series.attrs["units"] = "degC"
        theirs(series[:2]), theirs(series[:2], by_year=False), spells(series[:2])
        workload = f"400 sites by 60 years, {calendar} calendar"
        ours, plain = (measure(partial(spells, series, in_base=way)) for way in ("exclude", "keep"))
        usual, whole = (timed(partial(theirs, series, each), repeats=1) for each in (True, False))
        feature, peer = "detect, warm spells", "xclim, without its bootstrap"
        yield Row(feature, workload, ours, peer, usual, least_ratio=10)
        yield Row(f"{feature}, in_base=keep", workload, plain, peer, usual, least_ratio=10)
        # This setting gives stes's own spells, which cross New Year, and is xclim's fastest.
        yield Row(
            f"{feature}, in_base=keep", workload, plain, "xclim, resample_before_rl=False", whole
        )


def windows(series, size):
    return sliding_window_view(series.to_numpy(), size, axis=1)


def forests(series):
    outliers = [IsolationForest(random_state=0).fit_predict(row) < 0 for row in windows(series, 5)]
    return np.pad(outliers, ((0, 0), (2, 2)))


def trained(series):
    """Learn from the first site's events."""
    described = windows(series, 5)
    model = LogisticRegression().fit(described[0], series[0, 2:-2] >= 20)
    found = model.predict(described.reshape(-1, 5)).reshape(len(series), -1)
    return np.pad(found, ((0, 0), (2, 2)))


def bench_learned():
    forest = stes.Learned(IsolationForest(), window=5)
    feature = detector("isolation forest", forest, "scikit-learn", forests, 1e-2)
    yield from tenfold("sites by 10 years", temperatures, 2, feature)
    known = stes.detect(temperatures(1), ">= 20")
    classifier = stes.Learned(LogisticRegression(), window=5, known_events=known)
    feature = detector("classifier", classifier, "scikit-learn", trained, 1e-2)
    yield from tenfold("sites by 10 years", temperatures, 100, feature)


def changing(sign, series):
    changes = sign * np.diff(series) > 0
    return np.pad(changes, ((0, 0), (0, 1))) | np.pad(changes, ((0, 0), (1, 0)))


def template_distances(series):
    stretches = windows(series, len(TEMPLATE))
    return stretches @ (TEMPLATE - TEMPLATE.mean()) / stretches.std(axis=2)


def bench_shapes():
    def shape(kind, peer, **options):
        ours = partial(stes.detect, when=stes.Shape(kind, **options))
        return Feature(f"detect, {kind}", ours, peer)

    def tops(sign, series):
        return [find_peaks(row, prominence=5) for row in sign * series.to_numpy()]

    def turn(kind, sign):
        return shape(kind, floor("SciPy finds the tops", partial(tops, sign)), prominence=5)

    yield from tenfold(
        "sites by 10 years",
        temperatures,
        100,
        shape("increase", floor("NumPy marks the cells", partial(changing, 1))),
        shape("decrease", floor("NumPy marks the cells", partial(changing, -1))),
        turn("peak", 1),
        turn("trough", -1),
        shape("template", floor("NumPy correlates", template_distances), template=TEMPLATE),
    )
    yield from tenfold(
        "values",
        lambda days: temperatures(1, days).to_numpy()[0],
        20_000,
        Feature(
            "Shape.find, sustain",
            stes.Shape("sustain", tolerance=1).find,
            Peer("naive twin", lambda values: shapes.sustains(values.tolist(), 1, 2), np.transpose),
        ),
    )


def write_grid(chunks):
    """200 by 200 cells, of which 5% reach 10. A block is reused, since drawing rain is slow."""
    axis = 0 if chunks[0] < STEPS else 1
    shape = (487, 200, 200) if axis == 0 else (STEPS, chunks[1], 200)
    amounts = np.random.default_rng(0).standard_exponential(shape, np.float32)
    block = np.round(amounts * np.float32(10 / np.log(20)), 1)
    with netCDF4.Dataset("rain.nc", "w") as file:
        for name, size in (("time", STEPS), ("y", 200), ("x", 200)):
            file.createDimension(name, size)
            file.createVariable(name, "i4", name)[:] = np.arange(size)
        file["time"].units = "days since 1981-01-01"
        variable = file.createVariable("rain", "f4", ("time", "y", "x"), chunksizes=chunks)
        for part in slices(variable.shape[axis], shape[axis]):
            variable[(slice(None),) * axis + (part,)] = block


def chunked(label, chunks, rules):
    def one_pass():
        with xr.open_dataset("rain.nc", chunks="auto") as grid:
            return float((grid["rain"] >= 10).sum())

    write_grid(chunks)
    workload, reading = f"40,000 cells by {STEPS:,} days, chunked by {label}", timed(one_pass)
    for rule in rules:
        with xr.open_dataset("rain.nc") as grid:
            cost = measure(partial(stes.detect, grid, rule), repeats=1)
        baseline = "floor: xarray counts the cells above a value"
        yield Row(f"detect {rule}, from NetCDF", workload, cost, baseline, reading, most_gb=4)


def bench_chunked_by_time():
    yield from chunked("time", (1, 200, 200), [">= 10", "> p95"])


def bench_chunked_by_space():
    yield from chunked("space", (STEPS, 10, 10), [">= 10"])

"""Forecasts: their cost, and their skill beside gradient boosting on lagged counts."""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter
from sklearn.ensemble import HistGradientBoostingRegressor

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import Row, Tenfold, real
from stes.forecast.baseline import static_baseline
from stes.forecast.hawkes.grid import Grid

ONCE = {"repeats": 1, "budget": 0}
LAGS = (1, 3, 7, 30, 120, 10**6)
RECORDS = {
    "San Jacinto": ("san_jacinto_quakes_km.csv.gz", 4, "2016-01-01"),
    "Vancouver": ("vancouver_thefts_2020.csv.gz", 250, "2020-10-01"),
}


def backtest(table, cell, after=None):
    return stes.fit_forecast(table, cell=cell, horizon="1D").backtest(confirm_after=after)


def daily_counts(table, cell):
    """The events by (day, row, column), and each event's day and flat cell."""
    day = (table["start"] - table["start"].min().floor("D")).dt.days.to_numpy()
    row, column = ((table[name] // cell - table[name].min() // cell).astype(int) for name in "yx")
    counts = np.zeros((day.max() + 1, row.max() + 1, column.max() + 1), np.float32)
    np.add.at(counts, (day, row, column), 1)
    return counts, day, (row * counts.shape[2] + column).to_numpy()


def boosted_gain(table, cell, after):
    """The gain of Poisson gradient boosting on each cell's own, nearby and total lagged rates."""
    counts, day, cells = daily_counts(table.sort_values("start"), cell)
    counts, days = counts[:-1], np.arange(len(counts) - 1)
    before = counts.cumsum(axis=0) - counts
    features = [np.broadcast_to(days[:, None, None] % 7, counts.shape)]
    for lag in LAGS:
        rates = (before - before[np.maximum(days - lag, 0)]) / days.clip(1, lag)[:, None, None]
        total = np.broadcast_to(rates.sum(axis=(1, 2), keepdims=True), counts.shape)
        features += [rates, gaussian_filter(rates, (0, 1, 1))] + [total] * (lag in (1, 7))
    features = np.stack(features, axis=-1, dtype=np.float32).reshape(len(days), -1, len(features))
    first = (pd.Timestamp(after) - table["start"].min().floor("D")).days
    model = HistGradientBoostingRegressor(
        loss="poisson", min_samples_leaf=200, l2_regularization=10, max_iter=200, random_state=0
    )
    model.fit(np.concatenate(features[30:first]), counts[30:first].ravel())
    expected = model.predict(np.concatenate(features[first:])).reshape(len(days) - first, -1)
    grid = Grid(cell, cell, 0, 0, counts.shape[2], counts.shape[1], None)
    baseline = static_baseline(cells[day < first], first, grid)
    later = counts[first:].reshape(expected.shape)
    return (later * np.log(expected / baseline) - expected + baseline).sum() / later.sum()


def bench_skill():
    for name, (file, cell, after) in RECORDS.items():
        with warnings.catch_warnings(action="ignore", category=stes.StesWarning):
            table = stes.read_events(real(f"points/{file}"))
        ours, began = backtest(table, cell, after).skill["gain"][0], time.perf_counter()
        theirs = boosted_gain(table, cell, after)
        seconds = time.perf_counter() - began
        assert ours > theirs, (ours, theirs)
        cost = measure(partial(backtest, table, cell, after), **ONCE)
        peer = f"gradient boosting on lagged counts, with a gain of {theirs:.3f}"
        yield Row("fit_forecast, backtest", f"{name}, a gain of {ours:.3f}", cost, peer, seconds)


def bench_million(background=19_400):
    """Fit four years, then fit the first three again and forecast each day of the last."""
    usual, large = (
        stes.datasets.triggered_events(background=scale * background, days=4 * 365)
        for scale in (1, 10)
    )
    cost, large_cost = (measure(partial(backtest, each, 200), **ONCE) for each in (usual, large))
    counting = [timed(partial(daily_counts, each, 200), **ONCE) for each in (usual, large)]
    feature, floor = (
        "fit_forecast, a year's daily backtest",
        "floor: NumPy counts each cell and day",
    )
    growth = Tenfold(large_cost)
    yield Row(feature, f"{len(usual):,} events", cost, floor, counting[0], tenfold=growth)
    limits = {"most_seconds": 60, "most_gb": 4}
    yield Row(feature, f"{len(large):,} events", large_cost, floor, counting[1], **limits)

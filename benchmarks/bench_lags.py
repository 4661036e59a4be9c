"""Lags, tolerance, coincidence, synchronisation and significance."""

import contextlib
import io
import time
from functools import partial

import numpy as np
from numpy.testing import assert_allclose
from scipy.signal import lfilter

import stes
from benchmarks.bench_similarity import STEPS, daily, random_cells
from benchmarks.harness import Row, timed


def bench_lags():
    for sites in 50, 2000:
        events = daily(random_cells(sites, 0.05))
        jobs = {
            "similarity, lag 1": partial(stes.similarity, events, lag=1),
            "similarity, tolerance 1": partial(stes.similarity, events, tolerance=1),
            "best_lag, -10 to 10": partial(stes.best_lag, events, 10),
        }
        for feature, job in jobs.items():
            yield Row(feature, f"{sites:,} sites by {STEPS:,} steps, 5% events", timed(job))


def pyunicorn(cells, within, *analysis):
    """Its result, turned so that rows lead, and the time of the analysis alone."""
    from pyunicorn.eventseries import EventSeries

    series = EventSeries(cells.T.astype(int), taumax=within)
    with contextlib.redirect_stderr(io.StringIO()):
        start = time.perf_counter()
        result = series.event_series_analysis(*analysis)
        return result.T, time.perf_counter() - start


def from_cells(function, cells, **options):
    return function(stes.EventMatrix.from_array(cells), **options)


def bench_pyunicorn():
    cells = np.random.default_rng(0).random((200, 15_000)) < 0.05
    workload = "200 sites by 15,000 steps, 5% events"
    job = partial(from_cells, stes.coincidence, cells, within=3)
    rates, peer = job(), 0
    for rate, window in ("precursor", "advanced"), ("trigger", "retarded"), ("around", "symmetric"):
        expected, seconds = pyunicorn(cells, 3, "ECA", "directed", window)
        assert_allclose(rates[rate], expected, rtol=1e-6)
        peer += seconds
    yield Row("coincidence, three rates", workload, timed(job), "pyunicorn", peer, 10)

    job = partial(from_cells, stes.synchronization, cells, within=3)
    expected, peer = pyunicorn(cells, 3, "ES")
    assert_allclose(job(), expected)
    yield Row("synchronization, within 3", workload, timed(job), "pyunicorn", peer, 10)


def bench_significance():
    steps = 10_957
    noise = np.random.default_rng(0).standard_normal((300, steps))
    values = lfilter([0.7], [1, -0.7], noise) + np.sin(2 * np.pi * np.arange(steps) / 365.25)
    cells = values > np.quantile(values, 0.95)
    cells[1, ::3] = cells[0, ::3]
    gaps = np.random.default_rng(1).random(cells.shape) < 0.05
    for name, events in ("", daily(cells)), (", 5% missing", daily(cells, missing=gaps)):
        pairs = stes.significance(events)
        assert 0.02 <= (pairs["p"] <= 0.05).mean() <= 0.07
        assert pairs.query("site == 0 and other == 1")["q"].item() <= 0.05
        seconds = timed(partial(stes.significance, events))
        workload = f"300 sites by 30 years{name}, 999 surrogates and more for a planted pair"
        yield Row("significance", workload, seconds, most_seconds=10)

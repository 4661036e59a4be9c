"""Benchmarks of lags, tolerance, coincidence, synchronisation and the tests against chance."""

import contextlib
import io
import time
from dataclasses import replace
from functools import partial
from operator import itemgetter
from types import SimpleNamespace

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import ndimage
from scipy.signal import lfilter
from scipy.stats import rankdata

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import PAIRS, Feature, Peer, Row, floor, tenfold
from benchmarks.inputs import gauge_events
from benchmarks.products import jaccard, planes


def gauges(sites, years=6):
    events = gauge_events(sites, years)
    return SimpleNamespace(events=events, planes=planes(events), cells=events.is_event())


def best_of_lags(given):
    best = np.max([jaccard(*given.planes, lag) for lag in range(6)], axis=0)
    return np.maximum(best, best.T)


def widened(given):
    event, seen = given.planes
    return jaccard(ndimage.maximum_filter1d(event, 3, axis=1), seen)


def bench_lags():
    yield from tenfold(
        "gauges by 6 years, with gaps",
        gauges,
        200,
        Feature(
            "similarity, lag 1",
            lambda given: stes.similarity(given.events, lag=1),
            Peer("NumPy products", lambda given: jaccard(*given.planes, lag=1)),
            PAIRS,
        ),
        Feature(
            "similarity, tolerance 1",
            lambda given: stes.similarity(given.events, tolerance=1),
            floor("NumPy products of widened events, not paired", widened),
            PAIRS,
        ),
        Feature(
            "best_lag, -5 to 5",
            lambda given: stes.best_lag(given.events, 5, surrogates=0, min_union=1),
            Peer("NumPy products", best_of_lags, read=itemgetter("similarity")),
            PAIRS,
        ),
    )


def pyunicorn(cells, within, *analysis):
    """Return pyunicorn's result, transposed so that rows lead, and the time of its analysis."""
    from pyunicorn.eventseries import EventSeries

    series = EventSeries(cells.T.astype(int), taumax=within)
    with contextlib.redirect_stderr(io.StringIO()):
        start = time.perf_counter()
        result = series.event_series_analysis(*analysis)
        return result.T, time.perf_counter() - start


def from_cells(function, cells, **options):
    return function(stes.EventMatrix.from_array(cells), onsets=False, surrogates=0, **options)


def bench_pyunicorn():
    cells = np.random.default_rng(0).random((200, 15_000)) < 0.05
    workload = "200 sites by 15,000 steps, 5% events"
    job = partial(from_cells, stes.coincidence, cells, within=3)
    rates, peer = job(), 0
    for rate, window in ("precursor", "advanced"), ("trigger", "retarded"), ("around", "symmetric"):
        expected, seconds = pyunicorn(cells, 3, "ECA", "directed", window)
        assert_allclose(rates[rate], expected, rtol=1e-6)
        peer += seconds
    yield Row("coincidence, three rates", workload, measure(job), "pyunicorn", peer, 10)

    job = partial(from_cells, stes.synchronization, cells, within=3)
    expected, peer = pyunicorn(cells, 3, "ES")
    assert_allclose(job(), expected)
    yield Row("synchronization, within 3", workload, measure(job), "pyunicorn", peer, 10)


def bench_timing():
    yield from tenfold(
        "gauges by 6 years",
        lambda sites: gauges(sites).cells,
        100,
        Feature(
            "coincidence, three rates",
            partial(from_cells, stes.coincidence, within=2),
            Peer(
                "pyunicorn, one rate",
                lambda cells: pyunicorn(cells, 2, "ECA", "directed", "advanced")[0],
                read=itemgetter("precursor"),
            ),
            PAIRS,
        ),
        Feature(
            "synchronization, within 5",
            partial(from_cells, stes.synchronization, within=5),
            Peer("pyunicorn", lambda cells: pyunicorn(cells, 5, "ES")[0]),
            PAIRS,
        ),
    )


def permuted_years(events, surrogates):
    """Compute each pair's p-value by permuting years of 365 steps."""
    sites, steps = events.shape
    years = [plane[:, : steps - steps % 365].reshape(sites, -1, 365) for plane in planes(events)]
    random, rows = np.random.default_rng(0), np.arange(sites)[:, None]
    order = np.tile(np.arange(steps // 365), (sites, 1))

    def alike(order):
        return jaccard(*(plane[rows, order].reshape(sites, -1) for plane in years))

    real = alike(order)
    as_high = sum(alike(random.permuted(order, axis=1)) >= real for _ in range(surrogates))
    return ((1 + as_high) / (1 + surrogates))[np.triu_indices(sites, 1)]


def daily(cells, **options):
    edges = pd.date_range("1981-01-01", periods=cells.shape[1] + 1, name="time")
    return replace(stes.EventMatrix.from_array(cells, **options), edges=edges)


def bench_significance():
    steps = 10_957
    noise = np.random.default_rng(0).standard_normal((300, steps))
    values = lfilter([0.7], [1, -0.7], noise) + np.sin(2 * np.pi * np.arange(steps) / 365.25)
    cells = values > np.quantile(values, 0.95)
    cells[1, ::3] = cells[0, ::3]
    gaps = np.random.default_rng(1).random(cells.shape) < 0.05
    for name, events in ("", daily(cells)), (", 5% missing", daily(cells, missing=gaps)):
        pairs, by_numpy = stes.significance(events), partial(permuted_years, events, 19)
        assert 0.02 <= (pairs["p"] <= 0.05).mean() <= 0.07
        assert pairs.query("site == 0 and other == 1")["q"].item() <= 0.05
        yield Row(
            "significance",
            f"300 sites by 30 years{name}, 999 surrogates and more for a planted pair",
            measure(partial(stes.significance, events)),
            "floor: NumPy products of permuted years, scaled from 19 surrogates",
            50 * timed(by_numpy, repeats=1),
            most_seconds=10,
        )


def bench_significance_of_more_sites():
    yield from tenfold(
        "gauges by 9 years, with gaps",
        partial(gauge_events, years=9),
        50,
        Feature(
            "significance, 199 surrogates",
            partial(stes.significance, surrogates=199, max_q=None),
            floor("NumPy products of permuted years", partial(permuted_years, surrogates=199)),
            PAIRS,
        ),
    )


def bench_mantel_of_many_sites():
    events = gauge_events(5000, 6)
    alike = stes.similarity(events).to_numpy()[np.triu_indices(5000, 1)]
    stes.mantel(events.isel(site=slice(200)))
    yield Row(
        "mantel, 999 permutations",
        "5,000 gauges by 6 years, with gaps",
        measure(partial(stes.mantel, events), repeats=3, budget=5),
        "floor: SciPy's ranks of the similarities",
        timed(partial(rankdata, alike), repeats=1),
        most_seconds=1.5,
    )

"""Benchmarks of event networks and precursors."""

import contextlib
import io
from dataclasses import replace
from functools import partial

import numpy as np

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import Row
from benchmarks.sites.bench_lags import daily

_STORM_CELLS = 10


def stormy_grid(side, years):
    """Return daily events on a square grid: storms of 10 by 10 cells, and local showers."""
    rng, steps = np.random.default_rng(0), round(365.25 * years)
    season = 1 + 0.8 * np.sin(2 * np.pi * np.arange(steps) / 365.25)
    storms = rng.random((side // _STORM_CELLS + 1, side // _STORM_CELLS + 1, steps)) < 0.03 * season
    across = np.arange(side) // _STORM_CELLS
    cells = np.empty((side, side, steps), bool)
    for row in range(side):
        luck = rng.random((side, steps), np.float32)
        cells[row] = luck < np.where(storms[row // _STORM_CELLS, across], 0.8, 0.025 * season)
    events = daily(cells.reshape(-1, steps))
    lat, lon = np.indices((side, side)).reshape(2, -1) / 2
    return replace(events, site_table=events.site_table.assign(lon=lon, lat=lat))


def bench_large_network(side=100):
    events, found = stormy_grid(side, 40), []
    stes.event_network(events.isel(site=slice(20)), within=10)
    cost = measure(lambda: found.append(stes.event_network(events, within=10)), repeats=1)
    assert found[0].pairs == side**2 * (side**2 - 1) // 2
    assert found[0].nodes["links"].min() >= _STORM_CELLS**2 - 1
    some = events.isel(site=slice(0, None, side**2 // 20))
    yield Row(
        "event_network",
        f"{side**2:,} cells by 40 years, every pair tested",
        cost,
        "pyunicorn, 1,000 surrogates, scaled from 1 of 20 cells",
        1000 * timed(partial(pyunicorn, some, 10, 1), repeats=1) * found[0].pairs / 190,
        most_seconds=120,
        most_gb=4,
    )


def pyunicorn(events, within, surrogates):
    from pyunicorn.eventseries import EventSeries

    series = EventSeries(events.onsets().is_event().T.astype(int), taumax=within)
    with contextlib.redirect_stderr(io.StringIO()):
        return series.event_analysis_significance(
            method="ES", n_surr=surrogates, symmetrization="symmetric"
        )


def bench_against_pyunicorn():
    events = stormy_grid(20, 10).isel(site=slice(40))
    theirs = []
    peer = timed(lambda: theirs.append(pyunicorn(events, 3, 20)), repeats=1)
    job = partial(stes.event_network, events, within=3)
    strong = job().links.query("q < 1e-6")
    assert 0.8 * 380 < len(strong) <= 380, "two storms cover 20 sites each"
    assert (theirs[0][strong["site"], strong["other"]] == 1).all()
    workload = "40 sites by 10 years, every pair tested"
    yield Row("event_network", workload, measure(job), "pyunicorn, 20 surrogates", peer, 100)


def preceded_in_permuted_years(leader, follower, within, surrogates):
    """Count each site's preceded onsets under permutations of years of 365 steps."""
    ours, theirs = (each.onsets().is_event() for each in (leader, follower))
    met = np.logical_or.reduce([np.roll(ours, delay, axis=1) for delay in range(1, within + 1)])
    met, theirs = (
        each[:, : each.shape[1] // 365 * 365].reshape(len(each), -1, 365) for each in (met, theirs)
    )
    rng = np.random.default_rng(0)
    return [(rng.permutation(met, axis=1) & theirs).sum(axis=(1, 2)) for _ in range(surrogates)]


def bench_precursors():
    leader = stormy_grid(20, 30)
    follower = daily(np.roll(leader.is_event(), 2, axis=1))
    job = partial(stes.precursors, leader, follower, within=3)
    assert (job()["q"] <= 0.05).all()
    yield Row(
        "precursors",
        "400 cells by 30 years, 999 surrogates, by site and pooled",
        measure(job),
        "floor: NumPy counts in permuted years, scaled from 99 surrogates",
        10 * timed(partial(preceded_in_permuted_years, leader, follower, 3, 99), repeats=1),
    )

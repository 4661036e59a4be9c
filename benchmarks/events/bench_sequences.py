"""Point links and the sequence miners, on uniform points in a city.

STES_STBFM may be the full path of a program that runs STBFM (piotr-maciag/CSTS-Miner). It is called
with a file of lines "id type lon lat minute", the metres, the minutes and the threshold. It prints
the seconds of mining, and then a line "index type type ..." for each sequence. Without it, the
baseline is the same search on SciPy's KD-tree and sparse matrices.
"""

import os
import subprocess
import time
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse, spatial

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import Row, Tenfold, assert_same
from benchmarks.links import by_sequence, indices, scipy_links
from stes.model.space.distances import EARTH_RADIUS_KM, Space

NEAR = {"distance": "500m", "within": 8 * 1440}
# STBFM's bound is strict.
FORWARD = {"min_participation": 0.1 + 1e-9, "participation": "forward", "max_length": None}
WORKLOAD = "40,000 points of 10 types"


def city(events=40_000):
    """Uniform events on 11 by 11 km, 40,000 a year, with time in minutes."""
    random = np.random.default_rng(0)
    lon, lat = random.random((2, events)) * np.degrees(11 / EARTH_RADIUS_KM)
    start = random.random(events) * 365 * 1440 * events / 40_000
    types = pd.array(list("ABCDEFGHIJ"), dtype="str")[random.integers(10, size=events)]
    return pd.DataFrame({"type": types, "start": start, "lon": lon, "lat": lat})


def mine(table, **options):
    return stes.mine_sequences(stes.follow_points(table, **NEAR), **options)


def stbfm(program, table):
    table[["type", "lon", "lat", "start"]].to_csv("events.txt", sep=" ", header=False)
    metres = 500 * 6371.0 / EARTH_RADIUS_KM  # on its slightly smaller Earth
    line = [program, "events.txt", str(metres), str(NEAR["within"]), "0.1"]
    seconds, *lines = subprocess.check_output(line, text=True).splitlines()
    return float(seconds), {tuple(types): float(index) for index, *types in map(str.split, lines)}


def with_scipy(table):
    began, space = time.perf_counter(), Space(lonlat=True)
    points = space.cartesian(table["lon"].to_numpy(), table["lat"].to_numpy())
    pairs = spatial.KDTree(points).query_pairs(space.chord(0.5), output_type="ndarray")
    delays = np.diff(table["start"].to_numpy()[pairs])[:, 0]
    pairs = np.where(delays[:, None] > 0, pairs, pairs[:, ::-1])[np.abs(delays) <= NEAR["within"]]
    follows = sparse.csr_array((np.ones(len(pairs)), pairs.T[::-1]), shape=(len(table),) * 2)
    members = table.groupby("type").indices
    blocks = {(a, b): follows[members[b]][:, members[a]] for a in members for b in members}
    found, waiting = {}, [((kind,), np.ones(len(rows)), 1) for kind, rows in members.items()]
    while waiting:
        sequence, reached, index = waiting.pop()
        for kind in members:
            followers = blocks[sequence[-1], kind] @ reached > 0
            if (lower := min(index, followers.mean())) > 0.1:
                found[(*sequence, kind)] = lower
                waiting.append(((*sequence, kind), followers, lower))
    return time.perf_counter() - began, found


def bench_forward():
    table, program = city(), os.environ.get("STES_STBFM")
    found = mine(table, **FORWARD)
    seconds, theirs = stbfm(program, table) if program else with_scipy(table)
    assert by_sequence(found) == theirs
    cost = measure(partial(mine, table, **FORWARD))
    yield Row(
        "mine_sequences, forward, from the table",
        f"{WORKLOAD}, {len(found):,} sequences",
        cost,
        "STBFM" if program else "SciPy KD-tree and sparse products",
        seconds,
        least_ratio=100 if program else None,
    )


def planar_links(table):
    """The city is on the equator, and small enough to be taken as flat."""
    x, y = np.radians(table[["lon", "lat"]].to_numpy().T) * EARTH_RADIUS_KM
    return scipy_links(table.assign(x=x, y=y), 0.5, NEAR["within"])


def bench_exact():
    feature, baseline = "mine_sequences, from the table", "SciPy KD-tree and sparse products"
    table, theirs = city(), {}
    found, seconds = mine(table), timed(lambda: theirs.update(indices(table, planar_links(table))))
    assert_same(by_sequence(found), theirs, tolerance=1e-4)
    cost, large = (measure(partial(mine, each)) for each in (table, city(400_000)))
    workload = f"{WORKLOAD}, {len(found):,} sequences"
    yield Row(feature, workload, cost, baseline, seconds, tenfold=Tenfold(large))

    counts = []
    cost = measure(lambda: counts.append(len(mine(table, max_length=6))))
    scaled = f"{baseline}, scaled from {len(found):,} sequences", seconds * counts[0] / len(found)
    workload = f"{WORKLOAD}, {counts[0]:,} sequences"
    yield Row(feature, workload, cost, *scaled, most_seconds=30, most_gb=2)


def bench_trials():
    graph = stes.follow_points(city(), **NEAR)
    stes.resample_sequences(graph, max_length=2)
    for length in (3, 4, 5):
        yield Row(
            "resample_sequences, 100 trials",
            f"{WORKLOAD}, max_length={length}",
            measure(partial(stes.resample_sequences, graph, max_length=length)),
            "one unbounded exact run",
            timed(partial(stes.mine_sequences, graph, max_length=length)),
            least_ratio=1 / 5,
        )


def bench_ten_million_points():
    def link(table):
        counts.append(len(stes.follow_points(table, **NEAR).arrays.leaders))

    counts, some = [], city(200_000)
    link(some)
    by_scipy = partial(planar_links, some)
    np.testing.assert_allclose(len(by_scipy()), counts[0], rtol=1e-4)
    cost = measure(partial(link, city(10_000_000)))
    yield Row(
        "follow_points",
        f"10,000,000 points, {counts[-1]:,} links",
        cost,
        "SciPy's KD-tree, scaled from 200,000 points",
        50 * timed(by_scipy),
        most_seconds=60,
        most_gb=6,
    )


def bench_chance():
    table, near = city(1_000_000), {"distance": "500m", "within": "1D"}
    minutes = table["start"] / 5  # five years, so that each event has about three followers
    graph = stes.follow_points(table.assign(start=pd.to_datetime(minutes, unit="m")), **near)
    found = stes.mine_sequences(graph, top=500)
    once = timed(partial(graph.linker.links, graph.instances.start))
    yield Row(
        "sequence_chance, 999 surrogates",
        f"1,000,000 points of 10 types, {len(graph.arrays.leaders):,} links",
        measure(partial(stes.sequence_chance, graph, found), repeats=1),
        "floor: 999 times the time of linking once",
        999 * once,
        most_seconds=60,
        most_gb=4,
    )

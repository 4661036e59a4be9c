"""Point links, the sequence miners, chance, evidence, saved graphs and `stes sequences`.

STES_STBFM may name a program that runs STBFM (piotr-maciag/CSTS-Miner). It is called with a file of
lines "id type lon lat minute", the metres, the minutes and the threshold. It prints the seconds of
mining, and then a line "index type type ..." for each sequence. Without it, the baseline is the
same search on SciPy's KD-tree and sparse matrices.
"""

import os
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

import stes
from benchmarks.harness import Row, real, timed, timed_command
from stes.model.distances import EARTH_RADIUS_KM, Space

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


def forward(table):
    return stes.mine_sequences(stes.follow_points(table, **NEAR), **FORWARD)


def stbfm(program, table):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "events.txt")
        table[["type", "lon", "lat", "start"]].to_csv(path, sep=" ", header=False)
        metres = 500 * 6371.0 / EARTH_RADIUS_KM  # on its slightly smaller Earth
        line = [program, path, str(metres), str(NEAR["within"]), "0.1"]
        seconds, *lines = subprocess.check_output(line, text=True).splitlines()
    return float(seconds), {tuple(types): float(index) for index, *types in map(str.split, lines)}


def with_scipy(table):
    from scipy import sparse, spatial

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
    found = forward(table)
    seconds, theirs = stbfm(program, table) if program else with_scipy(table)
    assert dict(zip(found["sequence"], found["participation"], strict=True)) == theirs
    yield Row(
        "Forward sequences, from the table",
        f"{WORKLOAD}, {len(found):,} sequences",
        timed(lambda: forward(table)),
        "STBFM" if program else "SciPy KD-tree and sparse products",
        seconds,
        least_ratio=100 if program else None,
    )


def bench_million():
    stes.mine_sequences(stes.follow_points(city(1000), **NEAR))
    table, began = city(), time.perf_counter()
    count = len(stes.mine_sequences(stes.follow_points(table, **NEAR), max_length=6))
    seconds = time.perf_counter() - began
    workload = f"{WORKLOAD}, {count:,} sequences"
    yield Row("Exact sequences of up to 6", workload, seconds, most_seconds=30, most_gb=2)


def bench_trials():
    graph = stes.follow_points(city(), **NEAR)
    stes.resample_sequences(graph, max_length=2)
    for length in (3, 4, 5):
        yield Row(
            f"100 trials, max_length={length}",
            WORKLOAD,
            timed(lambda length=length: stes.resample_sequences(graph, max_length=length)),
            "one unbounded exact run",
            timed(lambda length=length: stes.mine_sequences(graph, max_length=length)),
            least_ratio=1 / 5,
        )


def peak_bytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def bench_ten_times():
    def exact(table):
        return lambda: stes.mine_sequences(stes.follow_points(table, **NEAR))

    small, large = exact(city()), exact(city(400_000))
    small()
    growth = peak_bytes(large) / peak_bytes(small)
    assert growth <= 13, f"the memory grew {growth:.1f} times"
    workload = f"400,000 points, {growth:.1f} times the memory of 40,000"
    yield Row(
        "Exact sequences, from the table",
        workload,
        timed(large),
        "40,000 points",
        timed(small),
        least_ratio=1 / 13,
    )


def bench_ten_million_points():
    stes.follow_points(city(1000), **NEAR)
    table, began = city(10_000_000), time.perf_counter()
    links = len(stes.follow_points(table, **NEAR).arrays.leaders)
    seconds, workload = time.perf_counter() - began, f"10,000,000 points, {links:,} links"
    yield Row("follow_points", workload, seconds, most_seconds=60, most_gb=6)


def bench_features():
    table = city()
    graph = stes.follow_points(table, **NEAR)
    best = stes.mine_sequences(graph, top=100, max_length=None)
    uncertain = table.assign(position_error=0.1)

    def explode():
        try:
            stes.mine_sequences(graph, max_length=None)
        except stes.LimitError:
            return
        raise AssertionError("the search was not refused")

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "graph.parquet")
        jobs = {
            "The top 1,000": lambda: stes.mine_sequences(graph, top=1000, max_length=None),
            "Closed, ending with one type": lambda: stes.mine_sequences(
                graph, end_with="A", closed=True, max_length=5
            ),
            "Refusing an explosion": explode,
            "Chance of the top 100, 199 surrogates": lambda: stes.sequence_chance(graph, best),
            "Expected pairs and triples, 200 worlds": lambda: stes.expected_sequences(
                uncertain, **NEAR, max_length=3
            ),
            "The chains of one sequence": lambda: stes.sequence_chains(graph, "A -> B -> C"),
            "Saving a graph": lambda: graph.save(path),
            "Loading a graph": lambda: stes.FollowGraph.load(path),
        }
        for feature, job in jobs.items():
            yield Row(feature, WORKLOAD, timed(job, budget=2))


def bench_command_large():
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "events.parquet")
        stes.write_table(city(), path)
        near = "--distance", NEAR["distance"], "--within", NEAR["within"]
        yield Row("stes sequences", WORKLOAD, timed_command("sequences", path, *near))


def bench_command_real():
    runs = {
        "points/noaa_storm_events_2019q1.csv": "--distance 30km --within 1h",
        "regions/nws_warnings_2024-05-21.csv": "--buffer 5km --tail-validity 30min --skip-invalid",
        "points/dc_property_crime_2024.csv": "--distance 300m --within 2D "
        "--columns earliest=START_DATE --columns latest=END_DATE",
    }
    for name, options in runs.items():
        seconds = timed_command("sequences", real(name), *options.split())
        yield Row("stes sequences", Path(name).name, seconds, most_seconds=5)

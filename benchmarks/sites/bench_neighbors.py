"""Benchmarks of finding each grid cell's ten nearest neighbours, and of their networks."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from operator import itemgetter
from types import SimpleNamespace

import geopandas as gpd
import netCDF4
import networkx as nx
import numpy as np
import pandas as pd
import shapely
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import PAIRS, Feature, Peer, Row, floor, tenfold
from benchmarks.inputs import SEED, STEPS, gauge_events, random_cells
from benchmarks.products import jaccard, planes
from stes.runtime.parallel import slices, threads

K = 10


def ours(cells, **options):
    return stes.neighbors(stes.EventMatrix.from_array(cells), **options)


def numkong_nearest(cells):
    """Find each site's K highest similarities with NumKong and a partial sort."""
    import numkong

    packed = np.packbits(cells, axis=1)
    columns = numkong.hammings_pack(packed, dtype="uint1")

    def strip(rows):
        apart = np.asarray(numkong.jaccards_packed(packed[rows], columns))
        apart[np.arange(len(apart)), np.arange(rows.start, rows.stop)] = np.inf
        nearest = np.argpartition(apart, K, axis=1)[:, :K]
        return 1 - np.sort(np.take_along_axis(apart, nearest, axis=1))

    with ThreadPoolExecutor(threads()) as pool:
        return np.concatenate(list(pool.map(strip, slices(len(cells), 128))))


def bench_peer():
    cells = random_cells(20_000, 0.05)
    assert_allclose(ours(cells)["similarity"], numkong_nearest(cells).ravel(), atol=1e-6)
    peer = timed(partial(numkong_nearest, cells), repeats=2, budget=3)
    workload = f"20,000 cells by {STEPS:,} days, 5% events"
    cost = measure(partial(ours, cells))
    yield Row("neighbors, top 10", workload, cost, "NumKong and a partial sort", peer, 2)


def write_grid(path, rows, columns):
    """Make a grid of daily integers from 0 to 99, in chunks of a year by 50 by 50 cells."""
    random = np.random.default_rng(0)
    axes = {
        "time": ("days since 1981-01-01", np.arange(STEPS)),
        "lat": ("degrees_north", 30 + np.arange(rows) / 10),
        "lon": ("degrees_east", np.arange(columns) / 10),
    }
    with netCDF4.Dataset(path, "w") as file:
        for name, (units, values) in axes.items():
            file.createDimension(name, len(values))
            axis = file.createVariable(name, "f8", [name])
            axis.units, axis[:] = units, values
        storage = {"chunksizes": (365, 50, 50), "fill_value": -1}
        rain = file.createVariable("rain", "i2", list(axes), **storage)
        for days in slices(STEPS, 365):
            shape = days.stop - days.start, rows, columns
            rain[days] = random.integers(100, size=shape, dtype="i2")


def bench_chunked_file():
    def job():
        found = stes.neighbors(stes.detect(stes.read_series("grid.nc"), ">= 95"))
        assert len(found) == 100_000 * K

    write_grid("grid.nc", 250, 400)
    yield Row(
        "read, detect and neighbors",
        f"100,000 cells by {STEPS:,} days, from a 2.9 GB NetCDF file",
        measure(job, repeats=1),
        "NumKong and a partial sort, with no reading, scaled from 10,000 cells",
        100 * timed(partial(numkong_nearest, random_cells(10_000, 0.05)), repeats=2),
        most_gb=4,
    )


def all_above(events):
    alike = jaccard(*planes(events))
    np.fill_diagonal(alike, 0)
    return np.sort(alike[alike >= 0.5])


def bench_more_sites():
    yield from tenfold(
        "gauges by 6 years",
        lambda sites: stes.EventMatrix.from_array(gauge_events(sites).is_event()),
        500,
        Feature(
            "neighbors, top 10",
            stes.neighbors,
            Peer(
                "NumKong and a partial sort",
                lambda events: numkong_nearest(events.is_event()).ravel(),
                itemgetter("similarity"),
            ),
            PAIRS,
        ),
        Feature(
            "neighbors, all above a value",
            partial(stes.neighbors, k=None, min_similarity=0.5),
            Peer("NumPy products", all_above, lambda ours: np.sort(ours["similarity"])),
            PAIRS,
        ),
    )


def network(count):
    """Simulate a grid of four regions with local storms, and find each cell's neighbours."""
    random, side = np.random.default_rng(SEED), round(count**0.5)
    y, x = np.array(np.divmod(np.arange(count), side)) / side
    region = 2 * (x >= 0.5) + (y >= 0.5)
    storms = random.random((2, 512))
    cells = np.hypot(x[:, None] - storms[0], y[:, None] - storms[1]) < 0.09
    events = stes.EventMatrix.from_array(cells | (random.random((4, 512)) < 0.05)[region])
    events = replace(events, site_table=events.site_table.assign(x=x, y=y))
    pairs = stes.neighbors(events)
    assert adjusted_rand_score(region, stes.cluster_neighbors(events, pairs).labels) > 0.99
    tested = pairs.assign(q=random.random(len(pairs)))
    return SimpleNamespace(events=events, pairs=pairs, tested=tested)


def spanning_tree(given):
    pairs = given.pairs
    ends, shape = (pairs["site"], pairs["neighbor"]), (len(given.events.sites),) * 2
    return sparse.csgraph.minimum_spanning_tree(
        sparse.csr_array((2 - pairs["similarity"], ends), shape)
    )


def count_links(given):
    ends = pd.DataFrame(np.sort(given.pairs[["site", "neighbor"]], axis=1)).drop_duplicates()
    return np.bincount(ends.to_numpy().ravel())


def graph(given):
    return nx.from_pandas_edgelist(given.pairs, "site", "neighbor", edge_attr=True)


def weight(graph):
    return graph.size("similarity")


def lines(given):
    places = given.events.site_table[["x", "y"]].to_numpy()
    shapes = shapely.linestrings(places[given.pairs[["site", "neighbor"]].to_numpy()])
    return gpd.GeoDataFrame(given.pairs, geometry=shapes).length


def bench_networks():
    yield from tenfold(
        "cells with 10 neighbours each",
        network,
        3_000,
        Feature(
            "cluster_neighbors",
            lambda given: stes.cluster_neighbors(given.events, given.pairs),
            floor("SciPy's spanning tree of the links", spanning_tree),
        ),
        Feature(
            "degree",
            lambda given: stes.degree(given.pairs, given.events),
            Peer("pandas", count_links),
        ),
        Feature(
            "significant_pairs",
            lambda given: stes.significant_pairs(given.tested),
            Peer("pandas", lambda given: given.tested[given.tested["q"] <= 0.05]),
        ),
        Feature(
            "to_networkx",
            lambda given: stes.to_networkx(given.pairs),
            Peer("NetworkX", graph, read=weight, read_theirs=weight),
        ),
        Feature(
            "to_lines",
            lambda given: stes.to_lines(given.pairs, given.events).length,
            Peer("Shapely", lines),
        ),
    )

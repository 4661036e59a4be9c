"""Each option of the sequence miners, chance, chains and saved graphs, on points in bursts."""

from itertools import product
from types import SimpleNamespace

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import shapely
from naive.events import sequences as twin

import stes
from benchmarks.harness import Feature, Peer, floor, tenfold
from benchmarks.inputs import NEAR, incidents, two_places
from benchmarks.links import by_sequence, indices, scipy_links

WORKLOAD, SCIPY = "points of 5 types, in bursts", "SciPy sparse products"
PLANNED = list(product("ABC", repeat=2))


def linked(count):
    table = incidents(count)
    graph = stes.follow_points(table, **NEAR)
    graph.save(path := f"{count}.parquet")
    return SimpleNamespace(
        table=table,
        uncertain=two_places(table),
        graph=graph,
        links=scipy_links(table, **NEAR),
        chains=stes.sequence_chains(graph, "A -> B -> C", max_chains=None),
        path=path,
    )


def miner(name, **options):
    def with_scipy(given):
        return dict(twin.select(indices(given.table, given.links), **options))

    def ours(given):
        return stes.mine_sequences(given.graph, **options)

    return Feature(f"mine_sequences{name}", ours, Peer(SCIPY, with_scipy, by_sequence))


def mean_indices(tables):
    found = [indices(table, scipy_links(table, **NEAR), max_length=2) for table in tables]
    return {pair: np.mean([each.get(pair, 0) for each in found]) for pair in PLANNED}


def surrogates(given):
    random, table = np.random.default_rng(0), given.table
    shifts = (random.integers(1, 9) * NEAR["within"] * (table["type"] == "A") for _ in range(19))
    return mean_indices(table.assign(start=table["start"] + shift) for shift in shifts)


def worlds(given):
    random, firsts = np.random.default_rng(0), np.arange(0, len(given.uncertain), 2)
    picks = (firsts + (random.random(len(firsts)) > 0.7) for _ in range(20))
    return mean_indices(given.uncertain.iloc[rows] for rows in picks)


def bench_miners():
    yield from tenfold(
        WORKLOAD,
        linked,
        10_000,
        Feature(
            "follow_points",
            lambda given: stes.follow_points(given.table, **NEAR),
            Peer(
                "SciPy's KD-tree",
                lambda given: len(scipy_links(given.table, **NEAR)),
                lambda ours: len(ours.links),
            ),
        ),
        miner(""),
        miner(", top 30", top=30),
        miner(", closed, with one ending", closed=True, end_with="E"),
        Feature(
            "resample_sequences, 100 trials",
            lambda given: stes.resample_sequences(given.graph),
            floor("one exact run", lambda given: stes.mine_sequences(given.graph)),
        ),
        Feature(
            "sequence_chance, 999 surrogates",
            lambda given: stes.sequence_chance(given.graph, PLANNED, planned=True),
            floor(f"19 surrogates by {SCIPY}", surrogates),
        ),
        Feature(
            "expected_sequences, 20 worlds",
            lambda given: stes.expected_sequences(given.uncertain, **NEAR, worlds=20, max_length=2),
            Peer(SCIPY, worlds, lambda ours: {p: by_sequence(ours)[p] for p in PLANNED}, 0.01),
        ),
    )


def joined_chains(given):
    """The rows of each chain of A, B and C."""
    links = pd.DataFrame(given.links, columns=["leader", "follower"])
    types = given.table["type"].to_numpy()[given.links]
    first, second = (links[(types == pair).all(axis=1)] for pair in (["A", "B"], ["B", "C"]))
    chains = first.merge(second, left_on="follower", right_on="leader")
    return given.table.iloc[chains[["leader_x", "leader_y", "follower_y"]].to_numpy().ravel()]


def points(given):
    chains = given.chains
    return gpd.GeoDataFrame(chains, geometry=gpd.points_from_xy(chains["x"], chains["y"]))


def lines(given):
    return shapely.linestrings(given.chains[["x", "y"]].to_numpy().reshape(-1, 3, 2))


def with_networkx(given):
    graph = nx.DiGraph(given.links.tolist())
    graph.add_nodes_from(given.table.to_dict("index").items())
    return len(graph), graph.size()


def bench_evidence():
    yield from tenfold(
        WORKLOAD,
        linked,
        20_000,
        Feature(
            "sequence_chains",
            lambda given: stes.sequence_chains(given.graph, "A -> B -> C", max_chains=None),
            Peer(
                "pandas joins",
                lambda given: np.sort(joined_chains(given).index),
                lambda ours: np.sort(ours["id"]),
            ),
        ),
        Feature(
            "chain_events",
            lambda given: stes.chain_events(given.graph, given.chains),
            floor("GeoPandas makes the points", points),
        ),
        Feature(
            "chain_lines",
            lambda given: stes.chain_lines(given.graph, given.chains),
            floor("Shapely makes the lines", lines),
        ),
        Feature(
            "FollowGraph.to_networkx",
            lambda given: given.graph.to_networkx(),
            Peer("NetworkX", with_networkx, lambda ours: (len(ours), ours.size())),
        ),
        Feature(
            "FollowGraph.save",
            lambda given: given.graph.save("saved.parquet"),
            floor("pandas writes the events", lambda given: given.table.to_parquet("a.parquet")),
        ),
        Feature(
            "FollowGraph.load",
            lambda given: stes.FollowGraph.load(given.path),
            floor("pandas reads the file", lambda given: pd.read_parquet(given.path)),
        ),
    )

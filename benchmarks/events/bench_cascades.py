"""Each option of the graph miner, and its evidence, on points in bursts."""

from collections import Counter, defaultdict
from functools import partial
from types import SimpleNamespace

import networkx as nx
import numpy as np
from naive.events import graphs as twin
from scipy.sparse.csgraph import connected_components

import stes
from benchmarks.harness import Feature, Peer, floor, tenfold
from benchmarks.inputs import NEAR, SEED, incidents, two_places
from benchmarks.links import as_matrix, scipy_links

WORKLOAD, TWIN = "points of 5 types, in bursts", "naive twin, on SciPy's links"
SMALL = {"max_edges": 2, "min_support": 1e-9}
PATTERN = ["A", "B", "C"], [(0, 1), (1, 2)]


def points(count):
    """The points as they are, all with a second place, and with only three that have one."""
    table = incidents(count)
    uncertain = two_places(table)
    few = uncertain[(uncertain["id"] < 3) | (uncertain["probability"] > 0.5)]
    few = few.assign(probability=few["probability"].where(few["id"] < 3, 1))
    return SimpleNamespace(certain=table, uncertain=uncertain, few=few)


def event_graphs(table):
    links = scipy_links(table, **NEAR)
    return links, connected_components(as_matrix(links, len(table)), directed=False)[1]


def supports(support, given):
    """Of each pattern of up to two edges. The twin takes one event graph at a time."""
    (links, graphs), types = event_graphs(given.certain), given.certain["type"].to_numpy()
    found, sizes = defaultdict(list), Counter(types)
    for rows in given.certain.groupby(graphs).indices.values():
        own = np.searchsorted(rows, links[graphs[links[:, 0]] == graphs[rows[0]]])
        for pattern, places in twin.embeddings(types[rows], set(map(tuple, own)), 2).items():
            found[pattern].append([len(set(node)) for node in zip(*places, strict=True)])
    if support == "component":
        return {pattern: len(each) / (graphs.max() + 1) for pattern, each in found.items()}
    return {
        pattern: min(np.sum(each, axis=0) / [sizes[kind] for kind in pattern[0]])
        for pattern, each in found.items()
    }


def by_pattern(found):
    patterns = map(twin.canonical, found["nodes"], found["edges"])
    return dict(zip(patterns, found["support"], strict=True))


def call(function, kind, *arguments, **options):
    return lambda given: function(getattr(given, kind), *arguments, **NEAR, **options)


def grouping(worlds):
    name = "one world" if worlds == 1 else f"{worlds} worlds"
    return floor(
        f"SciPy links and groups {name}",
        lambda given: [event_graphs(given.certain) for _ in range(worlds)],
    )


def bench_twin():
    features = (
        Feature(
            f"mine_graphs, {support}, 2 edges",
            call(stes.mine_graphs, "certain", support=support, **SMALL),
            Peer(TWIN, partial(supports, support), by_pattern),
        )
        for support in ("component", "participation")
    )
    yield from tenfold(WORKLOAD, points, 3_000, *features)


def bench_options():
    def miner(name, kind, worlds=None, **options):
        ours = call(stes.mine_graphs, kind, worlds=worlds, **{"min_support": 0.005} | options)
        return Feature(f"mine_graphs, {name}", ours, grouping(worlds or 1))

    merging = {"merge_distance": 0.3, "merge_within": 1}
    yield from tenfold(
        WORKLOAD,
        points,
        3_000,
        miner("closed", "certain", closed=True),
        miner("top 100", "certain", min_support=None, top=100),
        miner("merged greedily", "certain", **merging),
        miner("merged by DBSCAN", "certain", merge_method="dbscan", merge_min_points=2, **merging),
        miner("10 sampled worlds", "uncertain", worlds=10),
        miner("participation, 10 worlds", "uncertain", worlds=10, support="participation"),
        Feature(
            "graph_events, 10 worlds",
            call(stes.graph_events, "uncertain", PATTERN, worlds=10),
            grouping(10),
        ),
        Feature("graph_cascades", call(stes.graph_cascades, "uncertain", PATTERN), grouping(1)),
        Feature("list_worlds, 8 worlds", call(stes.list_worlds, "few"), grouping(8)),
    )


def patterns(count):
    found = stes.mine_graphs(incidents(3_000), **NEAR, min_support=0.002, min_edges=1)
    return found.sample(count, replace=True, random_state=SEED, ignore_index=True)


def bench_export():
    def edges(found):
        rows = enumerate(found["edges"])
        return nx.DiGraph(((row, a), (row, b)) for row, own in rows for a, b in own)

    def arrows(nodes, edges):
        return "; ".join(f"{nodes[a]} → {nodes[b]}" for a, b in edges)

    def each(describe):
        return lambda found: list(map(describe, found["nodes"], found["edges"]))

    yield from tenfold(
        "patterns",
        patterns,
        1_000,
        Feature("graphs_to_networkx", stes.graphs_to_networkx, floor("the bare edges", edges)),
        Feature("describe_graph", each(stes.describe_graph), floor("the bare edges", each(arrows))),
    )

"""Frequent event graphs.

STES_PARSEMIS may be the full path of the jar of ParSeMiS (timtadh/parsemis). Without it, the
baseline is NetworkX, which only counts the support of some patterns that it is given.
"""

import os
import re
import subprocess
import time
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import LINEAR, PAIRS, Feature, Row, floor, tenfold

LEAST_GRAPHS = 10
LINKING = "follow_points links the rows"


def bursts(count=3_000):
    """Certain events of four types, in bursts that lie far apart."""
    random = np.random.default_rng(0)
    burst = np.repeat(np.arange(count), random.integers(3, 13, count))
    x, y = random.normal(size=(2, len(burst)))
    types, start = random.choice(list("ABCD"), len(burst)), random.uniform(0, 10, len(burst))
    return pd.DataFrame({"type": types, "start": start, "x": 100 * burst + x, "y": y})


def event_graphs(table, **links):
    graph = nx.DiGraph()
    graph.add_nodes_from((row, {"type": name}) for row, name in table["type"].items())
    graph.add_edges_from(stes.follow_points(table, **links).links[["leader", "follower"]].values)
    parts = map(graph.subgraph, nx.weakly_connected_components(graph))
    return list(map(nx.convert_node_labels_to_integers, parts))


def parsemis(jar, graphs, patterns):
    """The seconds that it reports, which leave out the start of Java."""
    lines = []
    for number, graph in enumerate(graphs):
        lines.append(f"t # {number}")
        lines += [f"v {node} {ord(graph.nodes[node]['type'])}" for node in sorted(graph)]
        lines += [f"e {leader} {follower} 0" for leader, follower in graph.edges]
    Path("graphs.lg").write_text("\n".join(lines) + "\n")
    options = "--graphFile=graphs.lg", f"--minimumFrequency={LEAST_GRAPHS}"
    said = subprocess.check_output(["java", "-jar", jar, *options], text=True)
    seconds, count = re.search(r"took ([\d.]+) seconds; found (\d+)", said).groups()
    assert int(count) == len(patterns), (count, len(patterns))
    return float(seconds)


def networkx_counts(graphs, patterns):
    began, some = time.perf_counter(), patterns.sample(5, random_state=0)
    alike = nx.isomorphism.categorical_node_match("type", None)
    for number in some.index:
        pattern = stes.graphs_to_networkx(some.loc[[number]])
        large = (graph for graph in graphs if graph.size() >= pattern.size())
        matchers = (nx.isomorphism.DiGraphMatcher(graph, pattern, alike) for graph in large)
        count = sum(matcher.subgraph_is_monomorphic() for matcher in matchers)
        assert count == some.expected_count[number]
    return (time.perf_counter() - began) * len(patterns) / len(some)


def bench_certain():
    table, links = bursts(), {"distance": 1.7, "within": 2.9}
    graphs, jar = event_graphs(table, **links), os.environ.get("STES_PARSEMIS")
    least = LEAST_GRAPHS / len(graphs)
    mine = partial(stes.mine_graphs, table, **links, min_support=least, max_edges=None)
    patterns = mine()
    yield Row(
        "mine_graphs",
        f"{len(table):,} certain events, {len(graphs):,} graphs, {len(patterns):,} patterns",
        measure(mine),
        "ParSeMiS" if jar else "NetworkX, counting only (scaled from 5 patterns)",
        parsemis(jar, graphs, patterns) if jar else networkx_counts(graphs, patterns),
        least_ratio=10,
    )


def crowded_blocks():
    random, instance = np.random.default_rng(0), np.arange(10_000).repeat(2)
    x, y = random.normal(size=(2, len(instance)))
    table = pd.DataFrame({"id": instance, "x": 100 * (instance // 8) + x, "y": y})
    table["type"] = random.choice(list("ABCD"), 10_000)[instance]
    return table.assign(start=random.uniform(0, 10, len(table)), probability=0.5)


def exactly(name, table, near, **options):
    mine = partial(stes.mine_graphs, table, **near, **options)
    assert mine().attrs["samples"] == 0
    linking = timed(partial(stes.follow_points, table.drop(columns=["id", "probability"]), **near))
    workload = f"10,000 instances with two locations each{name}"
    baseline = f"floor: {LINKING}", linking
    return Row("mine_graphs, exact", workload, measure(mine), *baseline, most_seconds=10)


def bench_exact():
    reports = stes.datasets.hazard_reports(cascades=500, others=8_000)
    near, merged = {"distance": "3km", "within": "3h"}, {"merge_distance": "1km"}
    yield exactly("", reports, near, min_support=0.001)
    yield exactly(", merged", reports, near, min_support=0.001, merge_within="1h", **merged)
    near = {"distance": 1.7, "within": 3}
    yield exactly(", in bursts of 8", crowded_blocks(), near, min_support=0.01)


def hub(links):
    types, start = ["A"] + ["B", "C"] * (links // 2), [0] + [1] * links
    return pd.DataFrame({"type": types, "start": start, "x": 0, "y": 0})


def clique(events):
    types, start = ["A", "B"] * (events // 2), np.linspace(0, 1, events)
    return pd.DataFrame({"type": types, "start": start, "x": 0, "y": 0})


def bench_dense():
    near = {"distance": 1, "within": 1}
    linking = floor(LINKING, partial(stes.follow_points, **near))
    for workload, build, size, needs in (
        ("links of one hub", hub, 3_000, LINEAR),
        ("events that are all linked", clique, 80, PAIRS),
    ):
        for support in ("component", "participation"):
            mine = partial(stes.mine_graphs, **near, min_support=0.5, support=support)
            feature = Feature(f"mine_graphs, {support}", mine, linking, needs)
            yield from tenfold(workload, build, size, feature)


def bench_chance():
    near = {"distance": 500, "within": "3D"}

    def mined(count):
        table = stes.datasets.triggered_events(background=count // 5, days=count // 20)
        return table, stes.mine_graphs(table, **near, top=200)

    linking = floor(LINKING, lambda given: stes.follow_points(given[0], **near))
    test = Feature("graph_chance", lambda given: stes.graph_chance(*given, **near), linking)
    yield from tenfold("events, 200 patterns, 999 surrogates", mined, 5_000, test)

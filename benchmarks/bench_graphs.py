"""Frequent event graphs.

STES_PARSEMIS may name the jar of ParSeMiS (timtadh/parsemis). Without it, the baseline is NetworkX,
which only counts the support of patterns that it is given: some of them, scaled to all.
"""

import os
import re
import subprocess
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import stes
from benchmarks.harness import Row, real, timed, timed_command

EXAMPLE = Path(__file__).parents[1] / "tests" / "examples" / "maciag_table1.csv"
LEAST_GRAPHS = 10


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
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "graphs.lg").write_text("\n".join(lines) + "\n")
        options = f"--graphFile={scratch}/graphs.lg", f"--minimumFrequency={LEAST_GRAPHS}"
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
        timed(mine),
        "ParSeMiS" if jar else "NetworkX, counting only (scaled from 5 patterns)",
        parsemis(jar, graphs, patterns) if jar else networkx_counts(graphs, patterns),
        least_ratio=10,
    )
    yield Row("mine_graphs, closed", "the same", timed(partial(mine, closed=True)))
    yield Row("mine_graphs, top 1,000", "the same", timed(partial(mine, min_support=0, top=1_000)))


def bench_exact():
    table = stes.datasets.hazard_reports(cascades=500, others=8_000)
    options = {"distance": "3km", "within": "3h", "min_support": 0.001}
    merged = {"merge_distance": "1km", "merge_within": "1h"}
    for name, merging in (("exact", {}), ("exact, microclusters", merged)):
        mine = partial(stes.mine_graphs, table, **options, **merging)
        assert mine().attrs["samples"] == 0
        workload = "10,000 instances with two locations each"
        yield Row(f"mine_graphs, {name}", workload, timed(mine), most_seconds=10)


def bench_crowded_blocks():
    random, instance = np.random.default_rng(0), np.arange(10_000).repeat(2)
    x, y = random.normal(size=(2, len(instance)))
    table = pd.DataFrame({"id": instance, "x": 100 * (instance // 8) + x, "y": y})
    table["type"] = random.choice(list("ABCD"), 10_000)[instance]
    table = table.assign(start=random.uniform(0, 10, len(table)), probability=0.5)
    mine = partial(stes.mine_graphs, table, distance=1.7, within=3, min_support=0.01)
    workload = "10,000 instances with two locations each, in bursts of 8"
    yield Row("mine_graphs, exact", workload, timed(mine, budget=10), most_seconds=10)


def bench_dense():
    hub = pd.DataFrame({"type": ["A"] + ["B", "C"] * 5_000, "start": [0] + [1] * 10_000})
    clique = pd.DataFrame({"type": ["A", "B"] * 500, "start": np.linspace(0, 1, 1_000)})
    for name, table in (("a hub with 10,000 links", hub), ("a clique of 1,000 events", clique)):
        for support in ("component", "participation"):
            options = {"distance": 1, "within": 1, "min_support": 0.5, "support": support}
            mine = partial(stes.mine_graphs, table.assign(x=0, y=0), **options)
            yield Row(f"mine_graphs, {support}", name, timed(mine, repeats=2))


def bench_evidence():
    warnings.simplefilter("ignore", stes.StesWarning)
    columns = {"earliest": "START_DATE", "latest": "END_DATE"}
    table = stes.read_events(real("points/dc_property_crime_2024.csv"), columns=columns)
    pattern = ["BURGLARY", "THEFT/OTHER"], [(0, 1)]
    find = partial(stes.graph_events, table, pattern, distance="200m", within="3D")
    yield Row("graph_events", "5,480 offences, 200 worlds", timed(find))


def bench_command():
    seconds = timed_command("graphs", EXAMPLE, "--distance", 24, "--within", 4)
    yield Row("stes graphs", "the paper's 8 instances", seconds, most_seconds=5)
    quakes = (
        "--columns type=mag --columns position_error=horizontalError --bins 0,2,3,4 "
        "--bbox -68,17,-65,19 --distance 5km --within 1h --worlds 200"
    )
    crimes = "--columns earliest=START_DATE --columns latest=END_DATE --distance 200m --within 3D"
    for name, file, options in (
        ("Puerto Rico earthquakes", "usgs_comcat_2020-01.csv", quakes),
        ("DC offences", "dc_property_crime_2024.csv", crimes),
    ):
        for support, least in (("component", 0.005), ("participation", 0.05)):
            asked = *options.split(), "--support", support, "--min-support", least
            seconds = timed_command("graphs", real(f"points/{file}"), *asked)
            yield Row(f"stes graphs, {support}", f"{name}, 200 worlds", seconds, most_seconds=60)

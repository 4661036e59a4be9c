"""Microclusters, listed worlds, and the events behind a pattern."""

from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from graphs.made_cascades import random_rows, table_of
from naive.events import graphs as naive

from stes import InputError, LimitError, StesWarning, mine_graphs, plot
from stes.graphs.evidence import graph_cascades, graph_events
from stes.graphs.export import describe_graph, graphs_to_networkx
from stes.graphs.worlds.listing import list_worlds

LINKS = {"distance": 3, "within": 2}


def members(table, **options):
    groups = list_worlds(table, **options).microclusters.groupby("microcluster")["id"]
    return sorted(map(sorted, groups.agg(list)))


def test_the_worked_example_has_nine_microclusters_and_eight_worlds(examples):
    table = pd.read_csv(examples / "maciag_table1.csv")
    listed = list_worlds(table, distance=24, within=4, merge_distance=12, merge_within=1)
    clusters = listed.microclusters
    assert clusters.microcluster.nunique() == 9
    assert sorted(clusters.probability.round(9)) == [0.2, 0.5, 0.5, 0.5, 0.5, 0.8, 1, 1, 1, 1, 1]
    assert sorted(listed.worlds.probability) == pytest.approx([0.05] * 4 + [0.2] * 4)
    places = listed.vertices.groupby("world").x.agg(set)
    number = places.index[places.map({29, 74, 27, 75, 27.5, 50}.__eq__)].item()
    assert listed.worlds.graphs[number - 1] == 2
    types = clusters.groupby("microcluster").type.first()
    links = listed.links[listed.links.world == number]
    pairs = types[links.leader].to_numpy() + types[links.follower].to_numpy()
    assert sorted(pairs) == ["AB", "AB", "BC", "BC", "CC"]


@pytest.mark.parametrize("seed", range(5))
def test_listed_worlds_equal_the_naive_ones(seed):
    rows = random_rows(seed, uncertain=3, types="AB")
    expected, found = Counter(), Counter()
    for chance, _, links, ids in naive.worlds(rows, 3, 2, (2, 1)):
        ids = list(map(frozenset, ids))
        expected[frozenset(ids), frozenset((ids[a], ids[b]) for a, b in links)] += chance
    listed = list_worlds(table_of(rows), **LINKS, merge_distance=2, merge_within=1)
    for world in listed.worlds.itertuples():
        vertices = listed.vertices[listed.vertices.world == world.world].set_index("microcluster")
        ids, links = vertices.ids.map(frozenset), listed.links[listed.links.world == world.world]
        edges = frozenset(zip(ids[links.leader], ids[links.follower], strict=True))
        found[frozenset(ids), edges] += world.probability
    assert found == pytest.approx(expected)


def test_dbscan_joins_chains_and_leaves_noise():
    table = pd.DataFrame({"type": list("AAAAAAB"), "x": [0, 1, 2, 3, 9, 2, 1], "y": 0})
    table["start"] = [0, 0, 0, 0, 0, 5, 0]
    options = LINKS | {"merge_distance": 1, "merge_within": 0}
    assert members(table, **options) == [[0, 1], [2, 3], [4], [5], [6]]
    options["merge_method"] = "dbscan"
    assert members(table, **options, merge_min_points=3) == [[0, 1, 2, 3], [4], [5], [6]]
    assert len(members(table, **options, merge_min_points=4)) == 7


def test_a_microcluster_across_the_date_line_stays_there():
    table = pd.DataFrame({"type": "A", "start": 0, "lon": [179.99, -179.99], "lat": 10})
    listed = list_worlds(table, distance="1km", within=1, merge_distance="5km", merge_within=1)
    assert abs(listed.vertices.lon.item()) == pytest.approx(180)


def test_microclusters_of_equal_mean_time_do_not_link():
    table = pd.DataFrame({"type": list("AAB"), "start": [0.1, 0.7, 0.4], "x": 0, "y": 0})
    assert list_worlds(table, **LINKS, merge_distance=1, merge_within=1).links.empty


def test_too_many_worlds_are_not_listed():
    with pytest.raises(LimitError, match="4,096"):
        list_worlds(table_of(random_rows(0, instances=20, uncertain=20)), **LINKS)


@pytest.mark.parametrize("merge", [None, (1, 1)])
def test_events_behind_patterns(merge):
    rows = random_rows(4, instances=10, uncertain=3)
    options = LINKS | dict(zip(["merge_distance", "merge_within"], merge or (), strict=False))
    expected = {}
    for chance, types, links, ids in naive.worlds(rows, 3, 2, merge):
        for pattern, found in naive.embeddings(types, links, 3).items():
            for node, vertex in {pair for row in found for pair in enumerate(row)}:
                chances = expected.setdefault(pattern, Counter())
                chances.update({(name, node): chance for name in ids[vertex]})
    for pattern in sorted(expected)[::9]:
        events = graph_events(table_of(rows), pattern, **options)
        found = events.set_index(["id", "node"]).probability.to_dict()
        assert found == pytest.approx(expected[pattern])


def test_cascades_are_occurrences_that_show_every_event():
    rows = random_rows(1, instances=25, uncertain=0, width=25)
    ((_, types, links, ids),) = naive.worlds(rows, 3, 2)
    for pattern, found in sorted(naive.embeddings(types, links, 3).items())[::15]:
        cascades = graph_cascades(table_of(rows), pattern, **LINKS)
        vertices = np.reshape(
            [ids.index(list(each)) for each in cascades.ids], (-1, len(pattern[0]))
        )
        assert set(map(tuple, vertices)) <= found
        assert list(map(set, vertices.T)) == list(map(set, zip(*found, strict=True)))


@pytest.mark.parametrize(
    "pattern", ["A", (["A", "B"], []), (["A"], [(0, 1)]), (["A"], [(0, 0)]), ([], []), (["Z"], [])]
)
def test_what_is_no_pattern_is_refused(pattern):
    with pytest.raises(InputError, match="pattern"):
        graph_events(table_of(random_rows(0)), pattern, **LINKS)


def test_networkx_has_a_component_for_each_pattern():
    result = mine_graphs(table_of(random_rows(0)), **LINKS, min_support=0.1)
    graph = graphs_to_networkx(result)
    for nodes, row in zip(nx.weakly_connected_components(graph), result.itertuples(), strict=True):
        part = nx.convert_node_labels_to_integers(graph.subgraph(nodes), ordering="sorted")
        assert tuple(part.nodes[node]["type"] for node in sorted(part)) == row.nodes
        assert tuple(sorted(part.edges)) == row.edges


def test_patterns_serve_after_parquet_and_with_repeated_labels(tmp_path):
    table = pd.DataFrame({"type": list("ABB"), "start": [0, 1, 1], "x": 0, "y": 0})
    mine_graphs(table, distance=1, within=1, min_support=1).to_parquet(tmp_path / "a.parquet")
    patterns = pd.read_parquet(tmp_path / "a.parquet")
    assert describe_graph(*patterns.iloc[-1][["nodes", "edges"]]) == "A → B #1; A → B #2"
    assert graphs_to_networkx(pd.concat([patterns, patterns])).size() == 6
    assert [bar.get_width() for bar in plot.component_sizes(patterns).patches] == [0, 0, 1]


def test_rows_that_share_an_id_without_a_probability_are_counted():
    table = pd.DataFrame({"id": 1, "type": "A", "start": [0, 1], "x": 0, "y": 0})
    with pytest.warns(StesWarning, match="2 rows make 1 event"):
        assert len(mine_graphs(table, distance=1, within=1, min_support=0)) == 1

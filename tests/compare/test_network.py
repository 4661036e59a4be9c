from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import stes
from stes import EventMatrix

SITES = pd.DataFrame({"lon": [350, 10, 20, np.nan], "lat": [0, 5, 5, np.nan]}, index=list("abcd"))
PAIRS = pd.DataFrame({"site": list("aab"), "other": list("bdc"), "q": [0.01, 0.05, 0.051]})


def test_the_network_has_every_site_and_the_significant_pairs():
    graph = stes.to_networkx(stes.significant_pairs(PAIRS), SITES)
    assert dict(graph.nodes(data="lon")) == {"a": 350, "b": 10, "c": 20, "d": None}
    assert list(graph.edges(data="q")) == [("a", "b", 0.01), ("a", "d", 0.05)]
    assert not stes.to_networkx(PAIRS, directed=True).has_edge("b", "a")


def test_lines_are_in_geojsons_longitudes():
    lines = stes.to_lines(PAIRS, SITES)
    assert lines.crs == "EPSG:4326"
    assert lines.geometry[0].wkt == "LINESTRING (-10 0, 10 5)"
    assert lines.geometry.isna().tolist() == [False, True, False]
    assert stes.to_lines(PAIRS[:0], SITES).empty


def test_degree_equals_that_of_networkx():
    events = EventMatrix.from_array(np.random.default_rng(0).random((40, 200)) < 0.2)
    pairs = stes.neighbors(events, k=3, min_similarity=0.17)
    assert stes.degree(pairs, events).to_dict() == dict(stes.to_networkx(pairs, events).degree)


def regions(side=36, steps=600):
    """A grid of three unequal regions, in which near cells are more alike than far ones."""
    random = np.random.default_rng(0)
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(side), np.arange(side)))
    region = np.where(np.hypot(x - 8, y - 8) < 7, 0, np.where(x + y < 1.2 * side, 1, 2))
    centres = random.uniform(0, side, (2, steps))
    local = np.hypot(x[:, None] - centres[0], y[:, None] - centres[1]) < 4
    shared = (random.random((3, steps)) < 0.08)[region] & (random.random(local.shape) < 0.9)
    events = EventMatrix.from_array(local | shared)
    return replace(events, site_table=events.site_table.assign(x=x, y=y)), region


def test_the_sparse_graph_recovers_planted_regions():
    events, region = regions()
    clusters = stes.cluster_neighbors(events, stes.neighbors(events), max_sites=60)
    assert clusters.k == 3
    assert adjusted_rand_score(region, clusters.labels) > 0.99
    assert clusters.typicality.count() <= 60
    assert clusters.labels[clusters.typical].tolist() == [1, 2, 3]

    shuffled = events.select(np.random.default_rng(1).permutation(events.sites))
    again = stes.cluster_neighbors(shuffled, stes.neighbors(shuffled), max_sites=60)
    assert again.labels.sort_index().tolist() == clusters.labels.tolist()


def test_few_sites_are_clustered_in_full():
    events, _ = regions(side=12)
    clusters = stes.cluster_neighbors(events, stes.neighbors(events), k=4)
    assert clusters.labels.equals(stes.cluster(events, k=4).labels)


@pytest.mark.parametrize("wet", [0, 12])
def test_sites_without_links_are_excluded(wet):
    cells = np.zeros((15, 40))
    cells[:wet, ::2] = 1
    cells[-1] = np.nan
    events = EventMatrix.from_array(cells)
    clusters = stes.cluster_neighbors(events, stes.neighbors(events, k=3), max_sites=4)
    assert list(clusters.labels.index) == list(range(wet))
    assert set(clusters.excluded) == {"it has no event", "all its values are missing"}


def test_a_link_across_the_edge_of_a_world_map_goes_the_short_way():
    sites = pd.DataFrame({"lon": np.arange(-175, 180, 35), "lat": 0})
    pairs = pd.DataFrame({"site": [0, 1], "other": [10, 2], "similarity": [0.9, 0.5]})
    drawn = stes.plot.network(pairs, sites).collections[-2].get_segments()
    assert [line[:, 0].tolist() for line in drawn] == [[-140, -105], [-175, -185], [185, 175]]

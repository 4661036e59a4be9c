from pathlib import Path

import cftime
import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import shapely
from sequence_cases import random_points

import stes
from stes.follow import storage

STORED = Path(__file__).parents[1] / "stored" / "follow_graph_v1.parquet"


def example_regions(**options):
    shapes = [shapely.box(0, 0, 4, 4), shapely.box(2, 0, 6, 4), shapely.box(4, 0, 8, 4)]
    columns = {"id": list("aab"), "type": list("AAB"), "start": [0, 2, 3], "end": [2, 4, 13]}
    table = gpd.GeoDataFrame(columns, geometry=shapes, **options)
    return stes.follow_regions(table, buffer=0, tail_validity=2, head=0.4, tail=1)


def points(change, distance=2, within=3):
    return lambda: stes.follow_points(change(random_points(0)), distance=distance, within=within)


def dated(table, zone=None):
    start = pd.Timestamp("2024-03-10", tz=zone) + pd.to_timedelta(table["start"], "h")
    return table.assign(start=start).rename(columns={"x": "lon", "y": "lat"})


def in_360_days(table):
    return table.assign(start=[cftime.Datetime360Day(2095, 2, 17 + day) for day in table["start"]])


def on_a_web_map(table):
    places = gpd.points_from_xy(table["x"], table["y"], crs="EPSG:4326").to_crs("EPSG:3857")
    return gpd.GeoDataFrame(table[["type", "start"]], geometry=places).rename_geometry("place")


GRAPHS = {
    "numbers": points(lambda table: table, within=np.int64(3)),
    "row labels": points(lambda table: table.set_index("id").rename_axis("type")),
    "mixed labels": points(lambda table: table.assign(note=[1, "a", None, [2]] * 10)),
    "unzoned": points(dated, "250km", pd.Timedelta("3h")),
    "zoned": points(lambda table: dated(table, "America/Chicago"), "250km", "3h"),
    "360 days": points(in_360_days, within="3D"),
    "web map": points(on_a_web_map, "250km"),
    "no links": points(lambda table: table, within=0),
    "no events": points(lambda table: table.head(0)),
    "regions": lambda: example_regions(crs="EPSG:32618"),
    "drifting": lambda: stes.follow_regions(
        stes.datasets.drifting_regions(regions=20), buffer=25, tail_validity="4h", measure="omin"
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_loaded_graph_is_the_saved_one(name, tmp_path):
    graph = GRAPHS[name]()
    graph.save(tmp_path / "once.parquet")
    stes.FollowGraph.load(tmp_path / "once.parquet").save(tmp_path / "twice.parquet")
    loaded = stes.FollowGraph.load(tmp_path / "twice.parquet")

    pd.testing.assert_frame_equal(loaded.links, graph.links)
    pd.testing.assert_frame_equal(loaded.instances.to_frame(), graph.instances.to_frame())
    assert (loaded.kind, loaded.crs) == (graph.kind, graph.crs)
    start = np.random.default_rng(0).permutation(graph.instances.start)
    for ours, theirs in zip(loaded.linker.links(start), graph.linker.links(start), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_the_first_format_still_opens():
    graph = stes.FollowGraph.load(STORED)
    assert graph.links[["leader", "follower"]].to_numpy().tolist() == [["a", "b"]]
    assert graph.links["strength"].item() == pytest.approx(0.3)
    assert graph.linker.links(graph.instances.start).strengths == pytest.approx([0.3])


def test_other_files_are_explained(tmp_path, monkeypatch):
    path = tmp_path / "graph.parquet"
    random_points(0).to_parquet(path)
    with pytest.raises(stes.InputError, match="no saved follow graph"):
        stes.FollowGraph.load(path)
    pq.write_table(pq.read_table(STORED).slice(0, 2), path)
    with pytest.raises(stes.InputError, match="damaged"):
        stes.FollowGraph.load(path)
    monkeypatch.setattr(storage, "VERSION", 0)
    with pytest.raises(stes.InputError, match="Upgrade stes"):
        stes.FollowGraph.load(STORED)


def test_networkx_has_every_instance_and_link():
    network = example_regions().to_networkx()
    assert dict(network.nodes(data="type")) == {"a": "A", "b": "B"}
    assert network.edges["a", "b"] == pytest.approx({"strength": 0.3, "delay": 3})


@pytest.mark.parametrize(
    ("types", "edge"), [("AB", (("A", 7), ("B", 7))), ("AA", (0, 1))], ids=["by type", "by number"]
)
def test_networkx_keeps_instances_with_one_label_apart(types, edge):
    table = pd.DataFrame({"type": list(types), "start": [0, 1], "x": 0, "y": 0}, index=[7, 7])
    assert list(stes.follow_points(table, distance=1, within=1).to_networkx().edges) == [edge]


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("name", GRAPHS)
def test_the_chains_of_any_loaded_graph_can_be_exported(name, tmp_path):
    GRAPHS[name]().save(tmp_path / "graph.parquet")
    graph = stes.FollowGraph.load(tmp_path / "graph.parquet")
    pairs = stes.mine_sequences(graph, max_length=2)
    for sequences in (pairs.head(0), pairs):
        chains = stes.sequence_chains(graph, sequences)
        stes.write_table(stes.chain_lines(graph, chains), tmp_path / "lines.gpkg")
        stes.write_table(stes.chain_events(graph, chains), tmp_path / "events.gpkg")
    assert len(gpd.read_file(tmp_path / "lines.gpkg")) == len(graph.links)
    assert len(gpd.read_file(tmp_path / "events.gpkg")) == 2 * len(graph.links)

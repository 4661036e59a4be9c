import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from naive.events import sequences as naive
from sequence_cases import pairs_of, random_graph, types_of

import stes


def paths(chains):
    return [tuple(ids) for _, ids in chains.groupby("chain")["id"]]


@pytest.fixture
def storms():
    table = pd.DataFrame(
        {
            "id": ["007", "t"],
            "type": ["Hail", "Tornado"],
            "start": pd.to_datetime(["2024-05-21 14:00Z", "2024-05-21 14:20Z"]),
            "lon": [179.95, -179.95],
            "lat": 0.0,
            "scale": [None, "EF2"],
            "FID": [1, 1],
        }
    )
    return stes.follow_points(table, distance="30km", within="1h")


@pytest.mark.parametrize("seed", range(3))
def test_the_chains_are_all_the_paths(seed):
    graph = random_graph(seed)
    links = graph.links[graph.links["strength"] >= 0.3]
    expected = naive.chains(types_of(graph), pairs_of(links), 4)
    chains = stes.sequence_chains(graph, list(expected), min_strength=0.3)
    for sequence, rows in chains.groupby("sequence"):
        assert sorted(paths(rows)) == sorted(expected.pop(tuple(sequence.split(" -> "))))
    assert not expected
    steps = chains.assign(leader=chains["id"].shift()).query("position > 1")
    known = links.set_index(["leader", "follower"]).loc[
        zip(steps["leader"], steps["id"], strict=True)
    ]
    np.testing.assert_array_equal(steps[["strength", "delay"]], known[["strength", "delay"]])


def test_astronomically_many_chains_give_a_valid_even_sample():
    table = pd.DataFrame({"type": "A", "start": np.repeat(range(14), 40), "x": 0, "y": 0})
    graph = stes.follow_points(table, distance=1, within=1)
    with pytest.warns(stes.StesWarning, match="Took 200 of the 26,843,545,6"):
        chains = stes.sequence_chains(graph, ["A"] * 14, max_chains=200)
    assert len(set(paths(chains))) == 200
    assert (chains["start"] == chains["position"] - 1).all()
    assert chains.query("position == 1")["id"].value_counts().between(4, 6).all()
    with pytest.raises(stes.LimitError, match="max_chains"):
        stes.sequence_chains(graph, ["A"] * 14, max_chains=None)


def test_chains_reach_a_gis_file_with_true_delays_and_distances(storms, tmp_path):
    chains = stes.sequence_chains(storms, "Hail -> Tornado")
    stes.write_table(stes.chain_lines(storms, chains), tmp_path / "lines.gpkg")
    stes.write_table(stes.chain_events(storms, chains), tmp_path / "events.gpkg")
    lines, events = (gpd.read_file(tmp_path / f"{name}.gpkg") for name in ("lines", "events"))
    assert lines.crs == events.crs == "EPSG:4326"
    assert lines[["ids", "delay_minutes"]].to_numpy().tolist() == [["007 -> t", 20]]
    assert lines["distance_km"].item() == pytest.approx(11.1195, abs=1e-4)
    assert lines.geometry.item().length == pytest.approx(0.1)
    assert events["scale"].fillna("").tolist() == ["", "EF2"]


def test_a_region_is_exported_with_all_its_slices_in_its_own_crs():
    shapes = [shapely.box(0, 0, 4, 4), shapely.box(2, 0, 6, 4), shapely.box(4, 0, 8, 4)]
    columns = {"id": list("aab"), "type": list("AAB"), "start": [0, 2, 3], "end": [2, 4, 13]}
    table = gpd.GeoDataFrame(columns, geometry=shapes, crs="EPSG:32618")
    graph = stes.follow_regions(table, buffer=0, tail_validity=2, head=0.4, tail=1)
    events = stes.chain_events(graph, stes.sequence_chains(graph, ("A", "B")))
    assert events.area.tolist() == [24, 16]
    assert events["strength"].iloc[1] == pytest.approx(0.3)
    assert events.crs == "EPSG:32618"


@pytest.mark.parametrize("sequences", ["Tornado -> Hail", []])
def test_no_chains_give_empty_tables(storms, sequences):
    chains = stes.sequence_chains(storms, sequences)
    assert chains.empty
    assert stes.chain_lines(storms, chains).empty
    assert stes.chain_events(storms, chains).empty


@pytest.mark.parametrize(
    ("sequence", "message"), [("Hail", "two or more types"), ("Hail -> Wind", "'Wind'")]
)
def test_a_wrong_sequence_is_explained(storms, sequence, message):
    with pytest.raises(stes.InputError, match=message):
        stes.sequence_chains(storms, sequence)

import geopandas
import numpy as np
import pandas as pd
import pytest
from naive.events.points import great_circle_km, point_links

import stes
from stes.follow.points import links as product


def pairs(graph):
    found = list(zip(graph.links.leader, graph.links.follower, strict=True))
    assert len(found) == len(set(found))
    return set(found)


def planar(rng, size):
    x, y, start = rng.integers(-6, 7, (3, size))
    return pd.DataFrame({"type": rng.choice(list("ABC"), size), "x": x, "y": y, "start": start})


def quakes(lon, lat):
    start = pd.date_range("2020-01-01", periods=len(lon), freq="h")
    return pd.DataFrame({"type": "quake", "lon": lon, "lat": lat, "start": start})


@pytest.mark.parametrize("seed", range(30))
def test_planar_links_equal_every_pair_tried(seed, monkeypatch):
    monkeypatch.setattr(product, "_LEADERS_PER_TASK", 7)
    rng = np.random.default_rng(seed)
    table = planar(rng, rng.integers(0, 150))
    distance, within = rng.choice([0, 1, 2.5, 5, np.inf]), rng.choice([0, 1, 3, np.inf])
    expected = point_links(table[["x", "y"]].values, table.start.values, distance, within)
    shuffled = table.sample(frac=1, random_state=seed)
    assert pairs(stes.follow_points(shuffled, distance=distance, within=within)) == expected


@pytest.mark.parametrize("km", [300, 2000, 30000])
def test_lonlat_links_are_great_circles_over_poles_and_the_date_line(km):
    rng = np.random.default_rng(km)
    lon, lat = rng.uniform(-180, 180, 200), rng.uniform(60, 90, 200)
    expected = point_links(np.c_[lon, lat], range(200), km, 50, great_circle_km)
    assert expected
    assert pairs(stes.follow_points(quakes(lon, lat), distance=f"{km}km", within="50h")) == expected


def test_linking_again_at_other_times():
    rng = np.random.default_rng(0)
    graph = stes.follow_points(planar(rng, 100), distance=3, within=2)
    start = rng.permutation(graph.instances.start)
    leaders, followers, _ = graph.linker.links(start)
    places = graph.instances.to_frame()[["x", "y"]].values
    assert set(zip(leaders, followers, strict=True)) == point_links(places, start, 3, 2)
    assert (np.diff(leaders) >= 0).all()


def test_row_order_changes_nothing():
    table = planar(np.random.default_rng(1), 200).assign(id=lambda t: "e" + t.index.astype(str))
    shuffled = table.sample(frac=1, random_state=0).reset_index(drop=True)
    one, other = (stes.follow_points(t, distance=2, within=2) for t in (table, shuffled))
    pd.testing.assert_frame_equal(one.links, other.links)
    np.testing.assert_array_equal(one.arrays.followers, other.arrays.followers)


def test_decimal_bounds_are_inclusive():
    table = pd.DataFrame({"type": "A", "x": [0.1, 0.4], "y": 0, "start": [0.1, 0.8]})
    assert pairs(stes.follow_points(table, distance=0.3, within=0.7)) == {(0, 1)}


def test_rows_with_no_place_and_null_island_are_left_out_and_counted():
    table = quakes([-66.0, -66.01, np.nan, 0, 0], [18.0, 18.0, 18.0, 0, 0])
    with pytest.warns(stes.StesWarning) as notes:
        graph = stes.follow_points(table, distance="5km", within="9h")
    assert pairs(graph) == {(0, 1)}
    assert len(graph.instances) == 2
    assert "1 row of 5 with no place" in str(notes[0].message)
    assert "2 rows of 4 with lon/lat (0, 0)" in str(notes[1].message)


def test_a_real_place_at_zero_is_kept():
    coarse_grid = quakes([0.0, 5, 10, 15], [0.0, 0, 0, 0])
    assert len(stes.follow_points(coarse_grid, distance="1km", within="1h").instances) == 4


@pytest.mark.parametrize("crs", [4326, 3857, 32632])
def test_a_distance_with_a_unit_is_true_in_any_crs(crs):
    table = quakes([9.0, 9.0, 9.0], [60.0, 60.008, 60.02])
    shapes = geopandas.points_from_xy(table.pop("lon"), table.pop("lat"), crs=4326)
    table = geopandas.GeoDataFrame(table, geometry=shapes).to_crs(crs)
    assert pairs(stes.follow_points(table, distance="1km", within="9h")) == {(0, 1)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"distance": 5, "within": "1h"}, "needs a unit"),
        ({"distance": "5 parsec", "within": "1h"}, "such as 30km"),
        ({"distance": "5km", "within": 3}, "duration with a unit"),
        ({"distance": "5km", "within": "1M"}, "duration with a unit"),
        ({"distance": "-5km", "within": "1h"}, "0 or more"),
        ({"distance": "5km", "within": "99D", "max_links": 100}, "more than 100 links"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(stes.InputError, match=message):
        stes.follow_points(quakes([10.0] * 300, [50.0] * 300), **options)

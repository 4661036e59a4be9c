import geopandas
import numpy as np
import pandas as pd
import pytest
import shapely
from shapely import Polygon, box

import stes
from stes.runtime.errors import InputError, StesWarning

ROTATED_POLE = "+proj=ob_tran +o_proj=longlat +o_lat_p=39 +lon_0=18 +datum=WGS84"


def events(shapes, crs):
    table = pd.DataFrame({"type": "A", "start": range(len(shapes))})
    return geopandas.GeoDataFrame(table, geometry=list(shapes), crs=crs)


def strength(table):
    return stes.follow_regions(table, buffer="0km", tail_validity=1).links["strength"].item()


@pytest.mark.parametrize("crs", [4087, 6933, 3413, 4807, 4230, 32631, "+proj=merc", ROTATED_POLE])
def test_distances_are_true_and_chains_are_exported_where_they_happened(crs):
    places = shapely.points([3.0, 3.2], [60, 60])
    graph = stes.follow_points(events(places, 4326).to_crs(crs), distance="11.3km", within=1)
    chains = stes.sequence_chains(graph, "A -> A")
    found = stes.chain_events(graph, chains).to_crs(4326).get_coordinates()
    np.testing.assert_allclose(found, [[3.0, 60], [3.2, 60]], atol=1e-6)
    nearer = stes.follow_points(events(places, 4326).to_crs(crs), distance="11km", within=1)
    assert nearer.links.empty


def test_a_bare_number_is_in_the_unit_of_even_a_distorted_map():
    table = events(shapely.points([0, 900], [9e6, 9e6]), 4087)
    assert stes.follow_points(table, distance=500, within=1).links.empty
    assert len(stes.follow_points(table, distance="500m", within=1).links) == 1


def test_projected_shapes_with_no_crs_are_told_what_would_help():
    with pytest.raises(InputError, match=r"must be a bare number .* Or state their `crs=`"):
        stes.follow_points(events(shapely.points([5e5], [4e6]), None), distance="1km", within=1)


def test_edges_stay_straight_on_their_own_map():
    # On a polar map of equal areas, which stretches distances.
    shapes = box(-3e6, -3e6, 3e6, 3e6), box(1e6, 1e6, 3e6, 3e6)
    assert strength(events(shapes, 6931)) == pytest.approx(1 / 9, rel=0.01)


def test_a_bow_tie_on_a_world_map_keeps_both_halves():
    bow_tie = Polygon([(0, 0), (2e5, 2e5), (2e5, 0), (0, 2e5)])
    with pytest.warns(StesWarning, match="Repaired 1 invalid"):
        found = strength(events([bow_tie, box(0, 0, 2e5, 2e5)], 6933))
    assert found == pytest.approx(0.5, rel=0.01)


def test_a_region_on_a_web_map_goes_the_short_way_over_the_date_line():
    table = events([box(179, 60, -179, 61), box(179, 60, 180, 61)], 4326).to_crs(3857)
    assert strength(table) == pytest.approx(0.5)


@pytest.mark.parametrize(
    "places",
    [
        {"geometry": shapely.to_wkb(shapely.points([0, 3], [0, 4]))},
        {"geometry": None, "x": [0, 3], "y": [0, 4]},
        {"lon": np.nan, "lat": np.nan, "x": [0, 3], "y": [0, 4]},
    ],
    ids=["WKB", "blank geometry", "blank lon and lat"],
)
def test_places_come_from_the_columns_that_hold_them(places):
    table = pd.DataFrame({"type": "A", "start": [0, 1], **places})
    assert len(stes.follow_points(table, distance=5, within=1).links) == 1

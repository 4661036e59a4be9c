"""Readers accept in-memory tables, and leave process-wide settings as they found them."""

import csv

import geopandas as gpd
import pandas as pd
import pytest
import shapely

from stes.io import Spelling, read_events, read_labels, read_series
from stes.runtime import InputError

RAIN = pd.DataFrame({"site": ["A", "B"], "date": "2024-01-31", "rain": [1.0, 2.0]})
CIRCLE = shapely.Point(0, 0).buffer(1, quad_segs=2000)


@pytest.fixture
def field_limit():
    """Set a small limit on CSV cells, as a user's program might."""
    previous = csv.field_size_limit(1000)
    yield 1000
    csv.field_size_limit(previous)


@pytest.mark.parametrize("last_row", ["", "# a comment makes the table ragged\n"])
def test_long_wkt_is_read_and_the_csv_limit_is_kept(save, field_limit, last_row):
    events = read_events(save(f'type,start,geometry\nfire,1,"{CIRCLE.wkt}"\n{last_row}'))
    assert shapely.get_num_coordinates(events.geometry[0]) == 8001
    assert csv.field_size_limit() == field_limit


def test_an_error_below_a_long_cell_names_its_line_and_keeps_the_csv_limit(save, field_limit):
    path = save(f'type,start,geometry\nfire,1,"{CIRCLE.wkt}"\nfire,2,POINT (\n')
    with pytest.raises(InputError, match="line 3"):
        read_events(path)
    assert csv.field_size_limit() == field_limit


@pytest.mark.parametrize(("crs", "x", "y"), [(4326, "lon", "lat"), (32618, "x", "y")])
def test_the_points_of_a_geodataframe_locate_the_sites(crs, x, y):
    sites = gpd.GeoDataFrame(geometry=shapely.points([[3, 4], [1, 2]]), index=["B", "A"], crs=crs)
    series = read_series(RAIN, sites=sites)
    assert (series[x].values.tolist(), series[y].values.tolist()) == ([1, 3], [2, 4])


def test_labels_are_the_same_from_a_file_and_a_dataframe(save):
    sites, path = pd.Index(["A", "B"]), save("site,label\nB,wet\nA,dry\n")
    for given in (path, pd.read_csv(path), pd.read_csv(path, index_col="site")):
        assert read_labels(given, sites, Spelling()).to_dict() == {
            "label": {"B": "wet", "A": "dry"}
        }

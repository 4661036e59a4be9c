import geopandas
import numpy as np
import pandas as pd
import pytest
from shapely import MultiPolygon, Point, box

from stes.datasets.regions import drifting_regions
from stes.runtime.errors import InputError, LimitError, StesWarning
from stes.tracking.tracker import track


def reported(*rows, kind="A", **columns):
    """From (start, west, east)."""
    shapes = [box(west, 0, east, 1) for _, west, east in rows]
    return pd.DataFrame(
        {"type": kind, "start": [row[0] for row in rows], "geometry": shapes, **columns}
    )


def spans(table):
    return table[["id", "start", "end"]].to_numpy().tolist()


def test_a_report_lasts_until_the_next_and_the_last_for_its_lifetime():
    table = reported((0, 0, 2), (3, 1, 3), (11, 2, 4), (20, 2, 4), (3, 8, 9))
    assert spans(track(table, lifetime=4)) == [
        [1, 0, 3],
        [1, 3, 11],
        [1, 11, 15],
        [2, 3, 7],
        [3, 20, 24],
    ]
    assert list(track(table, lifetime=4, max_gap=0)["id"]) == [1, 1, 2, 3, 4]
    assert list(track(table, lifetime=4, max_gap=5)["id"]) == [1, 1, 1, 1, 2]
    assert list(track(table, lifetime=4, max_gap=None)["id"]) == [1, 1, 1, 1, 2]
    assert list(track(table, lifetime=4, min_duration=15)["start"]) == [0, 3, 11]
    assert track(table, lifetime=4, min_overlap=0.6)["id"].is_unique


def test_types_have_their_own_settings_and_never_join():
    table = reported(*[(start, 0, 1) for start in (0, 0, 0, 1, 1, 1)], kind=2 * ["AR", "CH", "FL"])
    found = track(table, lifetime={"ar": 4, None: 2}, separate="FL")
    assert spans(found) == [[1, 0, 1], [1, 1, 5], [2, 0, 1], [2, 1, 3], [3, 0, 2], [4, 1, 3]]


def test_an_end_is_kept_and_a_lifetime_is_inferred():
    with pytest.warns(StesWarning, match="usual time between reports of its type: A 4"):
        found = track(
            reported((0, 0, 1), (4, 2, 3), (8, 4, 5), (30, 6, 7), end=[1, None, None, None])
        )
    assert list(found["end"]) == [1, 8, 12, 34]


def test_splits_and_merges_are_recorded():
    table = reported((0, 0, 9), (1, 0, 5), (1, 6, 9), (2, 0, 9), (3, 9, 10))
    found = (
        track(table, lifetime=1).drop_duplicates("id").fillna({"split_from": 0, "merged_into": 0})
    )
    assert found[["split_from", "merged_into"]].to_numpy().tolist() == [[0, 0], [1, 1], [0, 0]]


def test_track_ids_link_without_overlap_and_blanks_by_overlap():
    table = reported((0, 0, 1), (50, 5, 6), (0, 8, 9), (1, 8, 9), name=["x", "x", None, None])
    expected = [[1, 0, 50], [1, 50, 52], [2, 0, 1], [2, 1, 3]]
    assert spans(track(table, lifetime=2, track_id="name")) == expected
    assert spans(track(table.rename(columns={"name": "id"}), lifetime=2)) == expected
    assert track(table, lifetime=2, track_id="name", max_gap=9)["id"].max() == 3


def test_ids_that_name_reports_are_kept_aside():
    found = track(reported((0, 0, 1), (1, 0, 1), id=["r1", "r2"]), lifetime=1)
    assert found[["id", "report_id"]].to_numpy().tolist() == [[1, "r1"], [1, "r2"]]


def test_interpolation_moves_and_grows_the_outline():
    table = reported((0, 0, 2), (4, 10, 16), id="a")
    found = track(table, lifetime=4, interpolate=1.5)
    assert spans(found) == [[1, 0, 1.5], [1, 1.5, 3], [1, 3, 4], [1, 4, 8]]
    assert list(found["interpolated"]) == [False, True, True, False]
    assert list(found.area) == pytest.approx([2, 3.5, 5, 6])
    assert list(found.centroid.x) == pytest.approx([1, 5.5, 10, 13])
    assert table["geometry"][0] == box(0, 0, 2, 1)
    with pytest.raises(LimitError, match="interpolate"):
        track(table, lifetime=4, interpolate=1e-12)


def test_reports_link_and_move_across_the_date_line():
    table = geopandas.GeoDataFrame(reported((0, 177, -179), (2, -180, -176)), crs="EPSG:4326")
    found = track(table, lifetime=2, interpolate=1)
    assert list(found["id"]) == [1, 1, 1]
    assert list(found.bounds["minx"] % 360) == pytest.approx([177, 178.5, 180])
    assert found.crs == table.crs
    table.loc[0, "geometry"] = MultiPolygon([box(177, 0, 180, 1), box(-180, 0, -179, 1)])
    found = track(table, lifetime=2, interpolate=1)
    assert list(found.bounds["minx"] % 360) == pytest.approx([177, 178.5, 180])


def test_points_need_a_buffer_or_a_track_id():
    table = pd.DataFrame({"type": "A", "start": [0, 2], "lon": [1, 3], "lat": 60, "storm": "x"})
    with pytest.warns(StesWarning, match="2 reports of points"):
        assert track(table, lifetime=2)["id"].is_unique
    assert track(table, lifetime=2, track_id="storm", interpolate=1).geometry[1] == Point(2, 60)
    assert list(track(table, lifetime=2, buffer="55km")["id"]) == [1, 2]
    found = track(table, lifetime=2, buffer={"A": "57km"})
    assert found[["id", "geometry"]].to_numpy().tolist() == [[1, Point(1, 60)], [1, Point(3, 60)]]


def test_simulated_tracks_are_recovered_in_any_order(monkeypatch):
    truth = drifting_regions(regions=20, seed=1).rename(columns={"id": "truth"})
    table = truth.drop(columns="end")[truth["start"].dt.minute == 0]
    found = track(table, lifetime="1h")
    assert len(found[["id", "truth"]].drop_duplicates()) == found["id"].max() == 20
    monkeypatch.setattr("stes.tracking.reports.links._REPORTS_PER_TASK", 7)
    assert track(table.sample(frac=1, random_state=0), lifetime="1h").equals(found)


def test_no_reports():
    with pytest.warns(StesWarning, match="no track"):
        assert track(reported((0, 0, 1))[:0], lifetime=1).empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Give them a `lifetime=`"),
        ({"lifetime": {"B": 1}}, "names the type 'B', but the types in use are A"),
        ({"lifetime": np.inf}, "finite"),
        ({"lifetime": "4h"}, "plain numbers"),
        ({"lifetime": 1, "track_id": "name"}, "the columns are"),
        ({"lifetime": 1, "interpolate": 0}, "above 0"),
        ({"when": "> 1"}, "`when=` is for grids"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        track(reported((0, 0, 1)), **options)


def test_tracks_can_be_tracked_again():
    tracks = track(reported((0, 0, 2), (2, 1, 3), id=["p", "q"]), lifetime=2)
    again = track(tracks, interpolate=1)
    assert spans(again) == [[1, 0, 1], [1, 1, 2], [1, 2, 4]]
    assert again["report_id"].tolist() == ["p", "p", "q"]

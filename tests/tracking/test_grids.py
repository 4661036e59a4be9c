import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
import xarray as xr
from naive.observations import tracking as naive

from stes.detection.detector import detect
from stes.follow.regions.following import follow_regions
from stes.runtime.errors import InputError, LimitError, StesWarning
from stes.tracking.tracker import track

GLOBE_KM2 = 4 * np.pi * 6371.0088**2


def on_globe(values, first_lon=None, **time):
    steps, rows, columns = np.shape(values)
    lon = np.arange(columns) * 360 / columns + (
        180 / columns - 180 if first_lon is None else first_lon
    )
    lat = (np.arange(rows) + 0.5) * 180 / rows - 90
    times = xr.date_range("2001-02-27", periods=steps, **time) if time else range(steps)
    return xr.DataArray(values, {"time": times, "lat": lat, "lon": lon}, name="v")


def drawn(*frames):
    """A grid of one row, from a string of digits for each step."""
    return np.array([[[int(cell) for cell in frame.replace(".", "0")]] for frame in frames])


def cells_of(shape, x, y):
    return frozenset(zip(*np.nonzero(shapely.contains_xy(shape, *np.meshgrid(x, y))), strict=True))


@pytest.mark.parametrize("seed", range(16))
def test_tracks_match_sets_of_cells(seed, monkeypatch):
    monkeypatch.setattr("stes.tracking.grids.tracks._CELLS_PER_TASK", 1)
    random = np.random.default_rng(seed)
    mask = random.random((10, 9, 12)) < random.choice([0.2, 0.45, 0.6, 0.85])
    mask[random.integers(10)] = False
    wraps, options = seed % 2, {"diagonal": seed % 4 > 1, "min_cells": 1 + seed % 3}
    grid = on_globe(mask)
    table = track(grid if wraps else mask, **options)
    x, y = (grid["lon"], grid["lat"]) if wraps else (range(12), range(9))
    assert table.is_valid.all()
    assert list(shapely.area(table.geometry.values)) == list(table["cells"] * (600 if wraps else 1))

    table["region"] = [(row.start, cells_of(row.geometry, x, y)) for row in table.itertuples()]
    ids = dict(zip(table["region"], table["id"], strict=True)) | {None: 0}
    found = {
        tuple(rows["region"]): tuple(rows[["split_from", "merged_into"]].fillna(0).iloc[0])
        for _, rows in table.groupby("id")
    }
    expected = naive.tracks(mask, wraps=wraps, **options)
    assert found == {own: (ids[parent], ids[heir]) for own, (parent, heir) in expected.items()}


@pytest.mark.parametrize("first_lon", [-179, 0, 2])
def test_planted_blobs_are_tracked_across_the_date_line_and_greenwich(first_lon):
    grid = on_globe(np.zeros((30, 90, 180)), first_lon, calendar="360_day")
    planted = [(150, 40, 2, 0, 30), (-170, -20, -4, 3, 20), (-20, 10, 2, 5, 25)]
    blobs = []
    for lon, lat, speed, first, stop in planted:
        for step in range(first, stop):
            east = (grid["lon"] - lon - speed * (step - first) + 180) % 360 - 180
            blob = ((grid["lat"] - lat) ** 2 + east**2 < 50).to_numpy()
            grid[step] += blob
            blobs.append((grid["time"].item(step), cells_of_mask(blob)))
    table = track(grid, ">= 1")
    assert list(table.groupby("id").size()) == [30, 17, 20]
    assert table[["split_from", "merged_into"]].isna().all(axis=None)
    lon = (grid["lon"] + 180) % 360 - 180
    assert [(r.start, cells_of(r.geometry, lon, grid["lat"])) for r in table.itertuples()] == blobs
    assert str(table["end"][2]) == "2001-02-30 00:00:00"


def cells_of_mask(mask):
    return frozenset(zip(*np.nonzero(mask), strict=True))


def test_the_layout_of_a_grid_changes_nothing():
    grid = on_globe(np.random.default_rng(0).random((6, 9, 12)), first_lon=0)
    table = track(grid, "> 0.6")
    repeated = xr.concat([grid, grid.isel(lon=[0]).assign_coords(lon=[360.0])], "lon")
    for other in [
        grid.transpose("lon", "time", "lat"),
        grid.isel(lat=slice(None, None, -1)),
        grid.roll(lon=5, roll_coords=True).rename(lon="longitude", lat="latitude"),
        grid.expand_dims(height=[2]).chunk(time=2),
        repeated,
    ]:
        assert track(other, "> 0.6").equals(table)


def test_a_regional_grid_over_the_date_line_does_not_wrap():
    grid = xr.DataArray(
        drawn("1.11.1"), {"time": [0], "lat": [0], "lon": [175, 177, 179, -179, -177, -175]}
    )
    assert track(grid).bounds[["minx", "maxx"]].to_numpy().tolist() == [
        [174, 176],
        [178, 182],
        [184, 186],
    ]


def test_belts_and_caps_keep_their_areas_when_linked():
    mask = np.zeros((2, 6, 12))
    mask[0], mask[1, 4:] = 1, 2
    table = track(on_globe(mask), {"all": "== 1", "cap": "== 2"})
    assert list(table["area"]) == pytest.approx([GLOBE_KM2, GLOBE_KM2 / 4])
    assert follow_regions(table, buffer=0, tail_validity=1).links[
        "strength"
    ].item() == pytest.approx(0.25)


def test_a_curved_grid_over_the_pole():
    x, y = np.meshgrid(*2 * [np.arange(-450.0, 451, 100)])
    lon, lat = pyproj.Proj(proj="laea", lat_0=90, R=6371.0088)(x, y, inverse=True)
    values = [np.hypot(x, y) < 400, (np.abs(x) < 200) & (np.abs(y - 100) < 200)]
    grid = xr.DataArray(
        values, {"lon": (("j", "i"), lon), "lat": (("j", "i"), lat)}, ("time", "j", "i")
    )
    table = track(grid)
    assert list(table["id"]) == [1, 1]
    assert list(table["area"]) == pytest.approx(list(table["cells"] * 1e4), rel=0.002)
    links = follow_regions(table.assign(id=[1, 2]), buffer=0, tail_validity=1).links
    assert links["strength"].item() == pytest.approx(16 / 52, abs=0.02)


def test_min_overlap_duration_and_area():
    grid = drawn("1111....", "...1111.", "...1111.")
    assert list(track(grid)["id"]) == list(track(grid, min_overlap=0.25)["id"]) == [1, 1, 1]
    assert list(track(grid, min_overlap=0.3)["id"]) == [1, 2, 2]
    assert list(track(grid, min_overlap=0.3, min_duration=2)["start"]) == [1, 2]
    assert list(track(drawn("11.111"), min_area=3)["cells"]) == [3]
    dated = on_globe(grid, freq="6h")
    assert len(track(dated, min_duration="18h")) == 3
    with pytest.warns(StesWarning, match="no track"):
        assert track(dated, min_duration="19h").empty


def test_a_parent_that_is_too_short_is_left_blank():
    table = track(drawn("11111", "111.1", "....1", "....1"), min_duration=3)
    assert list(table["start"]) == [1, 2, 3]
    assert table["split_from"].isna().all()


def test_an_absent_step_ends_tracks():
    grid = on_globe(np.ones((5, 2, 4)), freq="D").drop_isel(time=2)
    with pytest.warns(StesWarning, match="missing at 1 step"):
        assert list(track(grid, "> 0")["id"]) == [1, 1, 2, 2]


def test_events_from_detect_are_tracked():
    grid = on_globe(drawn("11..", "1...", "1.1."), freq="D")
    table = track(grid, [detect(grid, "> 0", min_duration=3, name="lasting")])
    assert table[["id", "type", "cells"]].to_numpy().tolist() == 3 * [[1, "lasting", 1]]
    with pytest.raises(InputError, match="Detect them on this grid"):
        track(grid, detect([[1, 2]], "> 0"))


def test_labels_part_regions_that_touch_and_join_those_that_do_not():
    table = track(drawn("1122.1", "3344.."))
    assert table[["id", "label", "cells"]].to_numpy().tolist() == [
        [1, 1, 3],
        [1, 3, 2],
        [2, 2, 2],
        [2, 4, 2],
    ]


def test_labels_that_are_track_ids():
    jumping = drawn("7..3...", ".7..3..", "..7....")
    with pytest.warns(StesWarning, match="each was taken as one track"):
        assert list(track(jumping)["id"]) == [1, 1, 1, 2, 2]
    assert track(jumping, track_id=False)["id"].is_unique


def test_labels_that_count_afresh():
    assert list(track(drawn("1.2", "..1"))["id"]) == [1, 2, 2]
    unclear = drawn("1..2..", ".1..2.")
    with pytest.warns(StesWarning, match='track_id="label"'):
        assert track(unclear)["id"].is_unique
    assert list(track(unclear, track_id="label")["id"]) == [1, 1, 2, 2]


def test_labels_at_irregular_times_last_until_the_next():
    times = pd.Timestamp("2024-05-21") + pd.to_timedelta([0, 301, 587, 899], unit="s")
    grid = on_globe(drawn("2...", "3...", "4...", "5.6.")).assign_coords(time=times)
    table = track(grid, min_duration="10min")
    assert list(table["end"][:3]) == list(times[1:])
    assert list(table["label"]) == [2, 3, 4, 5]


@pytest.mark.parametrize(
    ("grid", "options", "message"),
    [
        (drawn("12") / 3, {}, "no grid of labels"),
        (drawn("12") / 2, {}, "no grid of labels"),
        (xr.Dataset({"a": on_globe(drawn("12")), "b": on_globe(drawn("12"))}), {}, "Give a rule"),
        (xr.DataArray([[1]], dims=("time", "site")), {}, "two dimensions besides time"),
        ("rain.nc", {}, "read_grid"),
        (drawn("1"), {"lifetime": 3}, "`lifetime=` is for reports"),
        (drawn("1"), {"min_cells": 0}, "min_cells"),
        (drawn("1"), {"min_area": "big"}, "min_area"),
        (drawn("1"), {"min_duration": {"a": 1}}, "min_duration"),
        (drawn("1"), {"track_id": "id"}, "track_id"),
        (drawn("1"), {"when": {}}, "no rule"),
    ],
)
def test_mistakes_are_named(grid, options, message):
    with pytest.raises(InputError, match=message):
        track(grid, **options)


def test_too_many_regions_are_refused(monkeypatch):
    monkeypatch.setenv("STES_MEMORY", "2MB")
    with pytest.raises(LimitError, match="min_cells"):
        track(np.random.default_rng(0).random((3, 90, 90)) < 0.2)

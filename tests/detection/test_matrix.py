from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from detection.cases import assert_same, dataset, gauge, marks, random_values, states
from naive.observations import detection as naive

from stes import EventMatrix, InputError, detect

NAN = np.nan
STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("steps", [63, 64, 65, 200])
def test_the_table_has_a_row_for_each_run(steps):
    values = random_values(steps, steps=steps)
    events = detect(values, ">= 0")
    expected = [
        (site, first, stop, max(run), pytest.approx(sum(run)), None in padded[first : stop + 2])
        for site, row in enumerate(states(events))
        for padded in [[None, *row, None]]
        for first, stop in naive.stretches(row, [True])
        for run in [values[site, first:stop]]
    ]
    table = events.to_table()[["case", "start", "end", "peak", "total", "cut"]]
    assert list(table.itertuples(index=False, name=None)) == expected


def test_tables_concatenate_with_distinct_ids_and_their_places():
    series = dataset(a=random_values(1, sites=2)).assign_coords(
        site=["007", "NA"], lon=("site", [10.0, 11.0]), lat=("site", [60.0, 61.0])
    )
    table = pd.concat([detect(series, rule).to_table() for rule in (">= 1", ">= 2")])
    assert table["id"].is_unique
    assert set(table["type"]) == {">= 1", ">= 2"}
    assert set(zip(table["case"], table["lat"], strict=True)) == {("007", 60), ("NA", 61)}


def test_the_papers_export_drops_empty_steps_and_sites():
    events = detect([[0, 5, 0], [5, 5, 5], [5, 5, -1]], "< 1")
    cells = events.to_frame(drop_empty=True)
    assert (list(cells.index), list(cells.columns)) == ([0, 2], [0, 2])


def test_the_dataset_tells_a_level_of_0_from_no_event():
    cells = detect([[0, 5, NAN]], "< 1").to_xarray()
    np.testing.assert_array_equal(cells["event"], [[1, 0, NAN]])
    np.testing.assert_array_equal(cells["level"], [[0, NAN, NAN]])


@pytest.mark.parametrize("steps", [63, 64, 65, 200])
def test_algebra_equals_the_naive_twin(steps):
    values = random_values(1, steps=steps)
    a, b = detect(values, ">= 2.5"), detect(random_values(2, steps=steps), ">= 1")
    pairs = list(zip(states(a), states(b), strict=True))
    assert states(a & b) == [list(map(naive.both, *pair)) for pair in pairs]
    assert states(a | b) == [list(map(naive.either, *pair)) for pair in pairs]
    assert states(~a) == [list(map(naive.negate, row)) for row in states(a)]
    assert (~a).coverage()["events"].sum() == np.sum(values < 2.5)
    np.testing.assert_array_equal((a & b).levels, values[(a & b).is_event()])
    for within in (1, 2, 5, 64, 1000):
        assert states(a.then(b, within=within)) == [naive.then(*pair, within) for pair in pairs]


def test_algebra_matches_sites_and_times_by_label():
    frame = pd.DataFrame(random_values(3).T, pd.date_range("2020", periods=130), list("abcd"))
    one, other = frame.iloc[70:, :3], frame.iloc[:100, :0:-1]
    expected = detect(one.reindex_like(frame), "> 0") & detect(other.reindex_like(frame), "< 2")
    assert_same(detect(one, "> 0") & detect(other, "< 2"), expected)


def test_algebra_refuses_other_steps():
    days, hours = (detect(gauge([1] * 48, freq=freq), "> 0") for freq in "Dh")
    for other in (hours, detect(gauge([1, 1]).reset_index(drop=True), "> 0")):
        with pytest.raises(InputError, match="not on the same steps"):
            days & other
    assert marks(days.then(days, within="1D"))[:2] == ".#"


@pytest.mark.parametrize(
    "time",
    [
        None,
        np.arange(70) * 0.5,
        pd.date_range("2021-03-01", periods=70, tz="Europe/Oslo"),
        xr.date_range("2001", periods=70, calendar="360_day"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"bins": [1, 2]}, {"level": "label"}])
def test_saving_and_loading(time, options, tmp_path):
    series = dataset(time, a=random_values(4, sites=2, steps=70)).assign_coords(
        {"site": ["007", "Å"], "a/b": ("site", np.array(["x", None])), "lon": ("site", [1.5, NAN])}
    )
    events = detect(series, ">= 1", **options)
    events.save(tmp_path / "events.nc")
    loaded = EventMatrix.load(tmp_path / "events.nc")
    assert_same(loaded, events)
    pd.testing.assert_frame_equal(loaded.site_table, events.site_table)
    pd.testing.assert_frame_equal(loaded.to_table(), events.to_table())
    xr.open_dataset(tmp_path / "events.nc").close()


@pytest.mark.parametrize("cells", [[[False, True]], [[0.0, 0.0]]])
def test_saving_without_levels_or_events(cells, tmp_path):
    EventMatrix.from_array(cells).save(tmp_path / "events.nc")
    assert_same(EventMatrix.load(tmp_path / "events.nc"), EventMatrix.from_array(cells))


def test_version_1_still_opens():
    events = EventMatrix.load(STORED / "events_v1.nc")
    np.testing.assert_array_equal(events.to_array(), [[1, 0, NAN], [0, 2, 1]])
    assert (events.name, events.classes) == ("wet", ("from 1", "from 5"))
    assert events.site_table["lat"].to_dict() == {"007": 60.0, "b": 61.0}
    assert events.time[0] == pd.Timestamp("2024-05-01")


def test_other_files_are_refused(tmp_path):
    path, whole = tmp_path / "events.nc", (STORED / "events_v1.nc").read_bytes()
    for content, message in [(b"a,b", "no saved events"), (whole[:2000], "damaged")]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            EventMatrix.load(path)
    path.write_bytes(whole)
    with netCDF4.Dataset(path, "a") as file:
        file.format_version = 99
    with pytest.raises(InputError, match="Upgrade"):
        EventMatrix.load(path)

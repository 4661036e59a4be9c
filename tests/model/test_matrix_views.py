"""Onsets, slices, seasons and grids of an event matrix."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import stes
from stes import EventMatrix, InputError
from stes.model.time import parse_season
from stes.plot.base.style import offscreen


def random_cells(seed, shape=(5, 200)):
    return np.random.default_rng(seed).choice([0, 0, 1.5, 3, np.nan], shape)


def winters():
    time = pd.date_range("2000-12-01", "2003-02-28")
    time = time[time.month.isin([12, 1, 2])]
    rain = np.random.default_rng(0).gamma(1, 2, (len(time), 3, 4))
    rain[:, 1], rain[:, 0, 0] = np.nan, np.nan
    coords = {"time": time, "lat": [41.0, 40.5, 40.0], "lon": [-3.0, -2.5, -2.0, -1.5]}
    return xr.DataArray(rain, coords, name="pr", attrs={"units": "mm"})


def test_onsets_are_the_first_steps_of_runs():
    cells = random_cells(0)
    expected = cells.copy()
    expected[:, 1:][(cells[:, :-1] > 0) & (cells[:, 1:] > 0)] = 0
    np.testing.assert_array_equal(EventMatrix.from_array(cells).onsets().to_array(), expected)


@pytest.mark.parametrize("steps", [slice(0, 64), slice(63, 130), slice(-3, None)])
@pytest.mark.parametrize("sites", [slice(1, 3), [4, 0], np.arange(5) > 2])
def test_slices_are_those_of_the_array(sites, steps):
    cells = random_cells(1)
    part = EventMatrix.from_array(cells).isel(site=sites, time=steps)
    np.testing.assert_array_equal(part.to_array(), cells[sites, steps])
    assert list(part.time) == list(range(200)[steps])


def test_a_period_counts_its_ends_in_full():
    events = stes.detect(winters(), ">= 1")
    assert events.sel(time="2001-01").shape == (7, 31)
    assert events.sel(site=2, time=slice("2001", "2002")).shape == (1, 730)
    with pytest.raises(InputError, match="record runs from 2000-12-01"):
        events.sel(time="1990")
    with pytest.raises(InputError, match="consecutive"):
        events.isel(time=slice(0, 10, 2))


def test_winters_are_seasonal_data_without_the_sea():
    events = stes.detect(winters(), ">= 1", name="<b>")
    assert (events.season, events.units, events.shape[0]) == ((1, 2, 12), "mm", 7)
    for derived in (events, ~events, events.then(events, within=1).onsets()):
        assert derived.coverage()["missing"].between(0, 3).all()
    assert "0.0% missing in DJF" in repr(events)
    assert "&lt;b&gt;" in events._repr_html_()


def test_the_sea_is_left_out_without_levels_too():
    events = stes.detect(winters(), "> p90", level="none")
    assert events.levels is None
    np.testing.assert_array_equal(events.is_event(), stes.detect(winters(), "> p90").is_event())


def test_one_lost_month_is_no_season():
    time = pd.date_range("2001-01-01", "2002-01-31")
    series = pd.DataFrame({"a": 1.0}, time[time.month != 6])
    assert stes.detect(series, ">= 1").coverage()["missing"].item() == 30


@pytest.mark.parametrize("season", ["DJF", "djf", "Dec-Feb", "12,1,2", [1, 2, 12], "December-2"])
def test_seasons_have_several_spellings(season):
    assert parse_season(season) == (1, 2, 12)


@pytest.mark.parametrize("order", [("time", "lat", "lon"), ("lon", "time", "lat")])
@pytest.mark.parametrize("from_file", [False, True])
def test_results_return_to_the_grid(order, from_file, tmp_path):
    rain = winters()
    rain.transpose(*order).to_netcdf(tmp_path / "rain.nc")
    series = stes.read_series(tmp_path / "rain.nc") if from_file else rain.transpose(*order)
    events = stes.detect(series, ">= 1")
    expected = (rain >= 1).sum("time").where(rain.notnull().any("time"))
    xr.testing.assert_equal(events.to_grid(events.coverage()["events"]), expected)
    xr.testing.assert_equal(events.to_grid()["event"].sum("time", min_count=1), expected)


def test_a_curved_grid_across_the_antimeridian_returns_too():
    row, column = np.indices((3, 4))
    coords = {
        "lon": (("j", "i"), (358 + column + 0.2 * row) % 360 - 180),
        "lat": (("j", "i"), 50 + row + 0.1 * column),
    }
    rain = xr.DataArray(winters().to_numpy(), coords, ("time", "j", "i"))
    events = stes.detect(rain, ">= 1")
    field = events.to_grid(events.coverage()["events"])
    np.testing.assert_array_equal(field.fillna(0), (rain >= 1).sum("time"))
    with offscreen():
        corners = stes.plot.grid_map(field).collections[-1].get_coordinates()
    assert np.ptp(corners[..., 0]) < 6


def test_a_written_grid_states_its_position_and_codes_text(tmp_path):
    events = stes.detect(winters(), ">= 1")
    table = pd.DataFrame({"site": [1, 2], "kind": ["wet side", "dry"], "p": [0.5, 0.1]})
    stes.write_grid(events.to_grid(table), tmp_path / "grid.nc")
    with xr.open_dataset(tmp_path / "grid.nc") as written:
        assert written["crs"].grid_mapping_name == "latitude_longitude"
        assert (written["p"].grid_mapping, written["lon"].units) == ("crs", "degrees_east")
        assert written["kind"].flag_meanings == "dry wet_side"
        assert written["kind"].sel(lat=41, lon=-2.5) == 2


def test_stations_have_no_grid():
    with pytest.raises(InputError, match="not the cells of a grid"):
        EventMatrix.from_array([[1]]).to_grid()

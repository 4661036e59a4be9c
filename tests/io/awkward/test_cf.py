"""NetCDF files that use the less common parts of the CF conventions."""

import geopandas as gpd
import numpy as np
import pytest

import stes

NAN = np.nan


def spans(table):
    return [f"{row.start.strftime('%F')} {row.end.strftime('%F')}" for row in table.itertuples()]


def footprint(path, when):
    return stes.track(stes.read_grid(path), {"event": when}).to_crs(4326).total_bounds


def test_times_begin_at_their_bounds(detected):
    assert spans(detected("end_stamped.nc", "> 1")) == ["2001-01-01 2001-02-01"] * 4


def test_dates_as_integers(detected):
    assert spans(detected("int_dates.nc", "> 1")) == ["2019-12-01 2020-02-01"] * 4


def test_the_year_zero(inspected):
    assert inspected("year_zero.nc")["Step"] == "3 steps of 1 month"


def test_a_staggered_grid(detected, series):
    table = detected("model_staggered.nc", "T2 > 290", variables="T2")
    assert table["steps"].tolist() == [3]
    np.testing.assert_allclose(table[["lon", "lat"]], [[10.1, 45.1]], rtol=1e-6)
    wind = series("model_staggered.nc", variables="U", where={"bottom_top": 0})["U"]
    np.testing.assert_equal(wind.values, np.full((9, 3), 3))


def test_positions_that_repeat_at_each_time(sample):
    bounds = footprint(sample("model_out.nc"), "T2 > 290")
    np.testing.assert_allclose(bounds, [10.05, 45.05, 10.15, 45.15], atol=1e-3)


@pytest.mark.parametrize("where", [None, {"expver": "1,5"}])
def test_era5_versions_are_merged(series, detected, where):
    assert series("era5_expver.nc", where=where)["t2m"][0].values.tolist() == [280, 280, 300, 300]
    assert spans(detected("era5_expver.nc", "> 290", where=where)) == ["2020-01-03 2020-01-05"] * 4


def test_era5_in_its_old_and_new_forms(series):
    assert series("era5_two").sizes["time"] == 6


def test_projected_coordinates_in_kilometres(sample):
    west, south, east, north = footprint(sample("cf_proj_km_wkt.nc"), "> 5")
    np.testing.assert_allclose([(west + east) / 2, (south + north) / 2], [-1.6, 52.8], atol=0.1)
    assert (north - south) * 111 == pytest.approx(20, abs=0.5)


def test_the_default_fill_of_packed_integers(series):
    assert series("cf_defaultfill_i2.nc")["tas"].isnull().values.tolist() == [[0, 1, 0]] * 4


def test_geojson_stays_within_the_antimeridian(sample, tmp_path):
    tracks = stes.track(stes.read_grid(sample("cf_global360.nc")), {"wet": "> 5"})
    stes.write_table(tracks, tmp_path / "g.geojson")
    shapes = gpd.read_file(tmp_path / "g.geojson").geometry
    assert np.abs(shapes.total_bounds).max() == 180
    assert [shape.area for shape in shapes] == [shape.area for shape in tracks.geometry]


def test_a_ragged_sample_with_no_time(series):
    stations = series("cf_contig_missing_time.nc")
    np.testing.assert_equal(stations["pr"].values, [[1, 2, NAN], [4, 5, 6]])
    assert stations["lon"].to_pandas().to_dict() == {"A": 10, "B": 11}


@pytest.mark.parametrize("time", [None, "time"])
def test_stations_with_their_own_times(series, time):
    stations = series("cf_incomplete.nc", time=time)
    np.testing.assert_equal(stations["pr"].values, [[1, 2, 3, NAN, NAN], [NAN, NAN, NAN, 4, 5]])

"""Stations and grids in NetCDF and Zarr."""

import subprocess
import sys

import netCDF4
import numpy as np
import pandas as pd
import psutil
import pytest
import xarray as xr

import stes
from stes.io.netcdf import grid
from stes.io.netcdf.grid import read_grid
from stes.io.netcdf.opening import open_netcdf
from stes.io.series.reader import read_series
from stes.runtime.errors import InputError, StesWarning

DAYS = pd.date_range("2020-01-01", periods=6)
FIELD = np.arange(72, dtype=np.float32).reshape(6, 3, 4)


def field(times=DAYS):
    coords = {"time": times, "latitude": [50.0, 51, 52], "longitude": [0.0, 1, 2, 3]}
    return xr.Dataset({"rain": (tuple(coords), FIELD.copy(), {"units": "mm"})}, coords)


@pytest.fixture
def stored(tmp_path):
    def write(data, name="a.nc", **options):
        data.to_netcdf(tmp_path / name, **options)
        return tmp_path / name

    return write


@pytest.fixture(params=["in memory", "lazy"])
def either_way(request, monkeypatch):
    if request.param == "lazy":
        monkeypatch.setattr(grid, "LAZY_BYTES", 0)
        monkeypatch.setattr(grid, "_CHUNK_BYTES", 100)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("calendar", ["standard", "360_day", "noleap"])
def test_grid_cells_are_sites(stored, calendar):
    times = xr.date_range("2020-02-27", periods=6, calendar=calendar)
    path = stored(field(times).transpose("longitude", "time", "latitude"))
    series = read_series(path)
    cell = series.sel(site="r1c2")
    assert [cell[name].item() for name in ("row", "column", "lat", "lon")] == [1, 2, 51, 2]
    np.testing.assert_equal(cell["rain"].values, FIELD[:, 1, 2], strict=True)
    assert list(series.indexes["time"]) == list(times)
    assert series["rain"].attrs == {"units": "mm"}
    whole = read_grid(path)["rain"]
    assert whole.dims == ("time", "y", "x")
    np.testing.assert_equal(whole.values, FIELD)


def test_large_files_stay_on_disk_in_their_own_chunks(stored, monkeypatch):
    path = stored(field(), encoding={"rain": {"chunksizes": (6, 1, 2)}})
    assert read_series(path)["rain"].chunks is None
    monkeypatch.setattr(grid, "LAZY_BYTES", 0)
    monkeypatch.setattr(grid, "_CHUNK_BYTES", 100)
    assert read_series(path)["rain"].chunks == ((4, 4, 4), (6,))
    monkeypatch.setattr(grid, "_CHUNK_BYTES", 96)
    tiled = read_series(stored(field(), "tiled.nc", encoding={"rain": {"chunksizes": (6, 2, 2)}}))
    assert tiled["rain"].chunks == ((4, 4, 2, 2), (6,))
    np.testing.assert_equal(tiled["rain"].values, FIELD[:, tiled["row"], tiled["column"]].T)
    assert (tiled["lat"] == 50 + tiled["row"]).all()
    assert read_series(stored(field(), "flat.nc"))["rain"].chunks == ((12,), (2, 2, 2))


@pytest.mark.usefixtures("either_way")
def test_zarr(stored, tmp_path):
    field().to_zarr(tmp_path / "a.zarr", consolidated=False)
    xr.testing.assert_identical(read_series(tmp_path / "a.zarr"), read_series(stored(field())))


@pytest.mark.usefixtures("either_way")
def test_files_divide_times_and_variables(stored):
    parts = [
        field().isel(time=slice(3, 6)),
        field().isel(time=slice(4)),
        field().rename(rain="snow"),
    ]
    whole = read_grid([stored(part, f"{n}.nc") for n, part in enumerate(parts)])
    np.testing.assert_equal(whole["rain"].values, FIELD)
    np.testing.assert_equal(whole["snow"].values, FIELD)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (field() + 1, "different fields"),
        (field().assign_coords(longitude=[4, 5, 6, 7]), "different places"),
        (field().assign(rain=field()["rain"].assign_attrs(units="in")), "in mm in .* but in in"),
        (field(xr.date_range("2021", periods=6, calendar="noleap")), "one axis"),
    ],
)
def test_files_that_do_not_fit(stored, other, message):
    with pytest.raises(InputError, match=message):
        read_series([stored(field()), stored(other, "b.nc")])


def test_levels_are_chosen(stored):
    path = stored(xr.concat([field(), field() * 2], pd.Index([850, 500], name="level")))
    with pytest.raises(InputError, match=r'`where={"level": "850"}`'):
        read_series(path)
    chosen = read_grid(path, where={"level": "500", "time": "2020-01-02..2020-01-03"})
    np.testing.assert_equal(chosen["rain"].values, FIELD[1:3] * 2)


def test_curved_and_projected_grids(stored):
    lon, lat = np.meshgrid(np.arange(4.0), np.arange(3.0))
    places = {"nav_lon": (("j", "i"), lon + lat), "nav_lat": (("j", "i"), lat)}
    curved = xr.Dataset({"rain": (("time", "j", "i"), FIELD), **places}, {"time": DAYS})
    assert read_series(stored(curved))["lon"].sel(site="r2c3") == 5
    projected = field().rename(longitude="x", latitude="y").assign(crs=((), 0, {"crs_wkt": "WKT"}))
    projected["rain"].attrs["grid_mapping"] = "crs"
    path = stored(projected, "b.nc")
    assert read_series(path)["y"].sel(site="r2c3") == 52
    assert read_grid(path).attrs["crs"] == "WKT"


@pytest.mark.usefixtures("either_way")
def test_packed_tenths_are_exact_and_fills_are_missing(stored):
    data = field().astype(float) / 10
    data["rain"][0, 0, 0] = np.nan
    packing = {"dtype": "int16", "scale_factor": 0.1, "_FillValue": -1}
    read = read_grid(stored(data, encoding={"rain": packing}))["rain"]
    np.testing.assert_equal(read.values, data["rain"].values)
    data["rain"][0, 0, 0] = -9999
    with pytest.warns(StesWarning, match="-9999"):
        assert np.isnan(read_grid(stored(data, "b.nc"))["rain"].values[0, 0, 0])


@pytest.mark.usefixtures("either_way")
def test_stations(stored):
    data = xr.Dataset(
        {
            "flow": (("time", "station"), [[1, 2], [3, 4]]),
            "flow_qc": (("time", "station"), [[0, 0], [0, 0]]),
            "code": ("station", np.array([b"007", b"NA"]), {"cf_role": "timeseries_id"}),
            "station_name": ("station", ["Mill", "Dam"]),
            "Longitude": ("station", [5.0, 6]),
            "Latitude": ("station", [50.0, 51]),
        },
        {"time": DAYS[:2]},
    )
    series = read_series(stored(data))
    assert list(series) == ["flow"]
    assert list(series["site"]) == ["007", "NA"]
    assert list(series["name"]) == ["Mill", "Dam"]
    assert series["lon"].values.tolist() == [5, 6]
    np.testing.assert_equal(series["flow"].values, np.array([[1.0, 3], [2, 4]]), strict=True)


def test_a_file_for_each_station_and_a_table(stored, save):
    one = xr.Dataset({"flow": ("time", [1.0, 2]), "lon": 5.0, "lat": 50.0}, {"time": DAYS[:2]})
    series = read_series([stored(one, "A.nc"), save("site,date,flow\nB,2020-01-02,3")])
    np.testing.assert_equal(series["flow"].values, [[1, 2], [np.nan, 3]])
    np.testing.assert_equal(series["lat"].values, [50, np.nan])


@pytest.mark.parametrize(
    "index",
    [
        ("station", [2, 1], {"sample_dimension": "obs"}),
        ("obs", [0, 0, 1], {"instance_dimension": "station"}),
    ],
)
def test_ragged_stations(stored, index):
    columns = {"flow": ("obs", [1.0, 2, 3]), "time": ("obs", DAYS[[0, 1, 1]]), "index": index}
    series = read_series(stored(xr.Dataset(columns, {"station": ["A", "B"]})))
    np.testing.assert_equal(series["flow"].values, [[1, 2], [np.nan, 3]])


@pytest.mark.filterwarnings("ignore::stes.runtime.errors.StesWarning")
@pytest.mark.parametrize(
    ("name", "variable", "first"),
    [
        ("ahccd_1950-2013.nc", "tasmax", "Vancouver"),
        ("example_huc_eta.nc", "et", "030101030106"),
        ("openrainer_gauges_8d.nc", "rainfall_amount", "GRUGNO PG4i_1022583_4487722"),
        ("pr_day_HadGEM2-CC_360day_2095.nc", "pr", "r0c0"),
    ],
)
def test_real_files(data, name, variable, first):
    series = read_series(data / "netcdf" / name)
    with netCDF4.Dataset(data / "netcdf" / name) as file:
        file.set_auto_mask(False)
        raw = file[variable][:]
    np.testing.assert_equal(
        series[variable].values, raw.reshape(360, -1).T if raw.ndim == 3 else raw
    )
    assert series["site"][0] == first


def station(values, times=None, **attrs):
    """One station, whose attributes are those of `times` if it has them, and else of its values."""
    if times is None:
        return xr.Dataset({"v": ("time", values, attrs)}, {"time": DAYS[: len(values)]})
    return xr.Dataset({"v": ("time", values)}, {"time": ("time", times, attrs)})


@pytest.mark.parametrize(
    ("units", "calendar", "numbers", "expected"),
    [
        ("months since 1960-01-01", "standard", [0, 13], "1960-01-01 00, 1961-02-01 00"),
        ("months since 1960-01-01", "standard", [-0.5, 1.5], "1959-12-16 12, 1960-02-15 12"),
        ("months since 1960-1-1 00:00", "360", [0.5, 1.5], "1960-01-16 00, 1960-02-16 00"),
        ("Month since 2001-01-31", "noleap", [1, 2], "2001-02-28 00, 2001-03-31 00"),
        ("years since 1850", "gregorian", [0, 170], "1850-01-01 00, 2020-01-01 00"),
        ("years since 2000-01-01", "standard", [0.08333, 1.5], "2000-02-01 00, 2001-07-01 00"),
        ("day as %Y%m%d.%f", "standard", [20200131.5, 20200201.25], "2020-01-31 12, 2020-02-01 06"),
        ("day as %Y%m%d.%f", "360_day", [20200230, 20200301], "2020-02-30 00, 2020-03-01 00"),
        ("month as %Y%m.%f", "standard", [202012, 202101], "2020-12-01 00, 2021-01-01 00"),
        ("days since 1582-10-14", "gregorian", [150_934, 150_935], "1996-01-11 00, 1996-01-12 00"),
        ("year as %Y.%f", "standard", [2020, 2021], "2020-01-01 00, 2021-01-01 00"),
        ("hours since 2020-01-01 00:00:00 EST", "standard", [0, 1], "2020-01-01 05, 2020-01-01 06"),
        ("hours since 2020-01-01 CET", "noleap", [1, 2], "2020-01-01 00, 2020-01-01 01"),
        ("hours since 2020-01-01 0:00 UTC-6", "standard", [0, 1], "2020-01-01 06, 2020-01-01 07"),
        ("hours since 2020-01-01 0:00 -6:00", "standard", [0, 1], "2020-01-01 06, 2020-01-01 07"),
        ("hours since 2020-01-01T00:00:00Z", "standard", [0, 1], "2020-01-01 00, 2020-01-01 01"),
    ],
)
def test_time_units(stored, units, calendar, numbers, expected):
    series = read_series(stored(station([1.0, 2], numbers, units=units, calendar=calendar)))
    assert ", ".join(series.indexes["time"].strftime("%Y-%m-%d %H")) == expected


def test_mid_months_are_steps_in_a_row(stored):
    data = station(np.ones(30), np.arange(30) + 0.5, units="months since 1960-01-01")
    events = stes.detect(read_series(stored(data)), ">= 1")
    assert (events.shape, len(events.to_table())) == ((1, 30), 1)


def test_an_unknown_zone_and_an_impossible_date(stored):
    with pytest.warns(StesWarning, match="zone LST"):
        series = read_series(stored(station([1.0], [1], units="hours since 2020-01-01 00:00 LST")))
    assert series.indexes["time"][0] == pd.Timestamp("2020-01-01 01:00")
    with pytest.raises(InputError, match=r"b\.nc cannot be read"):
        read_series(stored(station([1.0], [20200231], units="day as %Y%m%d.%f"), "b.nc"))


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    ("values", "attrs", "expected"),
    [
        ([-5.0, 0, 100, 500], {"valid_range": [0, 100]}, [np.nan, 0, 100, np.nan]),
        ([-5.0, 500], {"valid_min": "0"}, [np.nan, 500]),
        (np.float32([25.4, 26]), {"valid_max": 25.4}, [np.float32(25.4), np.nan]),
        (np.int16([3, 4]), {"valid_max": np.int16(3), "scale_factor": 0.1}, [0.3, np.nan]),
        (np.int16([3, 4]), {"valid_max": np.int16(3), "scale_factor": -1.0}, [-3, np.nan]),
        (np.int16([3, 4]), {"valid_range": [200.0, 203], "add_offset": 200.0}, [203, np.nan]),
        (np.int8([-6, -5]), {"valid_range": np.int8([0, -6]), "_Unsigned": "true"}, [250, np.nan]),
    ],
)
def test_values_outside_the_valid_range_are_missing(stored, values, attrs, expected):
    path = stored(station(values, **attrs))
    with pytest.warns(StesWarning, match="valid range"):
        np.testing.assert_equal(read_series(path)["v"].values, [expected])
    assert read_series(path, keep_sentinels=True)["v"].notnull().all()


def test_stations_in_files_of_one_name(stored, tmp_path):
    for site in "AB":
        (tmp_path / site).mkdir()
    series = read_series([stored(station([1.0]), "A/x.nc"), stored(station([2.0]), "B/x.nc")])
    assert series["v"].to_pandas().iloc[:, 0].to_dict() == {"A": 1, "B": 2}


@pytest.mark.parametrize(
    ("method", "first"), [("mean", "2020-01-01 00"), ("point", "2020-01-01 12")]
)
def test_a_stamp_in_the_middle_of_its_bounds(stored, method, first):
    data = station([1.0, 2], [0.5, 1.5], units="days since 2020-01-01", bounds="edges")
    data["v"].attrs["cell_methods"] = f"time: {method}"
    series = read_series(stored(data.assign(edges=(("time", "side"), [[0, 1], [1, 2]]))))
    assert series.indexes["time"].strftime("%F %H")[0] == first


def test_a_projection_given_by_its_cf_parameters(stored):
    mapping = {
        "grid_mapping_name": "lambert_azimuthal_equal_area",
        "longitude_of_projection_origin": 10,
        "latitude_of_projection_origin": 52,
    }
    data = field().rename(longitude="x", latitude="y").assign(laea=((), 0, mapping))
    data["x"].attrs["units"] = data["y"].attrs["units"] = "km"
    read = read_grid(stored(data))
    assert read["x"].values.tolist() == [0, 1000, 2000, 3000]
    assert "Lambert Azimuthal" in read.attrs["crs"]


def test_wrfs_times_as_text(stored):
    times = np.array([b"2020-06-01_00:00:00", b"2020-06-01_01:00:00"])
    data = xr.Dataset({"Times": ("Time", times), "T2": (("Time", "j", "i"), FIELD[:2])})
    assert read_grid(stored(data)).indexes["time"][1] == pd.Timestamp("2020-06-01 01:00")


def test_times_that_cannot_be_decoded(stored):
    with pytest.raises(InputError, match="no dates in the units 'days since then'") as error:
        read_series(stored(station([1.0], [1], units="days since then")))
    assert "decode_times" not in str(error.value)


@pytest.mark.parametrize("is_ragged", [False, True])
def test_trajectories_are_events(stored, is_ragged):
    dims, shape = (("obs",), 4) if is_ragged else (("storm", "obs"), (2, 2))
    columns = {"time": DAYS[:4], "lon": [1.0, 2, 3, 4], "lat": [5.0] * 4}
    data = xr.Dataset({name: (dims, np.reshape(v, shape)) for name, v in columns.items()})
    data["sid"] = ("storm", ["A", "B"], {"cf_role": "trajectory_id"})
    if is_ragged:
        data["count"] = ("storm", [2, 2], {"sample_dimension": "obs"})
    events = stes.read_events(stored(data.assign_attrs(featureType="trajectory")))
    assert (events["id"].tolist(), events["lon"].tolist()) == (list("AABB"), [1, 2, 3, 4])
    assert events["start"].tolist() == list(DAYS[:4])


def test_ragged_profiles_at_stations(stored):
    columns = {
        "name": ("station", ["A", "B"], {"cf_role": "timeseries_id"}),
        "owner": ("profile", [1, 0], {"instance_dimension": "station"}),
        "count": ("profile", [2, 2], {"sample_dimension": "obs"}),
        "time": ("profile", DAYS[:2]),
        "z": ("obs", [0, 10, 0, 10]),
        "temp": ("obs", [1.0, 2, 3, 4]),
    }
    path = stored(xr.Dataset(columns, attrs={"featureType": "timeSeriesProfile"}))
    with pytest.raises(InputError, match=r'`where={"z": "0"}`'):
        read_series(path)
    series = read_series(path, where={"z": 10})
    np.testing.assert_equal(series["temp"].values, [[np.nan, 4], [2, np.nan]])


def test_a_small_file_is_not_left_open(tmp_path):
    times = pd.date_range("2020", periods=3)
    rain = xr.DataArray(np.ones((2, 3)), {"station": ["a", "b"], "time": times}, name="rain")
    rain.to_netcdf(tmp_path / "rain.nc")
    held = open_netcdf(tmp_path / "rain.nc", False)
    assert held["rain"].sum() == 6
    assert not [file for file in psutil.Process().open_files() if file.path.endswith("rain.nc")]


REOPENING = """
import sys, stes, xarray as xr
from stes.io.netcdf import grid, opening
if sys.argv[2] == "large":
    opening._READ_AT_ONCE = grid.LAZY_BYTES = 0
    first = stes.read_series(sys.argv[1])
else:
    first = xr.open_dataset(sys.argv[1], drop_variables="site")
for _ in range(5):
    assert stes.analyze.inspect([sys.argv[1]])["Sites"] == "2: a, b"
"""


@pytest.fixture
def named_stations(tmp_path):
    coords = {"site": np.array(["a", "b"], object), "time": pd.date_range("2020", periods=3)}
    xr.DataArray(np.ones((2, 3)), coords, name="rain").to_netcdf(tmp_path / "a.nc")
    return tmp_path / "a.nc"


@pytest.mark.parametrize("size", ["small", "large"])
def test_a_file_with_strings_is_read_again_while_it_is_open(named_stations, size):
    subprocess.run([sys.executable, "-c", REOPENING, named_stations, size], check=True)


def test_a_file_is_closed_once_its_values_are_read(named_stations, monkeypatch):
    monkeypatch.setattr("stes.io.netcdf.opening._READ_AT_ONCE", 0)
    series = read_series(named_stations)
    series.to_netcdf(named_stations)  # which HDF5 refuses while the file is open
    assert read_series(named_stations)["rain"].sum() == 6


def test_a_moorings_position_along_a_dimension_of_its_own(tmp_path):
    times = pd.date_range("2020-01-01", periods=4)
    places = {"LATITUDE": np.full(4, 57.2), "LONGITUDE": np.full(4, 0.8)}
    temperature = ("TIME", "DEPTH"), np.arange(4.0)[:, None]
    xr.Dataset({"TEMP": temperature}, {"TIME": times} | places).to_netcdf(tmp_path / "buoy.nc")
    series = read_series(tmp_path / "buoy.nc")
    assert series["TEMP"].values.tolist() == [[0, 1, 2, 3]]
    assert (series["lon"].item(), series["lat"].item()) == (0.8, 57.2)

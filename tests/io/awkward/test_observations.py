"""Tables of weather, water and logger readings."""

import numpy as np
import pytest
import xarray as xr

import stes
from stes import InputError, StesWarning

NAN = np.nan


def check(array, *expected):
    np.testing.assert_equal(array.values.ravel(), expected)


def times(data, form="%F %R"):
    return list(data.indexes["time"].strftime(form))


def test_a_buoys_nines_are_missing(series, detected):
    with pytest.warns(StesWarning, match="999 is the code of NOAA NDBC"):
        buoy = series("buoy_nines.txt")
    assert list(buoy) == ["WSPD", "WVHT", "ATMP"]
    assert all(array.isnull().values.tolist() == [[0, 0, 1, 0, 0]] for array in buoy.values())
    assert detected("buoy_nines.txt", "ATMP > 30 or WVHT > 5").empty


def test_gsod(series, detected):
    check(series("gsod.csv")["PRCP"], 0, NAN, 0.31, NAN, NAN, 1.4)
    [(start, peak)] = detected("gsod.csv", "PRCP >= 1")[["start", "peak"]].values
    assert (f"{start:%F}", peak) == ("2021-06-06", 1.4)


def test_ghcn_by_year(series, detected):
    year = series("ghcn_by_year_aws.csv")
    check(year["PRCP"], 0, 3, NAN, NAN)
    assert times(year)[0] == "2021-06-01 00:00"
    assert detected("ghcn_by_year_aws.csv", "PRCP >= 25.4").empty
    xr.testing.assert_identical(series("ghcn_by_year_noheader.csv"), year)


def test_ghcn_by_station_is_in_tenths(series):
    station = series("USC00999901.csv")
    found = {name: (array.max().item(), array.units) for name, array in station.items()}
    assert found == {"PRCP": (25.4, "mm"), "TMAX": (30.5, "degC")}


def test_a_column_called_t_may_be_a_temperature(series):
    hours = series("t_is_temperature.txt")
    assert times(hours) == [f"2010-01-01 0{hour}:00" for hour in (1, 2, 3, 4)]
    assert list(hours) == ["T", "RH"]
    check(hours["T"], 41, 43, -12, 39)


def test_ecad(series, sample):
    station = series("staid.txt", sites=sample("staid_sites.txt"))
    assert (list(station), list(station["site"])) == (["RR"], ["7"])
    check(station["RR"], 0, 34, NAN, 120)
    assert (station["lon"].item(), station["lat"].item()) == (2.25, 47.5)


def test_a_table_of_metadata_above_the_data(series):
    site = series("two_tables.csv")
    assert (site["lon"].item(), site["lat"].item(), site.sizes["time"]) == (11.6, 48.1, 3)
    check(site["rain (mm)"], 0, 0.3, 0)


def test_a_monthly_record_with_footnotes(series):
    station = series("monthly_station.txt")
    assert times(station, "%Y-%m") == ["1990-01", "1990-02", "1990-03"]
    check(station["tmax"], 8.1, 9.4, 12)
    check(station["sun"], NAN, 60.2, 110.4)
    assert (station["sun"].units, station["lon"].item()) == ("hours", -2)


def test_a_baseline_that_the_record_barely_touches(run, sample):
    options = "--when", "> p90", "--baseline", "1961,1990", "-o", "-"
    result = run("detect", sample("short_baseline.csv"), *options)
    assert result.code == 2
    assert "baseline" in result.err


def test_spaces_and_tabs_below_title_lines(series):
    basin = series("basin_forcing.txt")
    assert times(basin, "%F") == ["1995-01-01", "1995-01-02", "1995-01-03"]
    check(basin["prcp(mm/day)"], 0, 4.2, 0)


def test_a_file_with_no_header(series):
    with pytest.raises(InputError, match=r"no header.*`header="):
        series("basin_flow.txt")
    gauge = series("basin_flow.txt", header="site,year,month,day,flow,flag")
    assert list(gauge["site"]) == ["09990001"]
    check(gauge["flow"], 120, 135, NAN, 150)


def test_substances_are_kept_apart(series):
    samples = series("water_samples.txt")
    assert list(samples) == ["00665", "00940"]
    check(samples["00665"], NAN, 0.4, NAN)
    check(samples["00665_high"], 0.02, NAN, NAN)
    days = stes.detect(samples, "`00665` > 0.01", step="1D", how="max")
    assert (days.is_event().sum(), days.is_missing()[0, 0]) == (1, True)


def test_above_the_quantification_limit(series, detected):
    [coli] = series("wqp_conditions.csv").values()
    check(coli["Escherichia coli_low"], NAN, 2419.6, -np.inf, -np.inf, NAN, -np.inf, -np.inf)
    assert detected("wqp_conditions.csv", "> 235")["start"].dt.day.tolist() == [2]


def test_wqx3(series):
    creek = series("wqx3.csv")
    assert list(creek) == ["Lead, Dissolved", "Zinc, Dissolved"]
    check(creek["Lead, Dissolved"], 2, NAN, NAN)
    check(creek["Lead, Dissolved_high"], NAN, NAN, 0.5)
    assert (creek["lon"].item(), creek["lat"].item()) == (-89.5, 43.1)


def test_a_reservoirs_elevation_is_a_variable(series):
    _, elevation = series("rdb_reservoir.txt").values()
    check(elevation, 51, 52, 53)


def test_a_method_after_the_statistic(series):
    assert {name: array.units for name, array in series("rdb_method.txt").items()} == {
        "temperature_water_maximum": "degrees Celsius",
        "temperature_water_minimum": "degrees Celsius",
    }


def test_peaks_of_unknown_day(series):
    with pytest.warns(StesWarning, match="1 row of unknown day"):
        check(series("rdb_peaks.txt")["peak_va"], 380, 151)


def test_the_usgs_api(series):
    mixed = series("usgs_api_mixed.csv")
    assert list(mixed) == ["00065", "72019"]
    check(mixed["lon"], -72.1, -72.5)
    two = series("usgs_api_two.csv")
    assert {name: array.units for name, array in two.items()} == {"00060": "ft^3/s", "00065": "ft"}


def test_series_in_geojson(series, inspected):
    points = series("usgs_api.geojson")
    check(points["00060"], 11, 21, 31, 12, 22, 32)
    check(points["lon"], -72.1, -72.2)
    assert inspected("usgs_api.geojson")["Sites"].startswith("2:")


def test_a_date_is_no_number(series):
    assert series("date_as_number.csv")["checked"].values[0, 0] == "3-Mar-21"


def test_a_flux_tower(series):
    tower = series("flux_daily.csv")
    check(tower["TA_F"], 2.1, 4.5, 1.2)
    assert tower.sizes["site"] == 1


def test_days_and_hours_with_no_year(series):
    tower = series("day_hour.tsv")
    check(tower["time"], 0.5, 1, 1.5, 24.5)
    assert list(tower) == ["NEE", "Tair"]


def test_a_loggers_own_events(series, detected):
    [(name, temperature)] = series("logger.csv").items()
    assert temperature.units == "°C"
    [span] = detected("logger.csv", f"`{name}` > 30")[["start", "end"]].to_numpy().astype("M8[m]")
    assert span.astype(str).tolist() == ["2019-11-17T18:15", "2019-11-17T18:45"]


def test_the_advised_date_format_works(series):
    with pytest.raises(InputError, match='`date_format="%y/%m/%d"`'):
        series("logger_ymd.csv")
    assert times(series("logger_ymd.csv", date_format="%y/%m/%d"))[0] == "2023-06-20 21:00"

"""What a table is taken for, by its contents as well as its names."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import stes
from stes import InputError, StesWarning, read_events, read_series
from stes.model.table import Located

pytestmark = pytest.mark.filterwarnings("ignore::stes.runtime.errors.StesWarning")

NAN = np.nan
DAYS = pd.date_range("2020-01-01", periods=60)


@pytest.fixture
def plan(save):
    """The lines of a table's plan, as `inspect` shows them."""

    def of(table, **options):
        path = save(table if isinstance(table, str) else table.to_csv(index=False))
        lines = stes.analyze.inspect([path], **options)["Plan"].splitlines()
        return dict(line.split(": ", 1) for line in lines)

    return of


@pytest.mark.parametrize(
    ("header", "row", "time"),
    [
        ("year,sampled", "2020,2020-03-14", "sampled"),
        ("date,obs_time_local", "2020-03-14,2020-03-14 15:30", "obs_time_local"),
        ("t,MESS_DATUM", "-3,2020031415", "MESS_DATUM"),
        ("last_update,report_date,occurred", "2021-01-01,2020-04-01,2020-03-14", "occurred"),
        ("iyear,imonth,iday", "2020,3,14", "iyear, imonth, iday"),
        ("Year,Mon,Day,Hr,Min,Sec", "2020,3,14,1,2,3.5", "Year, Mon, Day, Hr, Min, Sec"),
        ("year,month,day,date_of_birth", "2020,3,14,1980-01-01", "year, month, day"),
    ],
)
def test_the_finest_column_that_holds_times(plan, header, row, time):
    assert plan(f"site,{header},rain\nA,{row},1")["time"] == time


def test_two_plausible_times_are_both_named(save):
    path = save("type,admitted,diagnosed\nA,2020-01-01,2020-03-01")
    with pytest.raises(InputError, match=r'"start": "admitted".* or .*"start": "diagnosed"'):
        read_events(path)
    assert read_events(path, columns={"start": "diagnosed"})["start"][0].month == 3


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Date (DD/MM/YYYY)", "03/04/2020 00:30"),
        ("period", "2020-04-03T00:30/2020-04-03T01:00"),
        ("Year,DoY,Hour", "2020,94,0.5"),
        ("time", "20200403:0030"),
        ("date,time", "2020-04-03, 0:30: 0"),
    ],
)
def test_times_that_say_their_form(save, header, row):
    [time] = read_series(save(f"{header},A\n{row},1")).indexes["time"]
    assert time == pd.Timestamp("2020-04-03 00:30")


def test_a_site_column_is_one_that_tells_apart_the_rows_of_a_time(plan):
    rows = pd.DataFrame({"date": DAYS.repeat(2), "Wo": ["A", "B"] * 60, "Regen": range(120)})
    assert plan(rows)["site"] == "Wo"
    with pytest.raises(InputError, match='`site="Wo"` or `site="Art"`'):
        plan(rows.assign(Art=list("xyzw") * 30))


def numbers():
    rng = np.random.default_rng(0)
    return rng.gamma(2, 1, 60), rng.normal(1000, 5, 60), rng.gamma(0.2, 0.2, 60)


def test_unlike_columns_are_variables(plan):
    rows = pd.DataFrame(dict(zip(["date", "ff", "ppp", "rrr"], [DAYS, *numbers()], strict=True)))
    assert plan(rows)["variables"] == "ff, ppp, rrr"
    rows.columns = ["date", "Wehen", "Luftdruck", "Schauer"]
    with pytest.raises(InputError, match=r'`layout="wide"`.*`layout="per-file"`'):
        plan(rows)
    assert plan(rows, layout="wide")["kind"] == "series, in wide layout"


@pytest.mark.parametrize("change", [lambda flow: 1000 * flow, lambda level: level + 1000])
def test_sites_may_differ_by_a_factor_or_a_shift(plan, change):
    rows = pd.DataFrame({"date": DAYS, "upper": numbers()[0], "lower": change(numbers()[0])})
    assert plan(rows)["a site in each of"] == "upper, lower"


@pytest.mark.parametrize(
    ("places", "times", "kind"),
    [(4, 30, "series, in long layout"), (120, 60, "events"), (12, 60, None)],
)
def test_series_return_to_their_places_and_events_scatter(plan, places, times, kind):
    row = np.arange(120)
    rows = pd.DataFrame({"date": DAYS[row * times // 120], "lon": row % places, "lat": 5, "v": row})
    if kind:
        assert plan(rows)["kind"] == kind
    else:
        with pytest.raises(InputError, match=r'`kind="series"`.*`kind="events"`'):
            plan(rows)
        assert plan(rows, kind="events")["kind"] == "events"


@pytest.mark.parametrize("header", ["min_temp,max_temp", "moisture_10cm,moisture_25cm", "Tair,NEE"])
def test_names_that_tell_variables_from_sites(plan, header):
    assert plan(f"date,{header}\n2020-01-01,1,2")["variables"] == header.replace(",", ", ")


def test_labelled_rows_that_no_column_tells_apart_are_events(plan):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"date": DAYS.repeat(3), "bird": rng.choice(list("ABC"), 180), "cost": 1})
    assert plan(rows)["kind"] == "events"
    assert plan(rows.assign(bird=list("ABC") * 60))["site"] == "bird"


def test_a_time_of_day_named_for_its_zone(plan):
    rows = pd.DataFrame({"Year": 2020, "DOY": 1, "MST": range(0, 2400, 100), "temp": range(24)})
    assert plan(rows)["time"] == "Year, DOY, MST"
    assert plan(pd.concat([rows, rows.assign(DOY=2)]))["time"] == "Year, DOY, MST"
    assert plan(rows.assign(DOY=range(1, 25)))["time"] == "Year, DOY"
    with pytest.raises(InputError, match="Most rows repeat a site and time"):
        read_series(rows.rename(columns={"MST": "when"}))


def test_a_header_shorter_than_its_rows_below_another_table(plan):
    above = "Put,X,Y,Van,Tot\nP1,9,4,14-08-2003,28-10-2019,\n\n"
    found = plan(
        above + "Put,Peildatum,Stand\n" + "P1,13-08-2003,63,\nP1,14-08-2003,7,\nP1,15-08-2003,7,"
    )
    assert (found["header"], found["variables"]) == ("line 4", "Stand")


def test_an_inventory_with_dates_of_record_is_a_site_table(save):
    sites = save("station,lon,lat,start_date,end_date\nA,5,50,1990-01-01,2020-01-01", "sites.csv")
    assert stes.analyze.inspect([sites])["Layout"] == "a table of 1 site"
    with pytest.raises(InputError, match="lists sites"):
        read_series(sites)
    assert read_series([save("date,A\n2020-01-01,1"), sites])["lat"].item() == 50


@pytest.mark.parametrize("header", ["substance,conc", "Parameter Code,value", "determinand,level"])
def test_substances_are_never_pooled(save, header):
    series = read_series(save(f"site,date,{header}\nA,2020-01-01,Pb,1\nA,2020-01-02,Zn,80"))
    assert {name: array.max().item() for name, array in series.items()} == {"Pb": 1, "Zn": 80}


@pytest.mark.parametrize(
    ("column", "cells", "advice", "options"),
    [
        ("depth", [0, 10], 'parameter="depth"', {"parameter": "depth", "value": "temp"}),
        ("read", ["09:00", "15:00"], 'time="date,read"', {"time": "date,read"}),
    ],
)
def test_an_unread_column_is_not_called_a_duplicate(save, column, cells, advice, options):
    rows = pd.DataFrame(
        {"site": "A", "date": DAYS.repeat(2), "temp": range(120), column: cells * 60}
    )
    path = save(rows.to_csv(index=False))
    with pytest.raises(InputError, match=advice) as error:
        stes.analyze.inspect([path])
    assert "duplicates=" not in str(error.value)
    assert read_series(path, **options).to_array().sum() == sum(range(120))


def test_what_varies_within_a_site_is_a_variable(save):
    text = "site,time,elevation,alt,state,flow\nA,1,5,9,on,1\nA,2,6,9,off,2\nA,3,7,9,on,3"
    assert list(read_series(save(text))) == ["elevation", "state", "flow"]


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ([12, 30, 99, 5, 99], 3),
        ([0, 12.5, 99.99, 0.3], 3),
        ([10, 355, 999, 180], 3),
        ([1010, 1030, 9999, 990], 3),
        ([5, -9999, -6123, 2], 3),
        ([12, 30, 99, 5], 4),
        ([60, 99, 99, 85, 70], 5),
    ],
)
def test_runs_of_nines_and_a_lone_code_beside_a_stray_value(values, kept):
    rows = pd.DataFrame({"time": range(len(values)), "A": values})
    assert read_series(rows)["value"].count() == kept


@pytest.mark.parametrize(
    ("axes", "x", "y"),
    [(["lon", "lat"], -87.6, 41.8), (["x", "y"], 490_000, 5_458_000)],
)
@pytest.mark.parametrize("axis", [0, 1])
def test_a_placeholder_in_one_coordinate(axes, x, y, axis):
    places = pd.DataFrame(np.add.outer(np.arange(5) / 100, [x, y]), columns=axes)
    places.iloc[2, axis] = 0
    with pytest.warns(StesWarning, match=f"1 row of 5 with a placeholder .* {axes[axis]}"):
        assert len(Located.of(places.assign(type="A", start=1), 1).x) == 4
    series = read_series(places.assign(site=list("ABCDE"), time=1, v=1.0))
    assert series[axes[1 - axis]].isnull().values.tolist() == [0, 0, 1, 0, 0]


def test_a_place_on_the_prime_meridian_is_real():
    places = pd.DataFrame({"lon": [0, -2.0, -1.5, -3, -2.2], "lat": 52.0, "type": "A", "start": 1})
    assert len(Located.of(places, 1).x) == 5


@pytest.mark.parametrize("name", ["a.geojson", "a.gpkg", "a.shp", "a.parquet"])
@pytest.mark.parametrize("radius", [0, 0.1])
def test_the_shapes_of_a_site_file_locate_the_sites(save, tmp_path, name, radius):
    points = shapely.points([[6, 51], [5, 50]])
    shapes = shapely.buffer(points, radius) if radius else points
    sites = gpd.GeoDataFrame({"code": ["B", "A"]}, geometry=shapes, crs=4326)
    (sites.to_parquet if name == "a.parquet" else sites.to_file)(tmp_path / name)
    series = read_series(save("time,A,B\n1,1,2"), sites=tmp_path / name)
    np.testing.assert_allclose([series["lon"], series["lat"]], [[5, 6], [50, 51]])


def test_lon_and_lat_under_a_projected_crs(save):
    with pytest.raises(InputError, match="look like degrees"):
        read_events(save("type,start,lon,lat\nA,1,-73.9,40.7"), crs="EPSG:32618")


def test_overlapping_activities_of_a_log_pair_in_order(save):
    steps = ["complete", "start", "start", "schedule", "complete", "complete", "start"]
    rows = "".join(f"\n1,weld,{step},{time}" for time, step in enumerate(steps))
    events = read_events(save(f"case_id,activity,stage,timestamp{rows}"))
    np.testing.assert_equal(events[["start", "end"]].values, [[0, NAN], [1, 4], [2, 5], [6, NAN]])


def test_columns_are_sites_only_on_evidence(plan, save):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"date": DAYS, "tg": rng.normal(12, 6, 60), "ug": rng.normal(80, 9, 60)})
    assert plan(rows)["variables"] == "tg, ug"
    with pytest.raises(InputError, match=r'`layout="wide"`.*`layout="per-file"`'):
        plan(rows.set_axis(["date", "Aach", "Bode"], axis=1))
    assert plan(rows.assign(ug=rng.normal(14, 5, 60)))["a site in each of"] == "tg, ug"
    sites = pd.DataFrame({"site": ["tg", "ug"], "lon": [1, 2], "lat": [3, 4]})
    assert read_series(rows, sites=sites).sizes["site"] == 2


@pytest.mark.parametrize(
    "columns",
    [
        {"date": DAYS[0] + pd.to_timedelta(np.arange(60) ** 2, "D"), "ward": list("ABC") * 20},
        {"start": DAYS, "end": DAYS.shift(1)},
    ],
)
def test_a_kind_with_signs_of_both_is_asked_for(plan, columns):
    rows = pd.DataFrame(columns | {"score": numbers()[0]})
    with pytest.raises(InputError, match=r'`kind="series"`.*`kind="events"`'):
        plan(rows)
    assert plan(rows, kind="events")["kind"] == "events"
    assert any("score" in cells for cells in plan(rows, kind="series").values())


@pytest.mark.parametrize("read", [read_series, read_events])
def test_times_that_may_be_a_spreadsheets_dates_are_asked_about(save, read):
    path = save("time,A\n43831,1\n43832.5,2")
    with pytest.raises(InputError, match=r'2020-01-01.*"excel".*"number"'):
        read(path)
    name = "time" if read is read_series else "start"
    assert read(path, date_format="number")[name].values[1] == 43832.5
    assert read(path, date_format="excel")[name].values[1] == np.datetime64("2020-01-02T12")


def test_a_month_under_an_unusual_name_is_no_site(plan):
    rows = pd.DataFrame({"Year": 2020, "Mnth": DAYS.month, "Day": DAYS.day, "rain": range(60)})
    assert plan(rows)["time"] == "Year, Mnth, Day"


def test_statistics_are_variables(plan):
    assert "variables" in plan("year,high median,high 95th percentile,low median\n2020,2,3,1")


def test_codes_that_may_be_depths_are_asked_about(plan):
    rows = pd.DataFrame({"date": DAYS, "w_0": 9.0, "w_0.5": 8.0, "w_1": 7.0})
    with pytest.raises(InputError, match=r'`layout="wide"`.*`layout="per-file"`'):
        plan(rows)


def test_columns_beside_a_parameter_may_be_sites(save):
    path = save("date,variable,North,South\n2020-01-01,ill,1,2\n2020-01-01,well,3,4")
    with pytest.raises(InputError, match=r'"wide".*"variable": "ill".*"per-file"'):
        read_series(path)
    series = read_series(path, layout="wide", where={"variable": "ill"})
    assert series["value"].to_series().droplevel("time").to_dict() == {"North": 1, "South": 2}
    assert len(read_series(path, layout="per-file")) == 4


def test_the_primary_shapes_of_geoparquet_place_the_events(tmp_path):
    rows = gpd.GeoDataFrame({"start": [1]}, geometry=[shapely.box(0, 0, 2, 2)])
    rows.assign(middle=rows.centroid).set_geometry("middle").to_parquet(tmp_path / "a.parquet")
    assert read_events(tmp_path / "a.parquet").geometry[0] == shapely.Point(1, 1)


def test_a_doubtful_time_leaves_the_kind_open(plan):
    rows = pd.DataFrame({"drawn": DAYS, "tested": DAYS[::-1], "dose": range(60)})
    with pytest.raises(InputError, match=r'`time="drawn"` \(series\).*"start": "drawn"'):
        plan(rows)
    assert plan(rows, time="drawn")["time"] == "drawn"

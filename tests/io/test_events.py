"""Event tables: roles, formats, places, and keeping some rows."""

import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from stes.io.events.reader import read_events
from stes.io.write import write_table
from stes.runtime.errors import InputError, StesWarning

QUAKES = """
    id,time,longitude,latitude,mag,net,type
    a,2020-01-01 10:00Z,179.5,10,1.9,pr,quake
    b,2020-01-02 23:00Z,-179.5,10,2,us,quake
    c,2020-01-03 10:00Z,-66,18,3.5,pr,blast
    d,2020-01-04 10:00Z,,,4,ak,quake
"""
SQUARE = "POLYGON ((0 0, 1 0, 1 1, 0 1, 0 0))"


def test_usual_names(save):
    text = """
        Event ID,Category,Start Date,Start Time,End Time,Lng,Lat,zip,n
        07,NA,2020-01-13,9:00,10:30,5,50,02134,3
    """
    assert read_events(save(text)).iloc[0].drop(["Start Time", "End Time"]).to_dict() == {
        "id": "07",
        "type": "NA",
        "start": pd.Timestamp("2020-01-13 09:00"),
        "end": pd.Timestamp("2020-01-13 10:30"),
        "lon": 5,
        "lat": 50,
        "zip": "02134",
        "n": 3,
    }


def test_named_columns(save):
    path = save("type,what,START_DATE,END_DATE,e,n\nx,theft,2020-01-01,,1,2")
    roles = {"type": "what", "earliest": "start_date", "latest": "END_DATE", "x": "e", "y": "n"}
    events = read_events(path, columns=roles)
    assert list(events) == ["type", "earliest", "latest", "x", "y", "original_type"]
    assert events["type"][0] == "theft"
    assert events["latest"].isna().all()
    assert "end" not in read_events(save("type,start,end\nA,1,2"), columns={"end": None})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"type": "kind"}}, "names 'kind', which is no column.* are id, time"),
        ({"columns": {"mag": "type"}}, 'Did you mean `columns={"type": "mag"}`'),
        ({"columns": {"x": "mag"}}, "both x and y"),
        ({"columns": {"lon": "latitude", "lat": "longitude"}}, "swapped"),
        ({"columns": {"start": None}}, "Name the column of times"),
        ({"bins": [1, 2]}, "must hold numbers"),
        ({"bins": [2, 1]}, "increasing"),
        ({"types": "flood"}, "there are blast, quake"),
        ({"bbox": [1, 2, 3]}, "west, south"),
        ({"bbox": [0, 0, 1, 1]}, "No event is left"),
        ({"where": {"mag": "> 99"}}, "No event is left"),
        ({"where": {"mag": "> big"}}, "no number"),
        ({"crs": "flat"}, "coordinate system"),
    ],
)
def test_wrong_options(save, options, message):
    with pytest.raises(InputError, match=message):
        read_events(save(QUAKES), **options)


def test_types_from_bins(save):
    with pytest.warns(StesWarning, match="1 row whose mag is blank or below 2"):
        events = read_events(save(QUAKES), columns={"type": "mag"}, bins=[2, 4])
    assert events["type"].tolist() == ["mag 2 to 4", "mag 2 to 4", "mag 4+"]
    assert events["mag"].tolist() == [2, 3.5, 4]


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({"where": {"net": "pr"}}, "ac"),
        ({"where": {"net": ["us", "AK"]}}, "bd"),
        ({"where": {"net": "us,ak", "mag": 4.0}}, "d"),
        ({"where": {"mag": (2, 3.5)}}, "bc"),
        ({"where": {"mag": "..2"}}, "ab"),
        ({"where": {"mag": "> 2"}}, "cd"),
        ({"where": {"time": (None, "2020-01-02")}}, "ab"),
        ({"where": {"time": ">= 2020-01-03 10:00"}}, "cd"),
        ({"types": "Blast"}, "c"),
        ({"bbox": [-70, 15, -60, 20]}, "c"),
        ({"bbox": "179,0,-179,20"}, "ab"),
    ],
)
def test_keeping_some_rows(save, options, ids):
    assert "".join(read_events(save(QUAKES), **options)["id"]) == ids


def test_impossible_rows_are_named_by_line(save):
    path = save("# survey\ntype,start,end\nA,1,2\n\nA,5,4\nB,5,5")
    with pytest.raises(InputError, match=r"end before the start \(line 5\).*`skip_invalid=True`"):
        read_events(path)
    with pytest.warns(StesWarning, match=r"line 5 of .*table.csv"):
        events = read_events([save("type,start\nC,0", "a.csv"), path], skip_invalid=True)
    assert events["type"].tolist() == ["C", "A", "B"]


def test_probabilities(save, examples):
    thirds = read_events(save("id,type,start,probability\n" + "a,A,1,0.333\n" * 3))
    assert thirds["probability"].tolist() == pytest.approx([1 / 3] * 3)
    with pytest.raises(InputError, match=r"0\.7.*line 2, 3"):
        read_events(save("id,type,start,probability\na,A,1,0.3\na,A,2,0.4"))
    assert read_events(examples / "maciag_table1.csv").iloc[0].tolist() == [
        "e1",
        "A",
        3,
        25,
        0,
        0.2,
    ]


def test_cases_and_items(save):
    path = save("case,type,start,end\n01,season=winter,,\n01,rain,1,2\n02,snow,1,1\ncase three,,,")
    events = read_events(path)
    assert events["case"].tolist() == ["01", "01", "02", "case three"]
    assert events["start"].isna().tolist() == [True, False, False, True]
    rain = read_events(path, types="rain")
    assert rain["case"].tolist() == ["01", "02", "case three"]
    assert rain["type"].dropna().tolist() == ["rain"]


def test_spellings_of_one_type(save):
    path = save("type,start\nHail,1\nHail,2\nHAIL.,3\nA,4\na,5")
    with pytest.warns(StesWarning, match=r"'HAIL.' as 'Hail'"):
        assert read_events(path)["type"].tolist() == ["Hail", "Hail", "Hail", "A", "a"]


@pytest.mark.parametrize("header", ["", "id\tstart_time\tend_time\tgeom\n"])
def test_a_table_for_each_type(save, tmp_path, header):
    for name in ("ar", "fl"):
        rows = [f"1\t2012-01-01 0{n}:00:00\t2012-01-01 0{n + 1}:00:00\t{SQUARE}\n" for n in (0, 1)]
        save(header + "".join(rows), f"sun/{name}.txt")
    events = read_events(tmp_path / "sun")
    assert list(events) == ["id", "type", "start", "end", "geometry"]
    assert events["type"].tolist() == ["ar", "ar", "fl", "fl"]
    assert events.area.tolist() == [1] * 4


@pytest.mark.parametrize("name", ["a.geojson", "a.json", "a.gpkg", "a.shp", "a.parquet", "a.zip"])
def test_feature_formats(tmp_path, name):
    columns = {"id": ["007", "008"], "type": "A", "start": ["2020-01-01T10:00:00+01:00"] * 2}
    frame = gpd.GeoDataFrame(columns, geometry=[shapely.from_wkt(SQUARE), None], crs=4326)
    if name == "a.zip":
        frame.to_file(tmp_path / "parts")
        shutil.make_archive(tmp_path / "a", "zip", tmp_path / "parts")
    elif name == "a.parquet":
        frame.rename_geometry("outline").to_parquet(tmp_path / name)
    else:
        frame.to_file(tmp_path / name)
    events = read_events(tmp_path / name)
    assert events.crs.equals("EPSG:4326", ignore_axis_order=True)
    assert events["id"].tolist() == ["007", "008"]
    assert events["start"][0] == pd.Timestamp("2020-01-01 09:00Z")
    assert events.geometry[0].equals(frame.geometry[0])
    assert events.geometry[1] is None


def test_a_broken_shape(save):
    path = save(f'type,start,shape\nA,1,"{SQUARE}"\nA,2,"{SQUARE[:20]}"\nA,3,')
    with pytest.raises(InputError, match=r"line 3 .*`skip_invalid=True`"):
        read_events(path)
    with pytest.warns(StesWarning, match="no place"):
        assert read_events(path, skip_invalid=True).geometry.isna().tolist() == [False, True, True]


def test_crs_says_what_coordinates_mean(save):
    path = save("type,start,x,y\nA,1,5,50")
    assert list(read_events(path, crs=4326)) == ["type", "start", "lon", "lat"]
    projected = read_events(path, crs="EPSG:32618")
    assert (projected.crs.to_epsg(), projected.geometry[0].x) == (32618, 5)
    assert read_events(projected, crs="planar").crs is None


def test_files_in_two_systems(tmp_path, save):
    frame = gpd.GeoDataFrame({"type": ["A"], "start": 1}, geometry=[shapely.Point(5, 50)], crs=4326)
    frame.to_file(tmp_path / "a.gpkg")
    frame.to_crs(3857).to_file(tmp_path / "b.gpkg")
    np.testing.assert_allclose(read_events(tmp_path).get_coordinates(), [[5, 50]] * 2)
    with pytest.raises(InputError, match=r"shapes with a CRS in .* x and y in"):
        read_events([tmp_path / "a.gpkg", save("type,start,x,y\nA,1,5,50")])


def test_overlapping_downloads_count_once(save):
    with pytest.warns(StesWarning, match="4 rows that an earlier file also has"):
        assert len(read_events([save(QUAKES, "a.csv"), save(QUAKES, "b.csv")])) == 4


def test_a_column_that_is_text_in_one_file_is_text_in_all(save):
    files = [save(f"type,start,track\nA,1,{track}", f"{track}.csv") for track in (7, "x")]
    assert read_events(files)["track"].tolist() == ["7", "x"]


@pytest.mark.parametrize(
    "lon", ["70.5W", "W 70.5", "-70.5°", "70°30'W", "70° 29\N{PRIME} 60″ W", "70 30 w"]
)
def test_degrees_as_people_write_them(save, lon):
    events = read_events(save(f"type,start,lon,lat\nA,1,{lon},5N\nA,2,3,"))
    np.testing.assert_allclose(events[["lon", "lat"]], [[-70.5, 5], [3, np.nan]])


def test_a_patient_history_has_its_cases_and_types(tmp_path):
    path = tmp_path / "history.csv"
    path.write_text("Patient ID,Diagnosis,Start Date\n007,flu,2020-01-13\n008,gout,2020-01-14\n")
    table = read_events(path)
    assert table[["case", "type"]].values.tolist() == [["007", "flu"], ["008", "gout"]]


def test_projected_shapes_keep_their_crs_in_text(tmp_path):
    shapes = gpd.GeoSeries.from_wkt(["POINT (500000 4000000)", None], crs=32618)
    table = gpd.GeoDataFrame({"type": "a", "start": [1, 2]}, geometry=shapes)
    write_table(table, tmp_path / "a.csv")
    again = read_events(tmp_path / "a.csv")
    assert (again.crs, again.geometry.tolist()) == (table.crs, shapes.tolist())


def clock_times(events, *roles):
    return [f"{events[role][0]:%d %H:%M}" for role in roles]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("From,To", "1/13/2020 10:30 PM,1/13/2020 11:15 PM"),
        ("To Time,From Time,From Date,To Date", "23:15,22:30,2020-01-13,2020-01-13"),
        ("Date,From,To", "2020-01-13,22:30,23:15"),
        ("Date,Start,AM/PM,End,End AM/PM", "2020-01-13,10:30,PM,11:15,PM"),
    ],
)
def test_from_and_to(save, header, row):
    events = read_events(save(f"type,{header}\nA,{row}"))
    assert clock_times(events, "start", "end") == ["13 22:30", "13 23:15"]


def test_from_and_to_may_be_places(save):
    events = read_events(save("type,time,from,to\nA,7,1,2"))
    assert events.iloc[0].to_dict() == {"type": "A", "start": 7, "from": 1, "to": 2}


@pytest.mark.parametrize("roles", [("start", "end"), ("earliest", "latest")])
def test_named_dates_find_their_times_of_day(save, roles):
    path = save("type,FR_DT,TO_DT,FR_TM,TO_TM,RPT_DT\nA,1/13/2020,1/14/2020,22:30,1:15,1/15/2020")
    events = read_events(path, columns=dict(zip(roles, ["FR_DT", "TO_DT"], strict=True)))
    assert clock_times(events, *roles) == ["13 22:30", "14 01:15"]
    assert clock_times(read_events(path, columns={"start": "RPT_DT"}), "start") == ["15 00:00"]


def test_the_only_time_of_day_is_the_dates(save):
    path = save("date,type,duration,called\n2020-01-13,A,0:45,22:30")
    with pytest.warns(StesWarning, match="Took called as the time of day of date"):
        assert clock_times(read_events(path), "start") == ["13 22:30"]
    assert clock_times(read_events(path, columns={"start": "date,"}), "start") == ["13 00:00"]


@pytest.mark.parametrize(
    ("header", "row"),
    [("called,arrived", "22:30,22:41"), ("end time", "22:30"), ("time", "22.75")],
)
def test_a_doubtful_time_of_day_is_refused(save, header, row):
    with pytest.raises(InputError, match=f'no time of day.*"date,{header.split(",")[0]}"'):
        read_events(save(f"type,date,{header}\nA,2020-01-13,{row}"))


STORMS = "type,start,scale,width\nHail,1,,\nWind,2,,\nTornado,3,EF0,10\nTornado,4,EF2,90"


def test_types_that_a_condition_removes_for_their_blanks_are_named(save):
    with pytest.warns(StesWarning, match="every Hail, Wind .* whose scale is blank"):
        assert read_events(save(STORMS), where={"scale": "EF2,EF3"})["start"].tolist() == [4]


@pytest.mark.parametrize(
    "where", [{"scale": "EF2,EF3,"}, {"scale": ["EF2", None]}, {"width": ">= 50,"}]
)
def test_a_condition_may_keep_blanks(save, where):
    assert read_events(save(STORMS), where=where)["start"].tolist() == [1, 2, 4]


def test_files_that_each_number_their_events(save):
    files = [
        save(f"id,type,start\n1,A,{year}-01-05\n2,A,{year}-07-01", f"{year}.csv")
        for year in (2019, 2020)
    ]
    with pytest.warns(StesWarning, match="each file's ids are taken as its own"):
        assert read_events(files)["id"].tolist() == ["2019:1", "2019:2", "2020:1", "2020:2"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param("1,A,1\n1,A,2", "1,A,3\n2,A,4", id="a track runs on"),
        pytest.param("1,A,1\n2,A,1", "1,A,2\n2,A,2", id="snapshots"),
        pytest.param("2,A,0\n1,A,900", "1,A,901\n3,A,2000", id="a revised time"),
    ],
)
def test_ids_that_hold_across_files(save, first, second):
    files = [save(f"id,type,start\n{rows}", f"{n}.csv") for n, rows in enumerate((first, second))]
    assert read_events(files)["id"].tolist() == [row[0] for row in f"{first}\n{second}".split()]

"""`stes inspect`, and the reading options of the command."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import xarray as xr

SQUARE = '"POLYGON ((0 0, 500 0, 500 500, 0 500, 0 0))"'
FILES = {
    "wide": "date,A,B,C\n" + "".join(f"2020-01-{n:02},{n},{n % 7},{n % 5}\n" for n in range(1, 29)),
    "one site": "site,date,Rain (mm),tmax\nA,2020-01-01,1,2\nA,2020-01-02,5,\nA,2020-01-02,6,",
    "labels": "site,time,sky\nA,1,fog\nA,2,clear\nA,3,clear",
    "samples": "site,date,lead\nA,2020-01-01 09:10,1\nA,2020-01-09 14:00,5\nA,2020-03-02 8:07,2",
    "points": "type,start,end,lon,lat\nA,1,2,5,50\nB,2,3,5.01,50\nB,5,4,5,50\nA,3,3,,",
    "regions": f"type,start,end,wkt\nA,1,3,{SQUARE}\nB,2,5,{SQUARE}",
    "reports": f"type,start,wkt\nA,2020-01-01,{SQUARE}\nA,2020-01-02,{SQUARE}",
    "cases": "case,type,start,end\n1,A,1,2\n1,B,2,3\n2,A,1,1",
    "one record": "type,start,end\nA,2020-01-01,2020-01-02\nB,2020-06-01,2020-06-03",
    "intervals": "0 1 5 9\n0 2 6 12\n1 1 3 4",
}


def facts(result):
    assert result.code == 0, result.err
    headed = re.findall(r"(?ms)^(\w+) +(.*?)\n(?! )", result.out)
    return {heading: text.replace("\n" + " " * 11, "; ") for heading, text in headed}


def test_series(run, save):
    text = """
        site,date,lon,lat,rain (mm)
        A,2020-01-01,5,50,<1
        A,2020-01-02,5,50,Eqp
        B,2020-01-03,6,51,4
    """
    path = save(text)
    result = run("inspect", path)
    assert facts(result) == {
        "Layout": "long table",
        "Sites": "2: A, B",
        "Places": "lon 5 to 6, lat 50 to 51",
        "Span": "2020-01-01 to 2020-01-03",
        "Step": "3 steps of 1 day",
        "Variables": "rain (mm): 4 to 4 mm, 1 bound such as <1, 66.7% missing",
        "Plan": "kind: series, in long layout; header: line 1; time: date; site: site; "
        "variables: rain (mm); site attributes: lon, lat",
        "Try": f"stes compare {path} --when '>= 4' -o out",
    }
    assert "'Eqp' (1)" in result.err


def test_events(run, save):
    result = run("inspect", save(FILES["points"]))
    found = facts(result)
    assert (found["Events"], found["Types"]) == ("3", "2: A (2), B (1)")
    assert found["Places"].endswith("1 with no place")
    assert "--skip-invalid" in found["Try"]
    assert "line 4" in result.err


def test_grid(run, tmp_path):
    coords = {"time": pd.date_range("2020", periods=4), "lat": [0, 1], "lon": [0, 1, 2]}
    xr.DataArray(np.ones((4, 2, 3)), coords, name="rain").to_netcdf(tmp_path / "a.nc")
    assert facts(run("inspect", tmp_path / "a.nc"))["Sites"] == "6 cells, in 2 rows of 3"


def test_other_kinds(run, save, tmp_path):
    assert facts(run("inspect", save("site,lon,lat\nA,1,2")))["Layout"] == "a table of 1 site"
    arff = save("@relation r\n@attribute a {x,y}\n@data\nx\n?", "a.arff")
    assert facts(run("inspect", arff))["Missing"] == "50.0% of cells"
    run("detect", save(FILES["wide"]), "--when", "> 3", "-o", tmp_path / "saved.nc")
    assert "3 sites by 28 steps" in facts(run("inspect", tmp_path / "saved.nc"))["Holds"]


@pytest.mark.parametrize("kind", FILES)
def test_the_command_to_try_runs(run, save, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    _, *arguments = shlex.split(facts(run("inspect", save(FILES[kind], "my data.txt")))["Try"])
    result = run(*arguments)
    assert result.code == 0, result.err


def test_options_reach_the_readers(run, save):
    path = save(
        "when;size;net;x;y\n03/04/2020;2,5;pr;1;1\n04/04/2020;-7;pr;1;1\n05/04/2020;4;us;1;1"
    )
    options = ["--date-format", "%d/%m/%Y", "--na-values", "-7,M", "--where", "net=pr"]
    series = facts(run("inspect", path, *options, "--site", "net"))
    assert series["Variables"] == "size: 2.5 to 2.5 (no unit stated), 50.0% missing"
    options[-1] = "size>=2"
    events = facts(run("inspect", path, *options, "--columns", "type=size", "--bins", "0,3"))
    assert events["Types"] == "2: size 0 to 3 (1), size 3+ (1)"
    assert events["Span"] == "2020-04-03 to 2020-04-05"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--columns", "type"], "--columns takes the form ROLE=COLUMN"),
        (["--where", "A>1", "--where", "A<5"], "names A twice"),
        (["--site", "A", "--types", "x"], "for series and others for events"),
        (["--site", "place"], "--site names 'place'"),
    ],
)
def test_mistakes(run, save, options, message):
    result = run("inspect", save(FILES["wide"]), *options)
    assert result.code == 2
    assert message in result.err


def test_every_real_file(run, data):
    folders = ("agencies", "netcdf", "points", "regions", "stations", "arff")
    for path in (path for folder in folders for path in (data / folder).iterdir()):
        assert "Layout" in facts(run("inspect", path)), path


def test_offences_from_one_time_to_another_are_events(run, save):
    path = save("Offence,Lat,Long,From,To\nTHEFT,38.8,-77,2/13/2024 1:19 PM,2/13/2024 2:36 PM")
    found = facts(run("inspect", path))
    assert (found["Events"], found["Types"]) == ("1", "1: THEFT (1)")


def test_the_command_for_one_site_with_a_season_of_its_own_runs(run, save, monkeypatch, tmp_path):
    weeks = pd.date_range("2009-10", "2020", freq="7D")
    weeks = weeks[~weeks.month.isin([5, 6, 7, 8, 9]) | (weeks.year == 2010)]
    rows = pd.DataFrame({"date": weeks, "rate": np.random.default_rng(0).random(len(weeks))})
    command = facts(run("inspect", save(rows.to_csv(index=False))))["Try"]
    monkeypatch.chdir(tmp_path)
    assert "p90" in command
    assert run(*shlex.split(command)[1:]).code == 0


def test_four_columns_of_measurements_are_no_intervals(run, save):
    assert "has no header" in run("inspect", save("0.95,2,4.43,3.78\n0.61,75,149.1,4.97")).err

"""The analyses `precursors` and `network`, from the command and from Python."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from compare.made_events import dated, weather

import stes
from stes import EventMatrix, InputError

RULES = ["--when", "storm: rain > p98", "--when", "flood: flow > p98"]


@pytest.fixture(autouse=True)
def rivers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rivers = stes.datasets.gauge_network(sites=8, years=6)
    rivers["flow"] = rivers["rain"].shift(time=2)
    rivers.to_netcdf("rivers.nc")
    return rivers


@pytest.fixture
def grid():
    """A grid across the date line with a cell of sea, in which two distant cells are linked."""
    cells = weather(0, 12, 3650).astype(float)
    cells[11], cells[5] = np.roll(cells[0], 1), np.nan
    time = pd.date_range("2000", periods=3650)
    coords = {"lat": [50.0, 51, 52], "lon": [178.0, 179, 180, 181], "time": time}
    return xr.DataArray(cells.reshape(3, 4, -1), coords, name="wet")


def test_precursors_are_found_in_one_order_only(run):
    assert run("precursors", "rivers.nc", *RULES, "-o", "out").code == 0
    forth, back = (pd.read_csv(f"out/{name}.csv") for name in ("precursors", "reverse"))
    assert (forth["preceded"] == forth["followers"]).all()
    assert forth["q"].max() <= 0.05 < back["q"].min()
    assert pd.read_csv("out/pooled.csv")["leader"].tolist() == ["storm", "flood"]
    assert pd.read_csv("out/lead_times.csv")["with_leader"].tolist() == [0, 1, 1]


def test_the_summary_says_which_order_holds(rivers):
    storms, floods = (stes.detect(rivers, f"{n} > p98", name=n) for n in ("rain", "flow"))
    finding = stes.analyze.precursors([floods, storms]).page.finding
    assert finding.startswith(
        "“flow” is not found to precede “rain” within 3 days. “rain” precedes"
    )
    cells = weather(0, 2, 3000)
    unrelated = stes.analyze.precursors([dated(EventMatrix.from_array([row])) for row in cells])
    assert unrelated.page.finding.endswith("within 3 days. Nor is the reverse.")
    assert "(follower)" in unrelated.page.html()


def test_followers_may_be_at_other_sites_in_another_file(rivers, run):
    rivers[["flow"]].assign_coords(site=list("abcdefgh")).to_netcdf("flow.nc")
    arguments = "precursors", "rivers.nc", *RULES, "--followers", "flow.nc"
    assert "Give a --distance" in run(*arguments).err
    assert "at 8 of 8 sites" in run(*arguments, "--distance", "1km").err
    assert "twice" in run("precursors", "rivers.nc", *RULES[:2]).err


def test_a_grid_gets_its_network_back_as_a_grid(grid):
    result = stes.analyze.network(grid, when="> 0", region="177,49,178.5,50.5", max_q=0.01)
    assert "1 is linked" in result.summary
    result.write("out")
    with xr.open_dataset("out/network.nc") as written:
        linked = written["links"].fillna(-1).to_numpy().ravel()
        assert linked.tolist() == [1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 0, 1]
        assert written["share_of_region"][-1, -1] == 1
    across = stes.analyze.network(grid, when="> 0", region=[179.5, 49, -178, 53])
    assert "The region has 6 sites" in across.page.sections[-1].text


def test_a_network_without_links_or_positions_is_still_reported(grid):
    events = dated(EventMatrix.from_array(weather(1, 3, 2000)))
    assert "None of the 3 pairs" in stes.analyze.network(events).page.html()
    copies = replace(events, event_bits=events.event_bits[[0, 0, 1]])
    assert "Which way" in stes.analyze.network(copies).page.html()
    for options, message in [
        ({"when": "> 0", "region": "1,2,3"}, "four numbers"),
        ({"when": "> 0", "region": "0,0,1,1"}, "No site lies"),
        ({"when": ["> 0", "< 1"]}, "one kind of event"),
    ]:
        with pytest.raises(InputError, match=message):
            stes.analyze.network(grid, **options)


def test_no_trentino_gauge_precedes_a_copy_with_its_years_rotated(data):
    series = stes.read_series(data / "stations/trentino_prcp_mm.csv.gz")
    events, rotated = (stes.detect(each, "> p99") for each in (series, series.roll(time=3652)))
    result = stes.analyze.precursors([events, rotated])
    assert result.tables["precursors"]["p"].count() > 40
    assert result.page.finding.endswith("Nor is the reverse.")

"""The comparison of two periods or two sources."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from browser import open_report
from naive.sites import change as naive

import stes
from calibration.change import has_finding
from calibration.site_fields import as_rain, field, series, weather
from stes import EventMatrix, InputError
from stes.compare.change.ratios import compare_ratios
from stes.compare.change.trends import trends


def grid(values, lat, lon):
    axes = {"lat": lat, "lon": lon, "time": pd.date_range("1990", periods=values.shape[1])}
    return xr.DataArray(values.reshape(len(lat), len(lon), -1), axes, name="pr")


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_equal_the_naive_twin(seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice([0, 0, 0, 1.5, 4], (5, 1400))
    cells[1:][rng.random((4, 1400)) < 0.06] = np.nan
    table = stes.change(EventMatrix.from_array(cells), split=600, period=100)
    for site, row in enumerate(cells):
        years = naive.yearly_runs(row, 100)
        for side, part in ("before", years[:6]), ("after", years[6:]):
            found = table.loc[site, [side, f"duration_{side}", f"intensity_{side}"]]
            np.testing.assert_allclose(found.astype(float), naive.measures(part))
    assert table["ratio"].between(table["low"], table["high"]).all()


@pytest.mark.parametrize("seed", range(3))
def test_p_and_the_trend_equal_their_naive_twins(seed):
    counts = np.random.default_rng(seed).poisson(np.linspace(3, 7, 13), (4, 13)).astype(float)
    counts[0, 2] = counts[1, 9] = np.nan
    found = compare_ratios(np.array([np.nan_to_num(counts), counts >= 0]), 5, 1, 9_999, 0, None)
    slopes = trends(counts, np.arange(13), 1)
    for site, row in enumerate(counts):
        exact = naive.exact_p(*(side[side >= 0] for side in np.split(row, [5])))
        assert found["p"][site] == pytest.approx(exact, abs=0.001 + 4 * np.sqrt(exact / 1000))
        np.testing.assert_allclose(slopes.loc[site] / [10, 1], naive.sen_and_kendall(row))


@pytest.mark.parametrize("last", [25, 60])
def test_a_steady_rise_is_not_taken_for_persistence(last):
    cells = np.zeros((1, 30, 200))
    for year, count in enumerate(np.linspace(9, last, 30).round().astype(int)):
        cells[0, year, 1 : 2 * count : 2] = 1
    table = stes.change(EventMatrix.from_array(cells.reshape(1, -1)), period=200)
    assert table.loc[0, "q"] <= 0.01


def test_a_change_is_found_where_it_is_and_on_any_number_of_threads(monkeypatch):
    values = weather(np.random.default_rng(0), 8, 24)
    assert not has_finding(stes.change(stes.detect(series(values), "> 1.5")))
    values[:2, 3652:] += 0.5
    events = stes.detect(series(values), "> 1.5")
    table = stes.change(events, split=2000)
    assert table.columns[:4].tolist() == ["site", "before", "after", "ratio"]
    assert table.query("q <= 0.05")["site"].tolist() == [0, 1]
    assert (table.loc[:1, ["low", "duration_ratio"]] > 1).all(axis=None)
    assert (table["trend"][:2] > 0).all()
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    assert stes.change(events, split="2000-01-01").equals(table)


def test_winters_stay_whole_and_too_few_years_are_not_tested():
    values = weather(np.random.default_rng(0), 3, 20)
    values[2, :3000] = np.nan
    result = stes.analyze.change(series(values), when="> 1", season="DJF", split=2000)
    yearly = result.tables["yearly"]
    assert yearly.groupby("side")["year"].agg(["min", "max"]).to_numpy().tolist() == [
        [2000, 2009],
        [1991, 1999],
    ]
    assert result.tables["change"]["p"].isna().tolist() == [False, False, True]
    assert "Nothing differs beyond chance" in result.summary


def test_a_model_is_matched_by_position_and_stays_a_grid(run, tmp_path):
    rng = np.random.default_rng(0)
    observed = grid(as_rain(field(rng, rng.random((12, 2)), 10)), [40, 41, 42], [0, 1, 2, 9])
    model = grid(as_rain(field(rng, rng.random((4, 2)), 10)), [42.1, 40.1], [0.1, 2.1])
    model[0] *= 3
    observed.to_netcdf(tmp_path / "observed.nc")
    model.to_netcdf(tmp_path / "model.nc")
    sources = tmp_path / "observed.nc", "--other", tmp_path / "model.nc"
    done = run("change", *sources, "--when", ">= 10", "-o", tmp_path / "out")
    assert done.code == 0, done.err
    assert "Left out 3 sites" in done.err
    passed = xr.load_dataset(tmp_path / "out/change.nc")["q"] <= 0.01
    assert passed.sum("lon").to_series().to_dict() == {40: 0, 41: 0, 42: 3}
    assert "more frequent" in open_report(tmp_path / "out/report.html").text


def test_mistakes_are_explained():
    events = stes.detect(series(weather(np.random.default_rng(0), 2, 8)), "> 1")
    monthly = stes.detect(series(np.ones((2, 30))), "> 0", step="MS", min_coverage=0.5, how="max")
    for other, options, message in (
        (None, {"split": 1991}, "1 and 7 whole years"),
        (events, {"split": 1994}, "not both"),
        (monthly, {}, "steps of"),
        (None, {"rotated_pole": (0, 0)}, "not given"),
    ):
        with pytest.raises(InputError, match=message):
            stes.change(events, other, **options)
    with pytest.warns(stes.StesWarning, match="p cannot be under"):
        stes.change(events)


def test_cordex_is_matched_with_eobs_only_once_its_pole_is_known(data):
    eobs, cordex = (
        stes.detect(stes.read_series(data / f"netcdf/{name}_iberia_winter_pr.nc"), ">= 10")
        for name in ("eobs", "cordex")
    )
    with pytest.raises(InputError, match="rotated_pole"):
        stes.change(eobs, cordex)
    table = stes.change(eobs, cordex, rotated_pole=(-162, 39.25))
    assert table["before"].corr(table["after"]) > 0.7

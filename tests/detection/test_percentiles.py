"""Percentile thresholds: their baseline, the years inside it, and what makes them unsound."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from detection.cases import assert_same, dataset, gauge, states
from naive.observations import detection as naive

import stes
from calibration.thresholds import rise_after_baseline
from stes import InputError, StesWarning, detect
from stes.plot.base.style import offscreen

DAYS = pd.date_range("1999-03-01", "2005-12-31")


def temperatures(seed=0, sites=3, time=DAYS):
    noise = np.random.default_rng(seed).normal(size=(len(time), sites))
    return pd.DataFrame(noise - 8 * np.cos(time.day_of_year.to_numpy() / 58.1)[:, None], time)


def rain(sites=2, wet=0.02):
    rng = np.random.default_rng(1)
    shape = len(DAYS), sites
    return pd.DataFrame(rng.gamma(1, 5, shape) * (rng.random(shape) < wet), DAYS)


@pytest.mark.parametrize(
    ("rank", "width", "smooth", "in_base"),
    [
        (90, 5, 1, "exclude"),
        (10, None, 1, "exclude"),
        (100, 11, 1, "exclude"),
        (75, 7, 5, "exclude"),
        (90, 11, 7, "keep"),
    ],
)
def test_thresholds_equal_the_naive_twin(rank, width, smooth, in_base):
    values = temperatures(rank, 1)[0].round(0 if smooth == 1 else 9)
    values = values.mask(np.random.default_rng(0).random(len(values)) < 0.05)
    options = {"day_window": width, "smooth": smooth if width else None, "in_base": in_base}
    events = detect(values, f"< p{rank}", baseline=(2000, 2003), **options)
    limits = naive.thresholds(
        values.to_numpy(), DAYS, range(2000, 2004), rank, width, smooth, in_base == "exclude"
    )
    expected = [naive.negate(naive.at_least(*pair)) for pair in zip(values, limits, strict=True)]
    assert states(events) == [expected]
    if width:
        np.testing.assert_allclose(events.thresholds()["threshold"][0], limits[-365:])


def test_spells_after_a_baseline_are_as_frequent_as_inside_it():
    assert abs(rise_after_baseline(0)) < 0.05
    assert rise_after_baseline(0, in_base="keep") > 0.25


def test_without_a_baseline_a_percentile_is_that_of_all_values():
    series = temperatures()
    assert_same(detect(series, "> p90"), detect(series, lambda s: s > s.quantile(0.9)))


@pytest.mark.parametrize("options", [{}, {"day_window": 5}])
def test_three_days_are_no_baseline_of_thirty_years(options):
    with pytest.raises(InputError, match="too little of the baseline"):
        detect(gauge(range(1, 11), "1990-12-29"), "> p90", baseline=(1961, 1990), **options)


def test_a_site_with_little_baseline_is_missing_and_counted():
    series = temperatures()
    series.loc[:"2002-06", 1] = np.nan
    with pytest.warns(StesWarning, match=r"1,280 observed cells at 1 of 3 sites \(1\)"):
        events = detect(series, "> p90", baseline=(2000, 2003))
    assert events.coverage()["observed"].tolist() == [len(DAYS), 0, len(DAYS)]


def test_each_window_of_the_year_needs_most_of_its_baseline():
    series = temperatures(sites=1)
    series[(DAYS.month == 7) & (DAYS.year < 2003)] = np.nan
    with pytest.warns(StesWarning, match="too little of the baseline"):
        events = detect(series, "> p90", baseline=(2000, 2003), day_window=5)
    assert set(DAYS[events.is_missing()[0]].month) == {7}
    assert events.sel(time=("2005-07-03", "2005-07-29")).missing_share == 1


@pytest.mark.parametrize("rule", [">= p95", "<= p10"])
def test_ties_that_select_far_too_much_are_refused(rule):
    with pytest.raises(InputError, match=r"selects (98|100)% .* `among="):
        detect(rain(), rule)
    assert detect(rain(), rule, among="> 0").offsets[-1]


def test_one_desert_among_many_sites_is_set_aside():
    series = rain(20, wet=0.4)
    series[3] = 0.0
    with pytest.warns(StesWarning, match=r"selects 100% of the values at 1 of 20 sites \(3\)"):
        events = detect(series, ">= p95")
    assert events.coverage().query("observed == 0").index.tolist() == [3]


def test_sites_that_are_observed_in_different_seasons_are_not_compared():
    series = temperatures(sites=12)
    series.loc[~DAYS.month.isin([6, 7, 8]), 0] = np.nan
    with pytest.warns(StesWarning, match=r"1 of 12 sites \(0\)"):
        assert detect(series, "> p90", level="none").coverage()["observed"][0] == 0
    with pytest.raises(InputError, match='`season="JJA"`'):
        detect(series[[0, 1]], "> p90")
    summers = detect(series[[0, 1]], "> p90", season="JJA").thresholds()["threshold"]
    assert abs(summers[0] - summers[1]) < 0.3
    assert detect(series[[0, 1]], "> p90", day_window=31).coverage()["observed"][0] == 7 * 92


@pytest.mark.parametrize("options", [{}, {"day_window": 5}])
def test_a_season_is_the_same_as_a_file_of_those_months(options):
    series, winter = temperatures(), DAYS.month.isin([12, 1, 2])
    options |= {"baseline": (2000, 2003), "min_duration": 2}
    expected = detect(series[winter], "> p80", **options)
    blanked = detect(series.where(pd.Series(winter, DAYS), axis=0), "> p80", **options)
    for events in (detect(series, "> p80", season="DJF", **options), blanked):
        assert events.season == (1, 2, 12)
        assert_same(events.sel(time=("1999-12", None)), expected)


def test_smoothing_leaves_a_constant_threshold_alone():
    with pytest.warns(StesWarning, match="no event"):
        detect(temperatures() * 0 - 1.8, "> p90", day_window=11, smooth=31)


@pytest.mark.parametrize("rule", ["> p80", "< p20"])
def test_intensities_equal_the_naive_twin(rule):
    values = temperatures(sites=1)[0]
    events = detect(values, rule, day_window=1, join_gap=1)
    days = [naive.day_of_year(date) for date in DAYS]
    climatology = values.groupby(days).transform("mean").to_numpy()
    steps, *expected = zip(
        *naive.intensities(values.to_numpy(), climatology, states(events)[0]), strict=True
    )
    table = events.to_table()
    assert table["peak_time"].tolist() == DAYS[list(steps)].tolist()
    np.testing.assert_allclose(table.filter(like="_intensity").T, expected, atol=1e-9)


def test_thresholds_can_be_given_in_several_forms():
    series = temperatures()
    plain, daily = detect(series, "> p90"), detect(series, "> p90", day_window=31)
    by_site = series.quantile(0.9)
    for threshold in (by_site[::-1], by_site.to_numpy(), plain, series * 0 + by_site):
        assert_same(detect(series, "> threshold", threshold=threshold), plain)
    for threshold in (daily, daily.thresholds()["threshold"].T):
        assert_same(detect(series, "threshold < value", threshold=threshold), daily)
    monthly = series.groupby(DAYS.month.rename("month")).mean()
    expected = detect(series, lambda s: s > monthly.loc[DAYS.month].to_numpy())
    assert_same(detect(series, "> threshold", threshold=monthly), expected)
    with pytest.warns(StesWarning, match="no value for 2, whose cells are missing"):
        detect(series, "> threshold", threshold=by_site[:2])
    with pytest.raises(InputError, match="no value for any site"):
        detect(series, "> threshold", threshold=pd.Series({"elsewhere": 1.0}))
    with pytest.raises(InputError, match="must name"):
        detect(series, "> 1", threshold=by_site)


def test_a_field_of_thresholds_is_matched_by_position_and_converted(tmp_path):
    values = temperatures(sites=6).to_numpy().reshape(-1, 2, 3)
    grid = xr.DataArray(values, {"time": DAYS, "lat": [50.0, 51], "lon": [1.0, 2, 3]}, name="t")
    grid.assign_attrs(units="degC").to_netcdf(tmp_path / "t.nc")
    limits = (grid.quantile(0.9, "time") + 273.15).assign_attrs(units="K")
    limits[::-1].T.to_netcdf(tmp_path / "limits.nc")
    found = stes.analyze.detect(
        tmp_path / "t.nc", when="> threshold", threshold=tmp_path / "limits.nc"
    )
    assert states(found.events[0]) == states(detect(grid, "> p90"))
    daily = detect(grid, "> p90", day_window=31)
    assert_same(detect(grid, "> threshold", threshold=daily), daily)


def test_a_table_of_thresholds_serves_only_the_rules_that_name_it(tmp_path):
    (tmp_path / "stages.csv").write_text("site,flood stage\na,2.5\n")
    rules = ["> threshold", "> 0"]
    found = stes.analyze.detect(gauge([1, 2, 3]), when=rules, threshold=tmp_path / "stages.csv")
    assert found.table["steps"].tolist() == [1, 3]


def test_the_threshold_is_plotted():
    series = temperatures()
    events = detect(series, "> p90", day_window=11).sel(time="2003")
    with offscreen():
        lines = stes.plot.threshold_curve(events, site=1, series=series[1]).lines
    np.testing.assert_array_equal(lines[0].get_ydata(), series.loc["2003", 1])
    np.testing.assert_array_equal(lines[1].get_ydata(), events.thresholds()["threshold"][1])


@pytest.mark.parametrize(
    ("first_year", "baseline", "events"),
    [("2000", ("1999-12", "2000-02-30"), 1020), ("0850", (850, 850), 720), ("0001", (1, 1), 720)],
)
def test_a_baseline_may_have_dates_that_only_a_model_has(first_year, baseline, events):
    time = xr.date_range(f"{first_year}-01-01", periods=1080, calendar="360_day")
    series = dataset(time, t=[np.arange(1080.0)])
    assert detect(series, "> p100", baseline=baseline).offsets[-1] == events


def test_a_baseline_with_an_open_end_in_a_time_zone():
    series = temperatures().tz_localize("Europe/Paris")
    assert_same(*(detect(series, "> p90", baseline=(2001, end)) for end in (None, 2005)))

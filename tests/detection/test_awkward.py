import numpy as np
import pandas as pd
import pytest
import xarray as xr
from detection.cases import assert_same, dataset, gauge, marks

import stes
from stes import InputError, StesWarning, detect

NAN, INF = np.nan, np.inf


@pytest.mark.parametrize("values", [[0.5], [0.5, 0.25, NAN]])
def test_a_rule_that_nothing_meets(values):
    with pytest.warns(StesWarning, match=r"no event.* to 0\.5"):
        events = detect(gauge(values), ">= 1")
    assert events.shape == (1, len(values))
    assert events.to_table().empty


def test_a_site_with_every_value_missing():
    assert detect([[NAN, NAN], [1, 0]], ">= p50").coverage()["missing"].tolist() == [2, 0]


def test_missing_hours_are_no_dry_day():
    hours = gauge([1.0] * 24 + [NAN] * 24 + [0.0] * 24, freq="h")
    for series in (hours, hours.dropna()):
        assert marks(detect(series, ">= 1", step="1D", how="sum", min_coverage=0)) == "#?."


def test_a_stray_sample_does_not_excuse_incomplete_days():
    hours = gauge([1.0] * 24 + [NAN] * 6 + [1.0] * 18, freq="h").dropna()
    hours.loc[pd.Timestamp("2020-01-01 03:17")] = 0.0
    with pytest.warns(StesWarning, match="1 incomplete step"):
        assert marks(detect(hours, ">= 1", step="1D", how="sum")) == "#?"


def test_irregular_samples_need_a_step_and_then_one_sample():
    samples = pd.DataFrame(
        {"a": [5.0, 7, 1, 9, 9, 9]},
        pd.to_datetime(
            ["2020-01-03", "2020-01-20", "2020-03-07", "2020-04-09", "2020-04-10", "2020-04-30"]
        ),
    )
    with pytest.raises(InputError, match=r"not evenly spaced.*step="):
        detect(samples, "> 5")
    events = detect(samples, "> 5", step="MS", how="mean")
    np.testing.assert_array_equal(events.to_array(), [[6, NAN, 0, 9]])


def test_a_quarterly_sample_stays_in_its_own_month():
    samples = pd.DataFrame({"a": 1}, pd.to_datetime(["2020-02-15", "2020-05-15", "2020-08-15"]))
    assert detect(samples, ">= 1", step="MS").to_table()["start"].dt.month.tolist() == [2, 5, 8]


def test_occasional_samples_at_many_sites_are_irregular_although_their_dates_fill_the_calendar():
    rng = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", "2021-12-31")
    samples = pd.DataFrame(np.where(rng.random((len(days), 60)) < 0.02, 1.0, NAN), days)
    with pytest.warns(StesWarning, match="occasional"):
        detect(samples, ">= 1")
    events = detect(samples, ">= 1", step="MS", how="max")
    np.testing.assert_array_equal(events.to_frame(), samples.resample("MS").max())


def test_a_code_for_missing_is_never_taken_as_data():
    with pytest.raises(InputError, match=r"-9999, which looks like.*from -3 to 5.*na_values"):
        detect([[5, -9999, -3]], "< 0")
    assert marks(detect([[-990, -999, -1200]], "< -995")) == ".##"


def test_infinite_values_are_missing():
    with pytest.warns(StesWarning, match="2 infinite values"):
        assert marks(detect([[INF, 1, -INF]], ">= 1")) == "?#?"


def test_runs_at_the_threshold():
    assert [len(detect([[2, 1, 2]], rule).to_table()) for rule in (">= 1", "> 1")] == [1, 2]


def test_values_are_compared_at_their_own_precision():
    assert marks(detect([[9.999936, 10]], ">= 10")) == ".#"
    single = np.array([[25.4, 25.3]], np.float32)
    assert marks(detect(single, ">= 25.4")) == marks(detect(single, "== 25.4")) == "#."
    assert detect(single, "> 0", bins=[1, 25.4]).levels.tolist() == [2, 1]
    assert detect(single, ">= 25.4").to_table()["peak"].tolist() == [25.4]
    assert marks(detect(pd.DataFrame({"a": single[0], "b": [1.0, 2.0]}), ">= 25.4")) == "#."


def test_packed_integers_are_compared_as_the_decimals_they_stand_for(tmp_path):
    packing = {"a": {"dtype": "int16", "scale_factor": 0.1, "_FillValue": -1}}
    dataset(a=[[0.3, 0.4]]).to_netcdf(tmp_path / "a.nc", encoding=packing)
    with xr.open_dataset(tmp_path / "a.nc") as series:
        assert marks(detect(series, "> 0.3")) == ".#"


@pytest.mark.parametrize(("measured", "stored"), [("f4", "f4"), ("f4", "f8"), ("f8", "f8")])
def test_totals_reach_the_threshold_that_their_decimals_reach(measured, stored):
    tenths = np.random.default_rng(0).multinomial(254, np.ones(24) / 24, 500)
    events = detect((tenths / 10).astype(measured).astype(stored), "== 25.4", step=24, how="sum")
    assert events.is_event().all()


def test_aprils_are_not_one_run():
    days = pd.date_range("2019-04-01", "2021-04-30")
    aprils = pd.DataFrame({"a": 1.0}, days[days.month == 4])
    assert detect(aprils, ">= 1", join_gap=400).to_table()["steps"].tolist() == [30, 30, 30]


def test_durations_are_measured_in_time():
    readings = gauge([1.0] * 40, freq="10min")
    with pytest.warns(StesWarning, match="no event"):
        assert not detect(readings, ">= 1", min_duration="5D").is_event().any()
    spells = gauge([1, 1, 0, 1, 1, 1, 0, 0, 1, 1, 1])
    assert marks(detect(spells, ">= 1", min_duration="49h", join_gap="47h")) == "...###..###"
    assert (
        marks(
            detect(
                spells.set_axis(pd.date_range("2020", periods=11, freq="MS")),
                ">= 1",
                min_duration="3 months",
            )
        )
        == "...###..###"
    )


def test_offsets_are_honoured_and_never_mixed_with_none():
    zoned = pd.DataFrame({"a": [1, 1]}, ["2021-03-28T01:55+01:00", "2021-03-28T03:00+02:00"])
    assert np.diff(detect(zoned, ">= 1").edges).tolist() == [pd.Timedelta("5min")] * 2
    with pytest.raises(InputError, match="zone"):
        detect(zoned.set_axis(["2021-03-28T01:55+01:00", "2021-03-28T03:00"]), ">= 1")


def test_a_local_day_may_have_23_hours():
    hours = pd.date_range("2021-03-27", "2021-03-29 23:00", freq="h", tz="Europe/Oslo")
    events = detect(pd.DataFrame({"a": 1.0}, hours), "> 0", step="1D", how="sum")
    assert events.levels.tolist() == [24, 23, 24]
    assert events.steps("lag", "2D") == 2


def test_the_unit_of_the_times_does_not_matter():
    series = gauge([1, 0, 1, 1], freq="h")
    seconds, nanoseconds = (series.set_axis(series.index.as_unit(unit)) for unit in ("s", "ns"))
    assert_same(*(detect(s, ">= 1", min_duration="2h") for s in (seconds, nanoseconds)))


def test_30_february_is_kept():
    time = xr.date_range("2001-02-01", periods=60, calendar="360_day")
    series = dataset(time, a=[np.arange(60) == 29])
    assert detect(series, ">= 1").to_table()["start"][0].day == 30
    assert marks(detect(series, ">= 1", step="MS", how="sum")) == "#."


def test_repeated_times():
    series = gauge([1.0, NAN, 3])
    assert_same(detect(pd.concat([series, series]), ">= 1"), detect(series, ">= 1"))
    with pytest.raises(InputError, match="2020-01-01 00:00:00 comes twice"):
        detect(pd.concat([series, series + 1]), ">= 1")


def censored(*cells):
    """A site whose cells are numbers, or pairs of bounds."""
    rows = [(NAN, *cell) if isinstance(cell, tuple) else (cell, NAN, NAN) for cell in cells]
    value, low, high = np.array(rows, float).T[:, None]
    return dataset(a=value, a_low=low, a_high=high).set_coords(["a_low", "a_high"])


@pytest.mark.parametrize(
    ("rule", "expected", "levels"),
    [
        (">= 5", ".#.#?", [2400, 7]),
        (">= 1", ".#.#?", [2400, 7]),
        ("> 0", "?###?", [2400, 0, 7]),
        ("< 1", "#.#.?", [1, 0]),
        ("> 2400", ".#..?", [2400]),
        ("> 5000 or == 7", ".?.#?", [7]),
        ("!= 1", "####?", [1, 2400, 0, 7]),
    ],
)
def test_a_bound_decides_where_it_can(rule, expected, levels):
    events = detect(censored((-INF, 1), (2400, INF), (0, 0.01), 7, NAN), rule)
    assert (marks(events), events.levels.tolist()) == (expected, levels)


@pytest.mark.parametrize(
    ("how", "rule", "expected"),
    [
        ("sum", "> 5", "#.."),
        ("sum", ">= 5.005 or < 1", "?.#"),
        ("max", "<= 5", "###"),
        ("min", "> 0", "#.."),
    ],
)
def test_a_total_with_a_trace_is_an_interval(how, rule, expected):
    series = censored(5, (0, 0.01), 5, 0, 0, (0, 0.01))
    assert marks(detect(series, rule, step=2, how=how)) == expected


def test_the_northeast_gauges(data):
    for unit, rule in (("in", ">= 1"), ("mm", ">= 25.4")):
        rain = pd.read_csv(data / f"stations/northeast_prcp_{unit}.csv", index_col=0)
        assert detect(rain, rule).is_event().sum() == 2251


def test_a_percentile_that_cannot_be_passed_is_noted():
    rain = np.random.default_rng(0).random((4, 200))
    rain[:3, :100] = 0
    with pytest.warns(stes.StesWarning, match="3 of 4 sites have no event .* lowest or highest"):
        stes.detect(rain, "< p20")


def test_a_quantile_typed_as_a_percentile_is_noted():
    with pytest.warns(stes.StesWarning, match="For the quantile 0.95, write p95"):
        stes.detect([np.arange(100)], "> p0.95")


def test_runs_that_are_too_short_are_named_as_the_cause_of_no_event():
    with pytest.warns(stes.StesWarning, match="that lasts 3 steps"):
        stes.detect([[1, 1, 0, 1]], ">= 1", min_duration=3)

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from detection.cases import assert_same, dataset, gauge, marks, random_values, states
from naive.observations import detection as naive

from stes import InputError, StesWarning, detect

NAN = np.nan


@pytest.mark.filterwarnings("ignore::stes.StesWarning")
@pytest.mark.parametrize("steps", [1, 63, 64, 65, 128, 300])
@pytest.mark.parametrize("seed", range(12))
def test_runs_equal_the_naive_twin(seed, steps):
    rng = np.random.default_rng([seed, steps])
    values = random_values(seed, steps=steps, missing=rng.choice([0, 0.01, 0.3]))
    threshold = rng.choice([-1, 0, 1, 2.9])
    min_duration, join_gap = rng.choice([1, 2, 3, 7, 70]), rng.choice([0, 1, 2, 5, 70])
    events = detect(values, f">= {threshold}", min_duration=min_duration, join_gap=join_gap)
    assert states(events) == [
        naive.interval_events([naive.at_least(v, threshold) for v in row], min_duration, join_gap)
        for row in values
    ]
    np.testing.assert_array_equal(events.levels, values[events.is_event()])


@pytest.mark.filterwarnings("ignore:The rule's first variable")
def test_logic_is_three_valued():
    a, b = random_values(1, missing=0.3), random_values(2, missing=0.3)
    for rule, twin in {
        "a >= 1 and not b >= 2": lambda x, y: naive.both(x, naive.negate(y)),
        "not (a >= 1 or b >= 2)": lambda x, y: naive.negate(naive.either(x, y)),
        "a < 1 or a >= 1 and b >= 2": lambda x, y: naive.either(naive.negate(x), naive.both(x, y)),
    }.items():
        expected = [
            [twin(naive.at_least(x, 1), naive.at_least(y, 2)) for x, y in zip(*rows, strict=True)]
            for rows in zip(a, b, strict=True)
        ]
        assert states(detect(dataset(a=a, b=b), rule)) == expected


def test_an_event_without_its_first_variable_has_no_level():
    with pytest.warns(StesWarning, match="1 event cell, whose level"):
        events = detect(dataset(a=[[NAN, 3]], b=[[5.0, 0]]), "a > 1 or b > 1")
    assert marks(events) == "##"
    np.testing.assert_array_equal(events.levels, [NAN, 3])


@pytest.mark.parametrize("name", ["xu_beard_table2_temperature", "xu_beard_table3_averaged"])
def test_the_papers_interval_events(examples, name):
    table = pd.read_csv(examples / f"{name}.csv", index_col="time")
    warm = table >= 10
    paired = warm & (warm.shift(1, fill_value=False) | warm.shift(-1, fill_value=False))
    events = detect(table, ">= 10", min_duration=2)
    np.testing.assert_array_equal(events.to_frame(), table.where(paired, 0))


def test_every_kind_of_series_gives_the_same_events():
    values = random_values(3, sites=6, steps=6)
    expected = detect(values, ">= 1")
    grid = xr.DataArray(values.T.reshape(6, 2, 3), dims=("time", "y", "x"))
    frame = pd.DataFrame(values.T)
    masked = np.ma.masked_equal(np.nan_to_num(values, nan=99), 99)
    kinds = [frame, frame.astype("Float64"), frame.astype(object), frame[::-1], masked, grid]
    for series in [*kinds, grid.transpose("y", "time", "x"), dataset(rain=values), values.tolist()]:
        assert_same(detect(series, ">= 1"), expected)


def test_a_grid_keeps_its_positions_and_leaves_out_bounds_and_flags():
    grid = xr.Dataset(
        {
            "pr": (
                ("time", "latitude", "longitude"),
                np.ones((2, 2, 3)),
                {"ancillary_variables": "q"},
            ),
            "q": (("time", "latitude", "longitude"), np.zeros((2, 2, 3))),
            "time_bnds": (("time", "bnds"), [[0, 1], [1, 2]]),
        },
        {"latitude": [50.0, 51.0], "longitude": [1.0, 2.0, 3.0]},
    )
    places = detect(grid, ">= 1").site_table
    assert places["lat"].tolist() == [50, 50, 50, 51, 51, 51]
    assert places["lon"].tolist() == [1, 2, 3, 1, 2, 3]


@pytest.mark.parametrize("rank", [0, 10, 37.5, 90, 100])
def test_percentiles_equal_the_naive_twin(rank):
    values = random_values(4) + np.random.default_rng(4).random((4, 130))
    values[0] = NAN
    assert states(detect(values, f">= p{rank}")) == [
        [naive.at_least(value, naive.percentile(row, rank)) for value in row] for row in values
    ]


def test_percentiles_of_wet_days_around_the_day_of_the_year_in_a_baseline():
    values = np.random.default_rng(5).gamma(0.5, 3, 1200)
    series = gauge(values, start="2019-01-01")
    base = series.loc["2019":"2020", "a"].where(lambda rain: rain >= 1)
    events = detect(
        series, ">= p60", baseline=(2019, 2020), day_window=11, among=">= 1", in_base="keep"
    )
    dates = base.index.to_pydatetime()
    for step in [*range(0, 1200, 23), 364, 365, 423, 424, 425]:
        limit = naive.seasonal_percentile(base, dates, series.index[step], 60, 11)
        assert states(events)[0][step] == naive.at_least(values[step], limit)


def test_a_baseline_in_another_calendar():
    time = xr.date_range("2000-01-01", periods=720, calendar="360_day")
    series = dataset(time, t=[np.arange(720.0)])
    events = detect(series, "> p100", baseline=("2000", "2000"), day_window=1)
    assert marks(events) == "." * 360 + "#" * 360


@pytest.mark.parametrize(
    ("options", "levels"),
    [
        ({}, [1, 0.5, 2, 4]),
        ({"level": "log"}, np.log([1, 0.5, 2, 4])),
        ({"level": "share"}, [0.25, 0.125, 0.5, 1]),
        ({"level": np.sqrt}, np.sqrt([1, 0.5, 2, 4])),
        ({"bins": [1, 2, 4]}, [1, 1, 2, 3]),
    ],
)
def test_levels(options, levels):
    events = detect([[0, 1, 0.5, 2, 4]], ">= 1", join_gap=1, **options)
    np.testing.assert_allclose(events.levels, levels)


def test_levels_can_be_left_out():
    events = detect([[0, 1, 0.5, 2, 4]], ">= 1", join_gap=1, level="none")
    assert (marks(events), events.levels) == (".####", None)


def test_zero_and_negative_levels_are_events():
    events = detect([[-3, 0, 2]], "<= 0")
    assert (marks(events), events.levels.tolist()) == ("##.", [-3, 0])


def test_a_joined_gap_takes_class_1_whatever_its_value():
    events = detect([[3, 9, 3]], "< 5", join_gap=1, bins=[1, 2, 4])
    assert (events.levels.tolist(), events.scale, len(events.classes)) == ([2, 1, 2], "ordinal", 3)


def test_an_event_below_the_bins_is_counted():
    with pytest.warns(StesWarning, match="1 event cell below"):
        assert detect([[0.5, 2]], "> 0", bins=[1, 2]).levels.tolist() == [1, 2]


def test_labels():
    sky = gauge(["rain", "fog", None, "clear", "fog"])
    assert marks(detect(sky, "== 'fog'")) == marks(detect(sky, "== fog")) == ".#?.#"
    for rule in ("!= 'clear'", "in ('fog', 'rain')", "not in ['clear']"):
        events = detect(sky, rule)
        assert (events.scale, events.classes) == ("nominal", ("fog", "rain"))
        assert events.levels.tolist() == [2, 1, 1]
    assert detect([[61, 0, 45]], "> 0", level="label").classes == ("45", "61")


def test_a_function_gets_the_kind_of_series_that_was_given():
    values = random_values(6)
    expected = detect(values, ">= 1")
    assert_same(detect(values, lambda array: array >= 1), expected)
    assert_same(detect(pd.DataFrame(values.T), lambda frame: frame.ge(1)), expected)
    assert_same(detect(dataset(a=values), lambda series: series >= 1), expected)
    two = dataset(other=random_values(7), a=values)
    assert_same(detect(two, lambda series: series.a >= 1), expected)


def test_a_function_sees_all_sites_and_the_coarser_steps():
    hours = pd.DataFrame({"a": 1.0, "b": 2.0}, pd.date_range("2020-01-01", periods=48, freq="h"))
    events = detect(hours, lambda days: days.gt(days.mean(axis=1), axis=0), step="1D", how="sum")
    assert events.to_array().tolist() == [[0, 0], [48, 48]]


@pytest.mark.filterwarnings("ignore:Took")
@pytest.mark.parametrize("how", ["sum", "mean", "min", "max", "median", "first", "last"])
@pytest.mark.parametrize("min_coverage", [1, 0.9, 0])
def test_coarser_steps_equal_pandas(how, min_coverage):
    time = pd.date_range("2020-01-01 05:00", periods=400, freq="h")
    hours = pd.DataFrame(random_values(8, steps=400, missing=0.05).T, time).drop(time[100:150])
    days = hours.resample("24h", offset="9h")
    expected = days.agg(how).where(days.count() >= max(1, 24 * min_coverage))
    events = detect(
        hours, "> -99", step="1D", how=how, day_start="09:00", min_coverage=min_coverage
    )
    assert list(events.time) == list(expected.index)
    np.testing.assert_allclose(events.to_frame(), expected, atol=1e-9)


def test_each_variable_has_its_own_aggregation_method():
    time = pd.date_range("2020-01-01", periods=6, freq="8h")
    sky = np.array([["fog", "sun", "fog", "fog", "sun", "sun"]], object)
    series = dataset(time, rain=[[1.0] * 6], sky=sky)
    events = detect(
        series, "rain > 2 and sky == 'fog'", step="D", how={"rain": "sum", "sky": "mode"}
    )
    assert events.to_array().tolist() == [[3, 0]]


@pytest.mark.parametrize(
    ("when", "options", "message"),
    [
        (5, {}, "must be a rule"),
        (lambda series: series, {}, "true or false"),
        (">= 1", {"min_duration": 0}, "at least 1"),
        (">= 1", {"join_gap": 1.5}, "whole number"),
        (">= 1", {"bins": [2, 1]}, "increasing"),
        ("<= 1", {"level": "log"}, "log1p"),
        (">= 1", {"how": "sum"}, "coarser step"),
        (">= 1", {"step": "2D"}, "how="),
        (">= 1", {"step": "2D", "how": "total"}, "one of sum"),
        (">= 1", {"step": "1D", "day_start": "25:00"}, "time of day"),
        (">= 1", {"baseline": (2020, 2021)}, "has none"),
        ("> p90", {"baseline": (1990, 1991)}, "record runs from"),
        ("> p90", {"baseline": "recent"}, "first and a last"),
        ("> p90", {"day_window": 4}, "odd"),
        ("> p90", {"among": "> p10"}, "fixed thresholds"),
        ("== 'fog'", {}, "holds numbers"),
        ("> 25 and rainfall >= 9", {}, "names rainfall, but"),
        ("a > 1 and b > 1", {}, "only one variable"),
    ],
)
def test_bad_options_are_explained(when, options, message):
    with pytest.raises(InputError, match=message):
        detect(gauge([0, 1, 2.5, 3]), when, **options)


@pytest.mark.parametrize(
    ("series", "message"),
    [
        ("rain.csv", "read_series"),
        ([1, 2], "1-D"),
        ([[1, 2], [3]], "2-D"),
        (np.ones((0, 3)), "no sites"),
        (np.ones((3, 0)), "no times"),
        (gauge([1, 2]).reset_index(), "set_index"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "distinct"),
        (pd.DataFrame({"a": [1, 2]}, ["03/04/2020", "04/04/2020"]), "dates or plain numbers"),
        (xr.DataArray(np.ones((2, 2))), "which is time"),
        (dataset(a=[[1]], b=[[2]]), "The variables are a, b"),
        (gauge(["1", "Eqp"]), "holds labels"),
    ],
)
def test_bad_series_are_explained(series, message):
    with pytest.raises(InputError, match=message):
        detect(series, ">= 1")

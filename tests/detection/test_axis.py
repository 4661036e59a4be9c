import numpy as np
import pandas as pd
import pytest
import xarray as xr

from stes import InputError, LimitError, StesWarning
from stes.model.time.axis import infer_axis, periods, regular_time_grid


@pytest.mark.parametrize(
    ("times", "step"),
    [
        (pd.RangeIndex(5, 105, 5), "5"),
        (pd.Index(np.arange(20) * 0.1), "0.1"),
        (pd.Index((2000 + np.arange(40) / 12).round(3)), "0.0833"),
        (pd.date_range("2020-01-01 00:07", periods=20, freq="15min"), "15 min"),
        (pd.date_range("1500-01-01", periods=20, freq="28D", unit="s"), "28 days"),
        (pd.date_range("2021-03-20", periods=20, tz="Europe/Oslo"), "1 day"),
        (pd.date_range("2021-03-20", periods=20, tz="Europe/Oslo").tz_convert(None), "1 day"),
        (pd.date_range("2021-03-20", periods=20, tz="UTC").tz_convert("Europe/Oslo"), "1 day"),
        (pd.date_range("2021-10-30 20:00", periods=20, freq="h", tz="Europe/Oslo"), "1 h"),
        (pd.date_range("2020", periods=20, freq="MS"), "1 month"),
        (pd.date_range("2020", periods=20, freq="ME"), "1 month"),
        (pd.date_range("2020", periods=20, freq="QS-DEC"), "3 months"),
        (pd.date_range("2020", periods=20, freq="YE"), "1 year"),
        (xr.date_range("2000-02-20 12:00", periods=20, calendar="noleap"), "1 day"),
        (xr.date_range("2000", periods=20, freq="MS", calendar="360_day"), "1 month"),
    ],
)
def test_each_time_lies_in_its_step_and_absent_steps_keep_their_place(times, step):
    kept = np.delete(np.arange(len(times)), [3, 7, 8])
    axis = infer_axis(times[kept])
    assert (str(axis.time_grid), axis.steps) == (step, len(times))
    assert axis.positions.tolist() == kept.tolist()
    if times.dtype.kind != "f":
        assert all(axis.edges[:-1] <= times)
        assert all(times < axis.edges[1:])


def test_a_time_in_mid_month_stands_for_the_month():
    axis = infer_axis(pd.to_datetime(["2001-01-16 12:00", "2001-02-15 00:00", "2001-03-16 12:00"]))
    assert list(axis.edges) == list(pd.date_range("2001", periods=4, freq="MS"))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("jitter", "unit"), [(3, "s"), (2000, "ns")])
def test_a_loggers_jitter_is_forgiven(seed, jitter, unit):
    exact = pd.date_range("2020", periods=500, freq="15min")
    noise = np.random.default_rng(seed).integers(-jitter, jitter + 1, 500)
    axis = infer_axis(exact + pd.to_timedelta(noise, unit))
    assert list(axis.edges[:-1]) == list(exact)


def test_one_stray_time_is_named():
    times = pd.date_range("2020", periods=50, freq="h").union([pd.Timestamp("2020-01-01 05:30")])
    assert infer_axis(times) is None
    with pytest.raises(InputError, match="2020-01-01 05:30:00 comes 30 min after"):
        regular_time_grid(times)


@pytest.mark.parametrize("stray", ["2201-05-01", "1021-05-01"])
def test_a_mistyped_year_is_refused(stray):
    times = pd.date_range("2021", periods=500, freq="min").union([pd.Timestamp(stray)])
    with pytest.raises(InputError, match=f"{stray}.*mistyped"):
        infer_axis(times)


def test_a_nearer_stray_is_noted():
    with pytest.warns(StesWarning, match="2012-05-01"):
        infer_axis(pd.date_range("2021", periods=500).union([pd.Timestamp("2012-05-01")]))


def test_an_endless_axis_is_refused():
    with pytest.raises(LimitError, match="steps"):
        infer_axis(pd.Index([0, 1, 2, 10**10, 10**10 + 1]))


@pytest.mark.parametrize("period", ["YS", "YS-OCT", "QS-DEC", "MS", "2MS", "10D"])
@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_periods_equal_xarrays(period, calendar):
    times = xr.date_range("2019-11-17", periods=800, calendar=calendar)
    counts = xr.DataArray(np.ones(800), {"time": times}).resample(time=period).count()
    starts, bounds = periods(times, period)
    assert list(starts) == list(counts.indexes["time"])
    assert np.diff(bounds).tolist() == counts.values.tolist()


def test_weeks_begin_on_monday():
    assert set(periods(pd.date_range("2024-05-01", periods=30), "W")[0].day_name()) == {"Monday"}

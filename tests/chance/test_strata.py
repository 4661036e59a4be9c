import cftime
import numpy as np
import pandas as pd
import pytest

from calibration import event_data
from stes.chance import Strata, expected_total, surrogate_totals, westfall_young, without_strays
from stes.model.time import DAY, Clock


def strata_of(times, within, **options):
    clock = Clock.of(times)
    return Strata.of(clock.ticks(times), clock, within=clock.duration("within", within), **options)


def shifts_of(times, within):
    strata = strata_of(times, within)
    assert strata.width >= 4
    return [Clock.of(times).times(strata.moved(shift)) for shift in range(1, strata.width)]


@pytest.mark.parametrize("seed", range(10))
def test_shifts_circle_within_a_stratum_and_never_leave_the_record(seed):
    random = np.random.default_rng(seed)
    records = random.integers(3, size=400)
    start = random.uniform(0, 10.0 ** random.integers(1, 4, 3)[records]) + 50 * records
    strata = strata_of(pd.Index(start), 1.5, records=records)
    assert np.array_equal(strata.moved(strata.slots[strata.of_event]), start)
    moved = pd.DataFrame({shift: strata.moved(shift) for shift in range(strata.width)})
    assert (moved.nunique(axis=1) == strata.slots[strata.of_event]).all()
    for record, rows in moved.groupby(records):
        own = start[records == record]
        assert own.min() - 1e-6 <= rows.min(axis=None)
        assert rows.max(axis=None) <= own.max() + np.ptp(own) / (len(own) - 1) + 1e-6


def test_a_very_long_record_has_few_strata_and_no_event_moves_far():
    start = np.random.default_rng(0).uniform(0, 1e6, 20_000)
    strata = strata_of(pd.Index(start), 1)
    assert len(strata) < 1_000
    assert 5 < np.abs(strata.moved(5) - start).max() <= 13


def test_weekdays_are_kept_only_where_they_matter():
    busy = pd.DatetimeIndex(event_data.with_rate(event_data.office_and_nightlife)(0)["start"])
    assert all((moved.day_of_week == busy.day_of_week).all() for moved in shifts_of(busy, "6h"))
    even = pd.DatetimeIndex(event_data.aftershocks(0)["start"])
    assert "strata of about 28 days, by multiples of 1 day." in strata_of(even, "6h").sentence


def test_no_event_moves_into_a_gap():
    hours = pd.date_range("2020-01-01", "2020-12-31", freq="5h")
    hours = hours[(hours < "2020-05-03") | (hours >= "2020-05-13")]
    for moved in shifts_of(hours, "1D"):
        assert not ((moved > "2020-05-03 06:00") & (moved < "2020-05-13")).any()


def test_local_midnights_stay_midnights_through_summer_time():
    days = pd.date_range("2020-01-01", "2020-12-31", tz="Europe/Paris")
    assert all((moved.hour == 0).all() for moved in shifts_of(days, "1D"))


def test_monthly_dates_stay_on_the_first_and_seasonal_ones_in_their_month():
    months = pd.date_range("1990-01-01", "2019-12-01", freq="MS")
    assert all((moved.day == 1).all() for moved in shifts_of(months, "31D"))
    winters = months[months.month <= 4]
    assert all((moved.month == winters.month).all() for moved in shifts_of(winters, "31D"))


def test_a_360_day_calendar_has_its_own_year():
    dates = [cftime.Datetime360Day(year, 1, day) for year in range(1, 25) for day in (2, 9, 20)]
    strata = strata_of(pd.Index(dates, dtype=object), "30D")
    assert set(strata.units) == {360 * DAY}


def test_the_draws_are_the_data_and_then_distinct_surrogates():
    strata = strata_of(pd.Index(np.arange(12.0)), 1)
    shifts = strata.draw(999, 0)
    assert len(np.unique(shifts, axis=0)) == len(shifts) == strata.slots.prod()
    assert not shifts[0].any()
    table = np.random.default_rng(0).poisson(5, (2, len(strata), strata.width)).astype(float)
    totals = surrogate_totals(table, shifts)
    by_hand = [[sum(test[s, k] for s, k in enumerate(row)) for row in shifts] for test in table]
    assert totals.tolist() == by_hand
    all_moved = totals[:, shifts.all(axis=1)].mean(axis=1)
    np.testing.assert_allclose(expected_total(table, strata.slots), all_moved)


@pytest.mark.parametrize("seed", range(5))
def test_westfall_young_equals_stepping_down_by_hand(seed):
    random = np.random.default_rng(seed)
    counts = random.poisson(random.uniform(0.1, 30, (12, 1)), (12, 200)).astype(float)
    counts[:5, 0] += random.integers(3, 20, 5)
    ranks = (counts[:, None, :] >= counts[:, :, None]).sum(axis=2)
    roots = np.sqrt(counts + 0.375)
    scores = -1_000 * ranks + (roots - roots.mean(axis=1, keepdims=True)).round(6)
    order, by_hand = np.argsort(-scores[:, 0]), np.zeros(12)
    for place, test in enumerate(order):
        own = (scores[order[place:]].max(axis=0) >= scores[test, 0]).mean()
        by_hand[test] = max(own, by_hand.max())
    p, q = westfall_young([counts[:7], counts[7:]])
    np.testing.assert_allclose(p, ranks[:, 0] / 200)
    assert (p <= 0.05).any()
    np.testing.assert_allclose(q[p <= 0.05], by_hand[p <= 0.05])
    assert (q >= by_hand - 1e-12).all()


def test_a_sparse_table_is_summed_like_a_full_one():
    random = np.random.default_rng(0)
    table = random.random((9, 60, 4)) * (random.random((9, 60, 4)) < 0.005)
    shifts = random.integers(4, size=(20, 60))
    assert surrogate_totals(table, shifts) == pytest.approx(table[:, range(60), shifts].sum(axis=2))


@pytest.mark.parametrize("simulation", event_data.NULLS[:9], ids=lambda each: each.name)
def test_seasons_trends_and_clusters_hold_no_strays(simulation):
    times = np.sort(Clock("timestamp").ticks(simulation.table(0)["start"]))
    assert without_strays(times) == slice(0, len(times))


def test_records_that_mostly_have_one_time_get_a_whole_unit():
    times, records = np.array([0.0, 0, 0, 0, 1000]), np.array([0, 1, 2, 3, 3])
    strata = Strata.of(times, Clock(), within=0.0, records=records)
    assert np.isin(strata.moved(1), [0, 1000]).all()

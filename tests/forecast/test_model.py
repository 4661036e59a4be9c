"""`fit_forecast`: its parts against naive twins, what it may know, and its skill."""

import numpy as np
import pandas as pd
import pytest
from naive.events import forecast as naive

import stes
from calibration.event_data import aftershocks
from stes.datasets.triggered import CHAIN, triggered_events
from stes.forecast.baseline import static_baseline
from stes.forecast.hawkes.grid import Grid
from stes.forecast.hawkes.history import BLOCK, History, gaussian, share_inside
from stes.forecast.hawkes.mixture import fit_mixture

GRID = Grid(1, 1, 0, 0, columns=5, rows=4, cut=None)


@pytest.fixture(scope="module")
def table():
    events = triggered_events(background=400, days=120, seed=1)
    return events.assign(magnitude=np.random.default_rng(0).exponential(size=len(events)))


@pytest.fixture(scope="module")
def model(table):
    return stes.fit_forecast(table[table.start < "2024-04-01"], cell=1_000, horizon="1D")


@pytest.mark.parametrize("footprint", [BLOCK, gaussian(0), gaussian(0.5), gaussian(1.5)])
def test_window_sums_are_those_of_the_naive_twin(footprint):
    random = np.random.default_rng(0)
    times, positions = np.sort(random.integers(0, 30, 80)) * 1.0, random.uniform(0, (4, 5), (80, 2))
    kinds, weights, windows = random.integers(0, 2, 80), random.random((80, 2)), [1, 4, np.inf]
    history = History.of(GRID, footprint, np.array(windows), times, positions, (kinds, 2), weights)
    at, cells = np.sort(random.integers(8, 35, 20)), random.integers(0, 20, 20)
    for (query, window, channel), value in np.ndenumerate(history.at(at, cells)):
        events = np.column_stack([times, positions, weights[:, channel % 2]])[kinds == channel // 2]
        arguments = at[query], divmod(cells[query], 5), windows[window], footprint
        assert value == pytest.approx(naive.window_sum(events, *arguments))
    total = history.combined(40, np.reshape([0] * 8 + [1, 0, 1, 0], (3, 4, 1)) * 1.0).sum()
    assert total == pytest.approx(share_inside(GRID, footprint, positions) @ weights[:, 0])


@pytest.mark.parametrize("seed", range(3))
def test_mixture_weights_are_those_of_expectation_maximisation(seed):
    random = np.random.default_rng(seed)
    values, scales = random.exponential(random.choice([1, 8], 200)), np.array([0.1, 1, 3, 9, 90])
    densities, kept = np.exp(-values[:, None] / scales) / scales, scales == 90
    assert fit_mixture(densities, kept, 0) == pytest.approx(
        naive.mixture(densities, kept, 3_000), abs=0.01
    )


def test_a_rough_fit_to_some_events_does_not_change_the_weights_of_all():
    random = np.random.default_rng(0)
    values, scales = random.exponential(random.choice([1, 8], 6_000)), np.array([0.1, 1, 9, 90])
    densities, kept = np.exp(-values[:, None] / scales) / scales, scales == 90
    assert fit_mixture(densities, kept, 0) == pytest.approx(
        naive.mixture(densities, kept, 300), abs=0.003
    )


def test_the_grid_is_aligned_and_covers_the_events(table, model):
    forecast = model.predict(table, at=["2024-04-10", "2024-04-02"])
    assert forecast.dims == ("time", "type", "y", "x")
    assert list(forecast.indexes["time"].day) == [10, 2]
    fitted = table[table.start < "2024-04-01"]
    for name in "xy":
        assert (forecast[name] % 1_000 == 500).all()
        assert forecast[name][[0, -1]].values == pytest.approx(
            fitted[name].agg(["min", "max"]), abs=500
        )
    assert (forecast > 0).all()


def test_removing_or_changing_later_events_changes_no_forecast(table, model):
    at = table.start[table.start > "2024-04-10"].iloc[0]
    later, whole = table.start >= at, model.predict(table, at=[at])
    changed = table.copy()
    changed.loc[later, ["type", "x", "y", "magnitude", "start"]] = "A", 5e3, 5e3, 99, at
    assert whole.equals(model.predict(table[~later], at=[at]))
    assert whole.equals(model.predict(changed, at=[at]))
    assert not whole.equals(
        model.predict(changed, at=[at + pd.Timedelta("1s")]).assign_coords(time=[at])
    )


def test_the_fitted_events_stand_in_before_the_table_begins(table, model):
    recent = model.predict(table[table.start >= "2024-04-01"], at=["2024-04-10"])
    assert recent.equals(model.predict(table, at=["2024-04-10"]))


def test_the_backtest_scores_what_predict_gives(table):
    inner = table[table.x.between(4e3, 16e3) & table.y.between(4e3, 16e3)]
    options, cut = {"cell": 2_000, "horizon": "1D"}, "2024-04-01"
    backtest = stes.fit_forecast(inner, **options).backtest(confirm_after=cut)
    earlier = inner[inner.start < cut]
    expected = stes.fit_forecast(earlier, **options).predict(inner, at=backtest.periods.time)
    expected = expected.sum("type").to_numpy().reshape(-1, 36)
    day, cell = (
        (inner.start - pd.Timestamp(cut)).dt.days,
        6 * (inner.y // 2e3) + inner.x // 2e3 - 14,
    )
    counts = np.histogram2d(day + 0.5, cell, [np.arange(len(expected) + 1), np.arange(37)])[0]
    days = (pd.Timestamp(cut) - earlier.start.min()) / pd.Timedelta("1D")
    baseline = static_baseline(cell[day < 0].to_numpy(int), days, Grid(1, 1, 0, 0, 6, 6, None))
    gain = naive.log_likelihood(expected, counts)
    gain -= naive.log_likelihood(np.broadcast_to(baseline, counts.shape), counts)
    skill = backtest.skill.iloc[0]
    assert skill.gain == pytest.approx(gain / counts.sum())
    ranked = np.take_along_axis(counts, np.argsort(-expected), axis=1).sum(axis=0)
    assert skill.top_5 == pytest.approx((ranked[0] + 0.8 * ranked[1]) / counts.sum())
    assert backtest.calibration.events.sum() == skill.events == counts.sum()


def test_a_chain_is_recovered_without_a_direct_effect_across_it():
    model = stes.fit_forecast(triggered_events(seed=2), cell=500, horizon="1D")
    found = model.excitation().set_index(["leader", "follower"])
    assert set(found.index[found.q <= 0.05]) == set(CHAIN)
    assert found.excitation[list(CHAIN)].to_dict() == pytest.approx(CHAIN, rel=0.2)
    assert found.excitation["A", "C"] < 0.05


def test_a_chain_through_an_event_of_the_same_date_is_not_direct():
    events = triggered_events(seed=2)
    dated = events.assign(start=events["start"].dt.floor("D"))
    found = stes.fit_forecast(dated, cell=500, horizon="1D").excitation().query("q <= 0.05")
    assert set(zip(found["leader"], found["follower"], strict=True)) == set(CHAIN)


def test_excitation_between_sites_is_recovered():
    random = np.random.default_rng(0)
    places, site = random.uniform(0, 100, (40, 2)), random.integers(40, size=3_600)
    start = random.uniform(0, 3_000, 3_600)
    nearest = np.argsort(np.hypot(*(places[:, None] - places).T))
    site[-600:] = nearest[site[:600], random.integers(4, size=600)]
    start[-600:] = start[:600] + random.random(600)
    table = pd.DataFrame(places[site], columns=["x", "y"])
    table = table.assign(type=["A"] * 1_500 + ["B"] * 2_100, start=start)
    found = stes.fit_forecast(table, cell=5, horizon=1).excitation(surrogates=99).iloc[0]
    assert (found.leader, found.follower, found.q) == ("A", "B", 0.01)
    assert found.excitation == pytest.approx(600 / 1_500, rel=0.2)


def test_with_dates_only_the_followers_of_later_days_are_recovered():
    table = triggered_events(excitation={("A", "B"): 0.5}, background=800)
    model = stes.fit_forecast(table.assign(start=table.start.dt.floor("D")), cell=500, horizon="1D")
    later_day = 1 - np.exp(-1)
    assert model.excitation(surrogates=99).excitation[0] == pytest.approx(0.5 * later_day, rel=0.2)


def test_the_weekday_and_hour_are_learned_on_the_local_clock():
    hours = pd.date_range("2024-01-01", "2024-06-01", freq="h", tz="America/Vancouver")
    start = hours[(hours.day_of_week == 4) & (hours.hour >= 18)].repeat(3)
    table = pd.DataFrame({"type": "A", "start": start, "lon": -123.1, "lat": 49.2})
    model = stes.fit_forecast(table, cell="1km", horizon="6h")
    at = ["2024-06-07 18:00", "2024-06-07 06:00", "2024-06-06 18:00"]
    friday_night, *others = model.predict(table, at=at).to_numpy().ravel()
    assert friday_night == pytest.approx(18, rel=0.3)
    assert max(others) < 1


def test_events_across_the_antimeridian_share_a_small_grid():
    table = pd.DataFrame({"type": "A", "start": range(60), "lon": [179.9, -179.9] * 30, "lat": 60})
    forecast = stes.fit_forecast(table, cell="5km", horizon=2).predict(table, at=[60])
    assert forecast.sizes["x"] <= 4
    assert float(forecast.sum()) == pytest.approx(2, rel=0.1)


def test_a_few_stray_dates_change_neither_the_forecast_nor_its_skill(table):
    dates = pd.to_datetime(["2016-08-01", "2023-02-11", "2023-07-04", "2042-03-01"])
    strayed = pd.concat([table, table[:4].assign(start=dates)])
    with pytest.warns(stes.StesWarning, match="4 stray events"):
        model = stes.fit_forecast(strayed, cell=2_000)
    clean, at = stes.fit_forecast(table, cell=2_000), ["2024-04-10"]
    assert model.record_end == clean.record_end
    assert model.predict(strayed, at=at).equals(clean.predict(table, at=at))


@pytest.mark.parametrize(
    ("events", "step", "metres", "cell", "horizon"),
    [
        (3_000, "1h", 12_000, 250, "1D"),
        (3_000, "6h", 100_000, 2_000, "7D"),
        (100, "20min", 1_000, 50, "1h"),
        (100, "31D", 0, 1, "91D"),
    ],
)
def test_the_cell_and_horizon_suit_the_events(events, step, metres, cell, horizon):
    x, y = np.random.default_rng(0).uniform(0, metres, (2, events))
    start = pd.date_range("2000", periods=events, freq=step)
    model = stes.fit_forecast(pd.DataFrame({"type": "A", "start": start, "x": x, "y": y}))
    assert (model.cell, model.horizon) == (cell, horizon)


def test_a_pair_with_no_excitation_is_no_finding():
    model = stes.fit_forecast(aftershocks(10_023), cell=500, horizon="1D")
    found = model.excitation().query("q <= 0.05")
    assert sorted(found.leader + found.follower) == ["AA", "BB", "CC", "DD"]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"cell": 0}, stes.InputError, "`cell=` must be above 0"),
        ({"horizon": "60D"}, stes.InputError, "Lower `horizon=`"),
        ({"magnitude": "depth"}, stes.InputError, "no column of numbers named 'depth'"),
        ({"cell": 1e-3}, stes.LimitError, "Raise `cell=`"),
        ({"cell": 1}, stes.LimitError, "Raise `cell=`"),
        ({"horizon": "1us"}, stes.LimitError, "Raise `horizon=`"),
    ],
)
def test_bad_options_are_named(table, options, error, message):
    with stes.set_memory_budget("2GB"), pytest.raises(error, match=message):
        stes.fit_forecast(table, **{"cell": 500, "horizon": "1D"} | options)


@pytest.mark.parametrize(
    ("file", "cell", "cut", "least"),
    [
        ("san_jacinto_quakes_km.csv.gz", 4, "2016-01-01", 0.8),
        ("vancouver_thefts_2020.csv.gz", 250, "2020-10-01", 0.03),
    ],
)
@pytest.mark.filterwarnings("ignore::stes.StesWarning")
def test_the_gain_on_real_events(data, file, cell, cut, least):
    model = stes.fit_forecast(stes.read_events(data / "points" / file), cell=cell, horizon="1D")
    assert model.backtest(confirm_after=cut).skill.gain[0] >= least

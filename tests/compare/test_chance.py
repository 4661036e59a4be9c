from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from compare.made_events import as_lists, dated, random_events, weather
from numpy.testing import assert_allclose
from scipy.stats import false_discovery_control

from stes import EventMatrix, InputError, StesWarning, similarity
from stes.compare.engine.cells import Cells
from stes.compare.inference.pair_tests import significance
from stes.compare.inference.surrogates import SurrogateGenerator


def daily(cells, **options):
    return dated(EventMatrix.from_array(cells, **options), "1991-03-17")


def surrogate(events, seed=0, period=None):
    cells = Cells.of(events, events.levels)
    moved = SurrogateGenerator.of(events, [cells], period).draw(np.random.default_rng(seed))(cells)
    return replace(
        events, event_bits=moved.events, missing_bits=moved.missing, levels=moved.levels.values
    )


@pytest.mark.parametrize("year", [30, 64, 70])
def test_whole_years_are_permuted_with_their_levels_and_gaps(year):
    events = random_events(0, 3, 9 * year + 11)
    for before, after in zip(*map(as_lists, (events, surrogate(events, 0, year))), strict=True):
        years = [
            [str(cells[at : at + year]) for at in range(0, 9 * year, year)]
            for cells in (before, after)
        ]
        assert sorted(years[0]) == sorted(years[1])
        assert years[0] != years[1]
        assert before[-11:] == after[-11:]


@pytest.mark.parametrize(("period", "circle"), [(100, 300), (None, 330)])
def test_short_records_are_shifted_round_a_circle(period, circle):
    events, shifts = random_events(1, 40, 330), set()
    for before, after in zip(*map(as_lists, (events, surrogate(events, 0, period))), strict=True):
        [shift] = [n for n in range(circle) if before[n:circle] + before[:n] == after[:circle]]
        assert before[circle:] == after[circle:]
        shifts.add(shift)
    assert {shift // 100 for shift in shifts} >= {0, 1, 2}
    assert all((shift + 3) % 100 <= 6 for shift in shifts) == bool(period)


def test_years_that_a_site_did_not_observe_stay_empty():
    cells = random_events(2, 1, 1200, missing=0, levels=[1, 2]).to_array()
    cells[0, :200] = cells[0, 500:600] = np.nan
    moved = surrogate(EventMatrix.from_array(cells), period=100).to_array()
    assert (np.isnan(moved) == np.isnan(cells)).all()
    assert not np.array_equal(moved, cells, equal_nan=True)


@pytest.mark.parametrize(
    ("calendar", "freq", "steps"),
    [
        ("standard", "D", 14610),
        ("360_day", "D", 3600),
        ("standard", "MS", 120),
        ("noleap", "6h", 14600),
    ],
)
def test_surrogates_keep_the_day_of_the_year(calendar, freq, steps):
    edges = xr.date_range("1981-01-01", periods=steps + 1, freq=freq, calendar=calendar)
    stamps = np.array([time.timetuple().tm_yday + time.hour / 24 for time in edges[:-1]])
    cells = np.tile(stamps, (5, 1))
    moved = surrogate(replace(EventMatrix.from_array(cells + np.arange(steps) / 1e9), edges=edges))
    change = (moved.to_array() - cells).round(3)
    assert np.isin(change, [0, 1, -1, 364, -364, 365, -365]).all()
    assert (np.diff(moved.to_array() - cells.round(2)) < -1e-8).any()


@pytest.mark.parametrize(
    ("years", "gaps", "method"),
    [(12.4, False, "whole years permuted"), (12, True, "sites with under 8"), (5, False, "shifts")],
)
def test_independent_seasonal_sites_are_seldom_significant(years, gaps, method):
    steps = round(years * 365.25)
    begins = np.random.default_rng(0).integers(steps // 2, size=(60, 1))
    events = daily(weather(0, 60, steps), missing=(np.arange(steps) < begins) & gaps)
    pairs = significance(events, surrogates=199)
    assert 0.02 <= (pairs.p <= 0.05).mean() <= 0.07
    assert pairs.q.min() > 0.05
    assert method in pairs.attrs["surrogates"]


@pytest.mark.parametrize("options", [{}, {"tolerance": 1}, {"lag": 2}, {"measure": "ratio"}])
def test_one_planted_pair_gets_the_surrogates_that_it_needs(options):
    cells = weather(1, 20, 4400)
    cells[7, ::3] = np.roll(cells[3], options.get("lag", 0))[::3]
    events = daily(cells)
    pairs = significance(events, surrogates=99, **options)
    assert pairs.query("q <= 0.05")[["site", "other"]].to_numpy().tolist() == [[3, 7]]
    assert pairs.surrogates[0] >= len(pairs) / 0.05 - 1
    assert len(pairs) == (380 if "lag" in options else 190)
    assert_allclose(pairs.q, false_discovery_control(pairs.p))
    assert_allclose(pairs.similarity, similarity(events, **options).values[pairs.site, pairs.other])


def test_the_limit_on_surrogates_is_kept_and_said():
    cells = weather(2, 20, 4400)
    cells[1] = cells[0]
    with pytest.warns(StesWarning, match="`max_surrogates=`"):
        pairs = significance(daily(cells), surrogates=99, max_surrogates=500)
    assert 99 < pairs.surrogates.max() <= 500
    assert significance(daily(cells), surrogates=99, max_q=None).p[0] == 0.01


def test_ties_and_unknown_pairs_are_no_evidence():
    summers = np.tile(np.arange(100) < 30, (3, 10)) * [[1], [1], [np.nan]]
    pairs = significance(EventMatrix.from_array(summers), period=100, surrogates=19)
    assert pairs.loc[0].tolist() == [0, 1, 1, 1, 1, 19]
    assert pairs.loc[1:, ["similarity", "p", "q"]].isna().all(axis=None)
    assert significance(EventMatrix.from_array(np.zeros((2, 90)))).p.isna().all()


def test_only_the_seed_changes_the_result(monkeypatch):
    events = daily(weather(3, 8, 3000))
    pairs = significance(events, surrogates=49)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "5")
    assert significance(events.select([3, 0, 7, 1, 2, 6, 5, 4]), surrogates=49).equals(pairs)
    assert not significance(events, surrogates=49, seed=1).equals(pairs)


def test_a_record_too_short_for_seasons_says_so():
    with pytest.warns(StesWarning, match="under two years"):
        pairs = significance(daily(weather(4, 3, 400)), surrogates=19)
    assert pairs.attrs["surrogates"] == "circular shifts"
    with pytest.raises(InputError, match="two sites"):
        significance(daily(weather(4, 1, 400)))


def test_a_record_with_too_few_shifts_says_so_and_what_helps():
    showers = np.tile(np.random.default_rng(0).random(192) < 0.2, (2, 1))
    events = dated(EventMatrix.from_array(showers), freq="h")
    with pytest.warns(StesWarning, match="only 8 surrogates"):
        assert significance(events).p[0] > 0.05
    assert significance(events, period="1D").p[0] < 0.01

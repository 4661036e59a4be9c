"""What the surrogates of a site keep, and how their blocks are chosen."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from compare.made_events import as_lists, dated, random_events, weather

from stes import EventMatrix
from stes.chance import BlockPermutation, Layout
from stes.compare.engine.cells import Cells


def model_of(events, period=None):
    cells = [Cells.of(events)]
    return BlockPermutation.of(Layout.of(events.edges, cells, period, 0), cells)


def sources(model, seed=0, **options):
    """Return the step from which each cell of a surrogate is taken."""
    orders = model.draw(np.random.default_rng(seed), len(model.movable))
    pieces = model.pieces(orders, **options)
    return np.array([np.concatenate([np.arange(*piece) for piece in site]) for site in pieces])


def block_length(events):
    layout = model_of(events).layout
    return np.diff(layout.cuts)[layout.strata[0, 0]]


@pytest.mark.parametrize("period", [None, 30, 64, 70])
def test_levels_and_gaps_move_with_their_steps(period):
    events = random_events(0, 3, 641)
    model, cells = model_of(events, period), Cells.of(events, events.levels)
    moved = cells.joined(model.pieces(model.draw(np.random.default_rng(0), 3)), 641)
    moved = replace(
        events, event_bits=moved.events, missing_bits=moved.missing, levels=moved.levels.values
    )
    for before, after, taken in zip(as_lists(events), as_lists(moved), sources(model), strict=True):
        assert sorted(taken) == list(range(641)) != list(taken)
        assert after == [before[step] for step in taken]


@pytest.mark.parametrize(
    ("calendar", "freq", "steps"),
    [
        ("standard", "D", 5000),
        ("360_day", "D", 3600),
        ("standard", "MS", 240),
        ("noleap", "6h", 7300),
        ("julian", "D", 3000),
    ],
)
def test_a_step_keeps_its_date_and_hour_and_moves_by_a_few_years(calendar, freq, steps):
    edges = xr.date_range("1981-06-01", periods=steps + 1, freq=freq, calendar=calendar)
    dates = np.array([(time.year, time.month, time.day, time.hour) for time in edges[:-1]])
    taken = sources(model_of(replace(random_events(1, 4, steps), edges=edges)))
    change = dates[taken] - dates
    assert not change[..., 1:].any()
    assert 0.6 < (change[..., 0] != 0).mean() < 0.85
    assert abs(change[..., 0]).max() <= 4


def test_a_weekly_cycle_keeps_the_weekday_and_the_date_within_a_week():
    cells = np.random.default_rng(0).random((4, 9000)) < 0.1 + 0.1 * (np.arange(9000) % 7 == 3)
    moves = sources(model_of(dated(EventMatrix.from_array(cells)))) - np.arange(9000)
    assert moves.any()
    assert not (moves % 7).any()
    assert abs((moves + 182) % 365.25 - 182).max() <= 7


def test_a_holiday_stays_in_place_under_a_weekly_cycle():
    days = pd.date_range("2000-01-01", periods=3650)
    holiday = (days.month == 7) & (days.day == 4)
    cells = (
        np.random.default_rng(0).random((4, 3650)) < 0.1 + 0.2 * (days.day_of_week == 3) + holiday
    )
    moved = sources(model_of(dated(EventMatrix.from_array(cells)))) != np.arange(3650)
    assert not moved[:, holiday].any()
    assert moved.mean() > 0.6


def test_a_short_record_keeps_the_hour_and_stays_near():
    moves = sources(model_of(dated(random_events(2, 3, 24 * 40), freq="h"))) - np.arange(24 * 40)
    assert moves.any()
    assert not (moves % 24).any()
    assert abs(moves).max() <= 4 * 24


def test_a_cycle_is_found_in_plain_numbers():
    moves = sources(model_of(EventMatrix.from_array(weather(0, 8, 3000, year=250)))) - np.arange(
        3000
    )
    assert moves.any()
    assert abs((moves + 125) % 250 - 125).max() <= 10


def test_two_persistent_sites_among_many_lengthen_the_blocks():
    rng = np.random.default_rng(0)
    cells = rng.random((200, 7300)) < 0.1
    assert block_length(dated(EventMatrix.from_array(cells))) <= 31
    cells[[77, 131]] = (rng.random((2, 73)) < 0.3).repeat(100, axis=1)
    assert block_length(dated(EventMatrix.from_array(cells))) >= 180


def test_years_that_a_site_did_not_observe_stay_empty():
    cells = random_events(2, 1, 1200, missing=0).to_array()
    cells[0, :200] = cells[0, 500:600] = np.nan
    [taken] = sources(model_of(EventMatrix.from_array(cells), 100))
    assert (np.isnan(cells[0, taken]) == np.isnan(cells[0])).all()
    assert (taken != np.arange(1200)).any()


@pytest.mark.parametrize("movable", [[1, 1, 1, 1, 0], [1, 0, 1, 1, 0]])
def test_permutations_are_uniform_and_derangements_move_every_block(movable):
    layout = Layout(np.arange(5), np.array([[0, 1, 2, 3, -1]]), "")
    model = BlockPermutation(layout, np.tile(np.array(movable, bool), (120, 1, 1)))
    orders = np.arange(120)[:, None]
    counts = Counter(map(tuple, model.pieces(orders)[..., 0]))
    assert list(counts.values()) == [120 // model.arrangements] * model.arrangements
    assert model.pieces(orders)[0, :, 0].tolist() == [0, 1, 2, 3]
    moved = model.pieces(orders, deranged=True)[..., 0] != np.arange(4)
    assert (moved == movable[:4]).all()


@pytest.mark.parametrize("steps", [1, 2, 3, 9, 22, 64, 366, 730])
@pytest.mark.parametrize("freq", ["5h", "D", "7D", "2MS"])
def test_any_record_can_be_permuted(steps, freq):
    edges = pd.date_range("2000-01-01", periods=steps + 1, freq=freq, tz="Europe/Rome")
    for events in (made := random_events(steps, 2, steps)), replace(made, edges=edges):
        assert (np.sort(sources(model_of(events))) == np.arange(steps)).all()

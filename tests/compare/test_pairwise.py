from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from compare.made_events import as_lists, dated, random_events
from naive.sites import similarity as naive
from numpy.testing import assert_allclose, assert_array_equal

import stes
from stes import EventMatrix, InputError, LimitError, pair_counts, similarity
from stes.compare.engine import measures, tiles
from stes.compare.engine.measures import MEASURES

LENGTHS = [1, 63, 64, 65, 127, 128, 129, 200]


def table(examples, number):
    return pd.read_csv(next(examples.glob(f"xu_beard_table{number}_*.csv")), index_col="time")


def test_the_papers_precipitation_example(examples):
    found = similarity(stes.detect(table(examples, 1), ">= 1"))
    assert found.loc["s2", "s3"] == 10 / 11
    assert found.loc["s1", "s4"] == 2 / 16 == found.min(axis=None)
    assert (found.index.name, found.columns.name) == ("site", "other")


@pytest.mark.parametrize(
    ("number", "pair", "expected"),
    [
        (2, ("s2", "s3"), {"binary": 7 / 8, "ratio": 0.7992, "ratio-reciprocal": 0.8069}),
        (2, ("s1", "s4"), {"ratio": 0.2695, "ratio-reciprocal": 0.2911}),
        (3, ("s1", "s2"), {"ratio": 0.9051, "ratio-reciprocal": 0.9136}),
        (3, ("s3", "s4"), {"ratio": 0.8841, "ratio-reciprocal": 0.9007}),
        (3, ("s4", "s5"), {"ratio": 0.4959, "ratio-reciprocal": 0.5114}),
    ],
)
def test_the_papers_interval_examples(examples, number, pair, expected):
    events = stes.detect(table(examples, number), ">= 10", min_duration=2)
    found = {name: similarity(events, measure=name).loc[pair] for name in expected}
    assert found == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(("unit", "rule"), [("in", ">= 1"), ("mm", ">= 25.4")])
def test_the_northeast_gauges(data, unit, rule):
    series = stes.read_series(data / f"stations/northeast_prcp_{unit}.csv")
    found = similarity(stes.detect(series, rule))
    assert found.loc["USC00190736", "USC00198757"] == 13 / 22
    assert found.to_numpy()[np.triu_indices(53, 1)].mean() == pytest.approx(0.114829, abs=5e-7)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("steps", LENGTHS)
@pytest.mark.parametrize("missing", [0, 0.2])
def test_each_measure_equals_its_twin(measure, steps, missing, monkeypatch):
    monkeypatch.setattr(measures, "_INDEXED_EVENTS", 100)
    options = {"levels": (1, 2, 3, 4)} if measure == "ordinal" else {}
    events = random_events(steps, 6, steps, missing=missing, **options)
    events = replace(events, classes=tuple("abcde"), scale="ordinal") if options else events
    cells = as_lists(events)
    for lag, min_union in [(0, 1), (0, 20), (1, 1), (-2, 1), (64, 1), (-70, 3), (500, 1)]:
        asked = {"measure": measure, "lag": lag, "min_union": min_union}
        expected = naive.similarity(cells, cells, classes=5, **asked)
        assert_allclose(similarity(events, **asked), expected, atol=1e-12)


@pytest.mark.parametrize("steps", LENGTHS)
@pytest.mark.parametrize(("tolerance", "lag"), [(1, 0), (2, 0), (3, -2), (70, 1)])
def test_tolerance_gives_the_largest_pairing(steps, tolerance, lag):
    rows = random_events(steps, 3, steps, missing=0.1 * (steps % 2))
    columns = random_events(steps + 1, 3 if tolerance > 2 else 70, steps)
    asked = {"tolerance": tolerance, "lag": lag}
    expected = naive.similarity(as_lists(rows), as_lists(columns), **asked)
    assert_allclose(similarity(rows, columns, **asked), expected)


def test_counts_equal_their_twin():
    events = random_events(1, 5, 130)
    cells, counts = as_lists(events), pair_counts(events, lag=3)
    for row, column in np.ndindex(5, 5):
        found = counts.sel(site=row, other=column)
        assert (found.shared, found.union) == naive.sums(cells[row], cells[column], lag=3)
        assert found.observed == len(naive.observed_at_both(cells[row], cells[column], 3))


@pytest.mark.parametrize("options", [{}, {"measure": "ratio"}, {"tolerance": 1}, {"lag": 1}])
def test_tiles_do_not_change_a_value(options, monkeypatch):
    events = random_events(2, 45, 150)
    whole, counts = similarity(events, **options), pair_counts(events)
    monkeypatch.setattr(tiles, "HEIGHT", 7)
    monkeypatch.setattr(tiles, "WIDTH", 16)
    assert_array_equal(similarity(events, **options), whole)
    assert pair_counts(events).equals(counts)


def test_many_sites_with_gaps_equal_matrix_products():
    events = random_events(3, 700, 300)
    met, seen = events.is_event().astype(float), 1.0 - events.is_missing()
    shared = met @ met.T
    assert_array_equal(similarity(events), shared / (met @ seen.T + seen @ met.T - shared))


def test_unknown_is_neither_alike_nor_unlike():
    nan = np.nan
    found = similarity(EventMatrix.from_array([[0, 0], [0, 0], [nan, nan], [1, 0]]))
    assert_array_equal(found.iloc[[0, 2, 3]], [[nan, nan, nan, 0], [nan] * 4, [0, 0, nan, 1]])


@pytest.mark.parametrize("shape", [(0, 5), (3, 0), (0, 0)])
@pytest.mark.parametrize("options", [{}, {"measure": "ratio"}, {"tolerance": 1, "lag": 1}])
def test_empty_matrices(shape, options):
    found = similarity(EventMatrix.from_array(np.zeros(shape)), **options)
    assert found.shape == (shape[0], shape[0])
    assert found.isna().all(axis=None)


def test_bare_integer_levels_are_classes_or_labels():
    events = EventMatrix.from_array([[1, 3, 2, 0], [2, 3, 0, 0]])
    assert similarity(events, measure="ordinal").loc[0, 1] == (0.5 + 1) / 3
    assert similarity(events, measure="nominal").loc[0, 1] == 1 / 3


def test_labels_are_matched_by_name_not_by_number():
    events = EventMatrix.from_array([[1, 2, 2]])
    ours = replace(events, scale="nominal", classes=("fog", "rain"))
    theirs = replace(events, scale="nominal", classes=("hail", "fog"), levels=np.array([2.0, 1, 2]))
    assert similarity(ours, theirs, measure="nominal").loc[0, 0] == 1 / 3


@pytest.mark.parametrize("start", [-70, -3, 0, 5, 90])
def test_another_period_is_matched_by_time(start):
    ours = dated(random_events(4, 3, 100))
    theirs = dated(random_events(5, 4, 130), ours.time[0] + pd.Timedelta(days=start))
    expected = naive.similarity(as_lists(ours), as_lists(theirs), measure="ratio", lag=2 - start)
    assert_allclose(similarity(ours, theirs, measure="ratio", lag="2D"), expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda events: dated(events, freq="h"),
        lambda events: dated(events, "2000-01-01 09:00"),
        lambda events: dated(events, "2010-01-01"),
        lambda events: dated(events, "2000-01-01T00:00Z"),
        lambda events: events,
    ],
)
def test_steps_that_do_not_match_are_refused(change):
    events = random_events(6, 2, 100)
    with pytest.raises(InputError, match="steps in common"):
        similarity(dated(events), change(events))


def test_undated_arrays_of_two_lengths_are_refused():
    with pytest.raises(InputError, match="100 steps"):
        similarity(random_events(6, 2, 100), random_events(6, 2, 99))


def test_pooling_weighs_numerators_and_unions():
    rain, heat = random_events(7, 4, 90), random_events(8, 4, 90, density=0.1)
    pool = {"rain": rain, "heat": heat.select([3, 1, 0, 2])}
    found = similarity(pool, measure="ratio", weights={"heat": 3, "rain": 0.5})
    for row, column in np.ndindex(4, 4):
        pairs = [(cells[row], cells[column]) for cells in map(as_lists, (rain, heat))]
        score, union = np.dot([0.5, 3], [naive.sums(*pair, "ratio") for pair in pairs])
        assert found.loc[row, column] == pytest.approx(score / union)
    assert similarity([rain, heat], weights=[2, 0]).equals(similarity(rain))
    assert similarity(pool, weights=pd.Series({"heat": 0, "rain": 1})).equals(similarity(rain))
    assert similarity([rain, heat], min_union=181).isna().all(axis=None)


EVENTS = EventMatrix.from_array([[0.5, 0, 2], [1, 1, 0]])


@pytest.mark.parametrize(
    ("events", "options", "message"),
    [
        (np.ones((2, 3)), {}, "Expected an EventMatrix"),
        ([], {}, "Expected an EventMatrix"),
        (EVENTS, {"measure": "cosine"}, "must be one of"),
        (EVENTS, {"measure": "ordinal"}, "`bins=`"),
        (replace(EVENTS, scale="nominal"), {"measure": "ratio"}, "labels"),
        (EventMatrix.from_array([[np.inf]]), {"measure": "ratio"}, "not finite"),
        (EVENTS, {"measure": "ratio", "tolerance": 1}, "binary"),
        (EVENTS, {"tolerance": -1}, "at least 0"),
        (EVENTS, {"lag": 0.5}, "whole number"),
        (EVENTS, {"min_union": -1}, "whole number"),
        ([EVENTS, EVENTS.select([0])], {}, "same sites"),
        ([EVENTS, dated(EVENTS)], {}, "same steps"),
        ([EVENTS, EVENTS], {"other": EVENTS}, "same variables"),
        ([EVENTS, EVENTS], {"weights": [1]}, "one number for each"),
        ([EVENTS, EVENTS], {"weights": [0, 0]}, "not all 0"),
    ],
)
def test_mistakes_are_explained(events, options, message):
    with pytest.raises(InputError, match=message):
        similarity(events, **options)


def test_a_square_too_large_is_refused_before_it_is_allocated():
    with pytest.raises(LimitError, match=r"8,000\.0 GB.*`neighbors`"):
        similarity(EventMatrix.from_array(np.zeros((1_000_000, 1), bool)))

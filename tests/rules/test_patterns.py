"""Known answers, awkward tables and limits of the miners."""

import math

import numpy as np
import pandas as pd
import pytest
from rules.made_cases import counts_of, table_of

import stes
from stes.rules.mining import search_kernels

EXAMPLE = table_of([(1, "A", 0, 5), (1, "B", 5, 9), (1, "A", 7, 8), (2, "A", 1, 2), (2, "B", 2, 3)])


def by_text(patterns):
    return {
        " ".join(filter(None, [str(stes.TimeLine(events)), *items])): counts
        for (events, items), counts in counts_of(patterns).items()
    }


def test_two_cases():
    assert by_text(stes.mine_patterns(EXAMPLE, min_support=0)) == {
        "A[0,1]": (2, 3),
        "B[0,1]": (2, 2),
        "A[0,1] B[1,2]": (2, 2),
        "A[0,1] A[2,3]": (1, 1),
        "B[0,3] A[1,2]": (1, 1),
        "A[0,1] B[1,4] A[2,3]": (1, 1),
    }


def test_confidence_counts_the_antecedents_occurrences():
    table = pd.DataFrame({"type": list("abaaaa"), "start": range(0, 12, 2), "end": range(1, 12, 2)})
    rules = stes.mine_rules(table, min_support=1, min_confidence=0.2).set_index("rule")
    assert rules.loc["a[0,1] => b[2,3]", "confidence"] == 0.2
    assert rules["confidence"].max() == 1


def test_support_is_not_lost_to_rounding_and_declared_cases_count():
    table = table_of([(case, "a" if case < 7 else None, None, None) for case in range(25)])
    assert stes.mine_patterns(table, min_support=0.28)["support"].tolist() == [0.28]
    assert stes.mine_patterns(table, min_support=0.29).empty


def test_instants_at_one_time():
    table = table_of([(1, "b", 5, 5), (1, "a", 5, None), (1, "a", 5, 5)])
    assert by_text(stes.mine_patterns(table, min_support=1))["a[0,0] b[0,0]"] == (1, 1)


def test_max_gap_is_inclusive_on_decimals():
    table = table_of([(1, "a", 0, 0.1), (1, "b", 0.8, 1)])
    assert len(stes.mine_patterns(table, min_support=1, max_gap=0.7)) == 3
    assert len(stes.mine_patterns(table, min_support=1, max_gap=0.69)) == 2


@pytest.mark.parametrize(("unit", "zone"), [("s", None), ("ns", "Europe/Paris")])
def test_dated_delays(unit, zone):
    hours = pd.date_range("2024-03-31", periods=12, freq="h", tz=zone, unit=unit)
    table = pd.DataFrame({"type": ["rain", "flood"], "start": hours[[0, 6]], "end": hours[[4, 9]]})
    rules = stes.mine_rules(table, min_support=1, min_confidence=1, max_gap="2h")
    assert rules["delay"].tolist() == [pd.Timedelta("6h"), pd.Timedelta("-6h")]
    assert stes.mine_rules(table, min_support=1, min_confidence=1, max_gap="119min").empty
    with pytest.raises(stes.InputError, match="needs a duration with a unit"):
        stes.mine_patterns(table, min_support=1, max_gap=2)


def test_case_as_the_index_and_times_too_large_for_floats():
    expected = stes.mine_patterns(EXAMPLE, min_support=0, max_gap=2)
    late = EXAMPLE.assign(start=EXAMPLE["start"] + 2**60, end=EXAMPLE["end"] + 2**60)
    for table in (EXAMPLE.set_index("case"), late):
        assert stes.mine_patterns(table, min_support=0, max_gap=2).equals(expected)


def test_occurrences_past_any_integer():
    table = pd.DataFrame({"type": "a", "start": range(200)})
    exact = stes.mine_patterns(table, min_support=1, max_size=9)["occurrences"]
    assert exact.tolist() == [math.comb(200, size) for size in range(1, 10)]
    every = stes.mine_patterns(table, min_support=1)["occurrences"]
    np.testing.assert_allclose(every, [float(math.comb(200, size)) for size in range(1, 201)])
    rules = stes.mine_rules(table, min_support=1, min_confidence=0, max_size=7).set_index("rule")
    six = " ".join(f"a[{point},{point}]" for point in range(6))
    assert rules.loc[f"{six} => a[6,6]", "confidence"] == math.comb(199, 6) / math.comb(200, 6)


def test_rows_that_share_an_id_are_one_event():
    slices = table_of([(1, "a", 0, 1), (1, "a", 1, 4), (1, "b", 2, 3), (2, "a", 7, 8)]).assign(id=1)
    with pytest.warns(stes.StesWarning, match="first start to its last end"):
        found = by_text(stes.mine_patterns(slices, min_support=0))
    assert found == {"a[0,1]": (2, 2), "b[0,1]": (1, 1), "a[0,3] b[1,2]": (1, 1)}
    uncertain = slices[:3].assign(probability=[0.8, 0.2, 1])
    with pytest.warns(stes.StesWarning, match="likeliest"):
        assert "a[0,1] b[2,3]" in by_text(stes.mine_patterns(uncertain, min_support=0))


def test_an_uncertain_time_is_no_item():
    table = pd.DataFrame({"type": ["a", "b"], "earliest": [0, 3], "latest": [10, 4]})
    with pytest.warns(stes.StesWarning, match="midway"):
        assert "b[0,0] a[1,1]" in by_text(stes.mine_patterns(table, min_support=1))


def test_matrices_know_their_empty_cases():
    rain = stes.EventMatrix.from_array([[1, 1, 0], [0, 0, 0], [np.nan] * 3], name="rain")
    flood = stes.EventMatrix.from_array([[0, 1, 1], [0, 0, 0], [np.nan] * 3], name="flood")
    assert stes.mine_patterns(rain, min_support=0)["support"].tolist() == [0.5]
    assert "rain[0,2] flood[1,3]" in by_text(stes.mine_patterns([rain, flood], min_support=0.5))
    assert "y[0,2] x[1,3]" in by_text(stes.mine_patterns({"y": rain, "x": flood}, min_support=0.5))
    with pytest.raises(stes.InputError, match="of its own"):
        stes.mine_patterns([rain, rain], min_support=0.5)


@pytest.mark.parametrize(
    "source", [table_of([(1, None, None, None)]), stes.EventMatrix.from_array([[0, 0]])]
)
def test_cases_with_nothing_give_empty_results(source):
    assert stes.mine_patterns(source, min_support=0.5, closed=True).shape == (0, 6)
    assert stes.mine_rules(source, min_support=0.5, min_confidence=0, max_gap=1).shape == (0, 9)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (EXAMPLE[:0], {}, "no case to mine"),
        (EXAMPLE, {"min_support": 5}, "must be a share"),
        (EXAMPLE, {"max_size": 0}, "at least 1"),
        (EXAMPLE, {"concludes": "C"}, "The data has A, B"),
        (table_of([(1, "a", 0, 1), (None, "a", 0, 1)]), {}, r"no case.*row 1"),
        (table_of([(1, "a", None, 1)]), {}, "an end but no start"),
    ],
)
def test_mistakes(table, options, message):
    with pytest.raises(stes.InputError, match=message):
        stes.mine_rules(table, **{"min_support": 0.5, "min_confidence": 0.5} | options)


def test_explosion_stops():
    items = table_of([(case, f"i{item}", None, None) for case in range(3) for item in range(50)])
    with pytest.raises(stes.LimitError, match=r"1,000,000 patterns.*max_size=.*max_patterns="):
        stes.mine_patterns(items, min_support=0.5)
    pairs = {"min_support": 0.5, "max_size": 2}
    assert len(stes.mine_patterns(items, max_patterns=1275, **pairs)) == 1275
    with pytest.raises(stes.LimitError):
        stes.mine_patterns(items, max_patterns=1274, **pairs)
    with pytest.raises(stes.LimitError, match="max_rules="):
        stes.mine_rules(items, min_confidence=1, max_rules=2449, **pairs)
    chain = pd.DataFrame({"type": "a", "start": range(30)})
    with pytest.raises(stes.LimitError, match="too many splits"):
        stes.mine_rules(chain, min_support=1, min_confidence=1)


def test_a_search_just_within_the_limit_is_whole():
    items = table_of([(0, f"i{item}", None, None) for item in range(14)])
    assert len(stes.mine_patterns(items, min_support=1, max_patterns=2**14 - 1)) == 2**14 - 1


def test_too_many_overlaps_are_refused():
    events = math.isqrt(2 * search_kernels.MAX_STATES) + 2
    nested = pd.DataFrame({"type": "a", "start": range(events), "end": 10**6 - np.arange(events)})
    with pytest.raises(stes.LimitError, match="So many events overlap"):
        stes.mine_patterns(nested, min_support=1, max_size=3)


@pytest.mark.parametrize(
    ("name", "options", "count"),
    [
        ("ASL_BU_1.txt", {"min_support": 0.005, "max_gap": 499}, 6540),
        ("ASL_BU_1.txt", {"min_support": 0.01}, 6661),
        ("smarthome.csv", {"min_support": 0.6, "max_gap": 29}, 333),
    ],
)
def test_counts_that_other_miners_give(data, name, options, count):
    table = stes.read_intervals(data / "intervals" / name)
    assert len(stes.mine_patterns(table, **options)) == count


def test_time_line():
    line = stes.TimeLine([("rain", 10, 30)]).add("flood", 30, 50)
    assert str(line.add("alarm", 20)) == "rain[0,2] alarm[1,1] flood[2,3]"
    assert (line.events, line.times) == ((("rain", 0, 1), ("flood", 1, 2)), (10, 30, 50))
    assert line == line.add("rain", 10, 30) == stes.TimeLine(line.events)
    with pytest.raises(stes.InputError, match="no end before"):
        line.add("rain", 2, 1)
    with pytest.raises(stes.InputError, match="one kind of time"):
        line.add("rain", pd.Timestamp("2024"))


def test_the_limit_is_exact_when_small_patterns_are_counted_first():
    items = pd.DataFrame({"case": 1, "type": [f"i{item}" for item in range(15)]})
    assert len(stes.mine_patterns(items, min_support=1, max_patterns=2**15 - 1)) == 2**15 - 1
    with pytest.raises(stes.LimitError):
        stes.mine_patterns(items, min_support=1, max_patterns=2**15 - 2)

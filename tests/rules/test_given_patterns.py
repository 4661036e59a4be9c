"""Counting and listing given patterns, and what builds on that: features, contrasts and words."""

from collections import Counter

import pandas as pd
import pytest
from naive.events import rules as naive
from rules.made_cases import as_table, random_cases, table_of
from scipy.stats import fisher_exact
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import stes


@pytest.mark.parametrize("seed", range(6))
def test_counts_in_other_cases(seed):
    gap = [None, 2][seed % 2]
    patterns = stes.mine_patterns(as_table(random_cases(seed, items=3)), min_support=0)
    cases = random_cases(seed + 10, cases=5, events=10, types=2)
    expected = naive.occurrences(cases, max_gap=gap)
    counts = stes.count_patterns(as_table(cases), patterns, max_gap=gap)
    assert counts.to_numpy().any()
    for pattern, column in zip(patterns.itertuples(), counts.T.to_numpy(), strict=True):
        found = Counter(case for case, _ in expected.get((pattern.events, pattern.items), []))
        assert column.tolist() == [found[case] for case in range(5)]


@pytest.mark.parametrize("gap", [None, 1])
def test_occurrences(gap):
    cases = random_cases(1, cases=5, events=9, types=2)
    table, expected = as_table(cases), naive.occurrences(cases, max_gap=gap)
    patterns = stes.mine_patterns(table, min_support=0.2, max_gap=gap)
    for _, pattern in patterns.sample(25, random_state=0).iterrows():
        found = stes.find_occurrences(table, pattern, max_gap=gap)
        assert found["occurrence"].nunique() == pattern["occurrences"]
        if pattern["events"]:
            places = expected[pattern["events"], pattern["items"]]
            rows = [[case, *event] for case, events in places for event in events]
            assert found[["case", "type", "start", "end"]].to_numpy().tolist() == rows


def test_occurrences_of_a_rule_keep_the_tables_columns():
    table = table_of([(1, "b", 2, 3), (1, "a", 0, 1), (2, "a", 0, 1)]).assign(note=list("xyz"))
    rule = stes.mine_rules(table, min_support=0.5, min_confidence=0.5, predictive=True).iloc[0]
    assert stes.find_occurrences(table, rule)["note"].to_dict() == {1: "y", 0: "x"}
    assert stes.find_occurrences(table, [("absent", 0, 1)]).empty
    with pytest.raises(stes.LimitError, match="2 occurrences"):
        stes.find_occurrences(table, [("a", 0, 1)], max_occurrences=1)
    with pytest.raises(stes.InputError, match="Expected a pattern"):
        stes.find_occurrences(table, table)


def ordered_cases(count):
    """In the class up, a comes before b. In the class down, b comes first."""
    rows = []
    for case in range(count):
        label, first, second = [("up", "a", "b"), ("down", "b", "a")][case % 2]
        rows += [(case, first, 0, 1), (case, second, 2, 3), (case, f"class={label}", None, None)]
    return table_of(rows)


def test_the_transformer_cross_validates_without_seeing_the_label():
    X, y = stes.split_cases(ordered_cases(12), label="class")
    counter = stes.PatternCounter(min_support=0.3)
    model = make_pipeline(counter, RandomForestClassifier(5, random_state=0))
    assert cross_val_score(model, X, y, cv=2).tolist() == [1, 1]
    counts = counter.fit(X).transform([X[1], X[0][:0]])
    assert counts.columns.tolist() == counter.get_feature_names_out().tolist()
    assert counts.iloc[0].to_dict() == {
        "a[0,1]": 1,
        "b[0,1]": 1,
        "a[0,1] b[2,3]": 0,
        "b[0,1] a[2,3]": 1,
    }
    assert not counts.iloc[1].any()
    with pytest.raises(stes.InputError, match="another order"):
        counter.fit(ordered_cases(12), y[::-1])


def test_labels():
    table = ordered_cases(3).assign(ward=lambda table: table["case"].map({0: "x", 2: "y"}))
    with pytest.warns(stes.StesWarning, match="1 case with no label"):
        assert stes.split_cases(table, label="ward")[1].to_dict() == {0: "x", 2: "y"}
    for label, message in [
        ("type", "one label"),
        ("kind", "There are class,"),
        ({9: 1}, "nothing"),
    ]:
        with pytest.raises(stes.InputError, match=message):
            stes.split_cases(table, label=label)


def test_contrasts():
    cases = random_cases(2, cases=12, events=5)
    labels = dict(enumerate("xxxxxxxyyyzz"))
    found = stes.contrast_patterns(as_table(cases), label=labels, min_support=0.4)
    expected = {}
    for pattern, places in naive.occurrences(cases).items():
        holders = Counter(labels[case] for case in {case for case, _ in places})
        for group, members in Counter(labels.values()).items():
            inside, outside = holders[group], holders.total() - holders[group]
            if inside / members >= 0.4 and inside / members > outside / (12 - members):
                cells = [[inside, members - inside], [outside, 12 - members - outside]]
                p = fisher_exact(cells, alternative="greater").pvalue
                expected[group, *pattern] = pytest.approx((outside / (12 - members), p))
    measures = {(r.group, r.events, r.items): (r.other_support, r.p) for r in found.itertuples()}
    assert measures == expected
    assert found["difference"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ((9, 11), "a is followed by b, which begins about 7 time units later"),
        ((6, 8), "a is followed at once by b, which begins about 4 time units later"),
        ((3, 8), "a overlaps b, which begins about 1 time unit later"),
        ((4, 4), "a contains b, which begins about 2 time units later"),
        ((2, 9), "a begins with the longer b"),
        ((2, 6), "a coincides with b"),
        ((0, 6), "a ends with the longer b, which begins about 2 time units earlier"),
        ((0, 9), "a lies within b, which begins about 2 time units earlier"),
    ],
)
def test_relations_in_words(other, words):
    table = table_of([(1, "a", 2, 6), (1, "b", *other)])
    rules = stes.mine_rules(table, min_support=1, min_confidence=1, concludes="b")
    assert stes.describe_rules(rules).tolist() == [words]


def test_larger_rules_in_words():
    table = pd.DataFrame({"type": ["a", "a", "b", "k=v"], "start": [0, 1, 5, None]})
    rules = stes.mine_rules(table, min_support=1, min_confidence=1)
    words = stes.describe_rules(rules).set_axis(rules["rule"])
    assert words["b[0,0] => k=v"] == "where b occurs, k is v"
    assert words["a[0,0] a[1,1] k=v => b[2,2]"] == (
        "where k is v, when the first a is followed by the second a, then b comes after the second "
        "a (b begins about 5 time units after the first a)"
    )


def test_basic_motions_are_classified(data):
    tables = [
        stes.arff_events(stes.read_arff(data / "arff" / f"BasicMotions_{part}.arff"))
        for part in ("TRAIN", "TEST")
    ]
    train, test = (stes.split_cases(table, label="activity") for table in tables)
    model = make_pipeline(stes.PatternCounter(), RandomForestClassifier(random_state=0))
    assert model.fit(*train).score(*test) >= 0.8

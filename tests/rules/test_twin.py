"""Patterns and rules, held to a twin that tries every subset."""

import numpy as np
import pytest
from naive.events import rules as naive
from rules.made_cases import as_table, counts_of, random_cases, sides_of

from stes.rules.mining import search
from stes.rules.mining.associations import mine_rules
from stes.rules.mining.patterns import mine_patterns


def bounds(seed):
    return {"max_size": [None, 3, 4][seed % 3], "max_gap": [None, 0, 2, 4][seed % 4]}


def assert_rules(found, expected):
    assert sorted(sides_of(found)) == sorted(expected)
    measures = np.array([expected[sides] for sides in sides_of(found)], float).reshape(-1, 4)
    np.testing.assert_allclose(found[["support", "confidence", "lift", "delay"]], measures)


@pytest.mark.parametrize("seed", range(48))
def test_patterns(seed):
    cases, least = random_cases(seed, events=8, types=1 + seed % 5 // 2), 1 + seed % 5 % 2
    options = {"min_support": least / 4, **bounds(seed)}
    expected = naive.patterns(cases, least, **bounds(seed))
    assert counts_of(mine_patterns(as_table(cases), **options)) == expected
    closed = mine_patterns(as_table(cases), closed=True, **options)
    assert set(counts_of(closed)) == naive.closed(expected)


@pytest.mark.parametrize("seed", range(36))
def test_rules(seed):
    cases, least = random_cases(seed, events=6, types=1 + seed % 5 // 2), 1 + seed % 5 % 2
    confidence = [0, 0.5, 0.2, 1, 0][seed % 5]
    found = mine_rules(
        as_table(cases), min_support=least / 4, min_confidence=confidence, **bounds(seed)
    )
    every = naive.rules(cases, least, **bounds(seed))
    assert_rules(found, {rule: of for rule, of in every.items() if of[1] >= confidence})


@pytest.mark.parametrize("seed", range(8))
def test_rules_of_crowded_cases(seed):
    """With many occurrences in a case they are counted, and no longer listed."""
    cases = random_cases(seed, cases=1, events=28, types=1, span=[18, 30][seed % 2], items=0)
    options = {"max_size": 4, "max_gap": [None, 12][seed // 2 % 2]}
    found = mine_rules(as_table(cases), min_support=1, min_confidence=0, **options)
    assert_rules(found, naive.rules(cases, 1, **options))


@pytest.mark.parametrize("seed", range(6))
def test_kinds_of_rule(seed):
    table = as_table(random_cases(seed, cases=6))
    options = {"min_support": 0.1, "min_confidence": 0.3, "max_size": 4}
    every = sides_of(mine_rules(table, **options))
    found = sides_of(mine_rules(table, predictive=True, **options))
    assert found == [rule for rule in every if naive.predicts(rule[0], rule[2])]
    found = sides_of(mine_rules(table, concludes=["k", "b"], **options))
    assert found == [r for r in every if {*r[3], *(event[0] for event in r[2])} <= {"k=1", "b"}]
    closed = counts_of(mine_patterns(table, min_support=0.1, max_size=4, closed=True))
    found = sides_of(mine_rules(table, closed=True, **options))
    assert found == [
        r for r in every if (naive.in_order(r[0] + r[2]), tuple(sorted(r[1] + r[3]))) in closed
    ]


@pytest.mark.parametrize("threads", ["1", "3"])
def test_tasks_and_row_order_change_nothing(monkeypatch, threads):
    cases = random_cases(3, cases=12, events=11)
    expected = mine_patterns(as_table(cases), min_support=0.05)
    monkeypatch.setattr(search, "_BUDGET", 1)
    monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
    assert mine_patterns(as_table(cases, seed=1), min_support=0.05).equals(expected)
    assert len(expected) > 3000

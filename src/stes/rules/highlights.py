"""Choose the few most informative of many rules, to show in a report."""

from collections import Counter

import numpy as np
import pandas as pd

from stes.runtime import Floats, Ints

_CANDIDATES = 5_000


def leading_rules(rules: pd.DataFrame, count: int) -> pd.DataFrame:
    """Pick up to `count` of the most interesting rules, without redundant ones.

    A rule is redundant if a better one has the same pattern, or only some of its types and items.
    """
    order = np.argsort(-_interest(rules), kind="stable")[:_CANDIDATES]
    chosen: dict[int, Counter[str]] = {}
    patterns = set()
    for row, rule in zip(order, rules.iloc[order].itertuples(), strict=True):
        events = rule.antecedent + rule.consequent
        items = rule.antecedent_items + rule.consequent_items
        pattern, names = frozenset(events + items), Counter([*(e[0] for e in events), *items])
        if pattern not in patterns and not any(names > better for better in chosen.values()):
            chosen[row] = names
            patterns.add(pattern)
        if len(chosen) == count:
            break
    return rules.iloc[list(chosen)]


def _interest(rules: pd.DataFrame) -> Floats:
    """Score each rule as confidence * support * (1 - 1 / lift), divided by its number of parts.

    A small bonus ranks rules of no lift: sides that touch in time beat sides that merely come in
    some order. A rule whose consequent begins first scores half.
    """
    given, first, last = _extents(rules["antecedent"])
    follows, next_first, next_last = _extents(rules["consequent"])
    items = rules["antecedent_items"].map(len) + rules["consequent_items"].map(len)
    timed = (given > 0) & (follows > 0)
    touching = timed & (next_first <= last) & (first <= next_last)
    surprise = np.maximum(1 - 1 / rules["lift"], 0) + np.where(touching, 0.1, 0.001)
    direction = np.where(timed & (next_first < first), 0.5, 1)
    score = rules["confidence"] * rules["support"] * surprise * direction
    return np.asarray(score / (given + follows + items))


def _extents(sides: pd.Series) -> Ints:
    """Return the number of events, the first begin and the last end of one side of each rule."""
    codes, distinct = pd.factorize(sides)
    extents = [
        (len(events), events[0][1], max(end for *_, end in events)) if events else (0, 0, 0)
        for events in distinct
    ]
    return np.asarray(np.reshape(extents, (-1, 3))[codes].T)

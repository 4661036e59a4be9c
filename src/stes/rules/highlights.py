"""Which few of many rules to show a reader."""

from collections import Counter

import numpy as np
import pandas as pd

from stes.runtime import Floats, Ints

_CANDIDATES = 5_000


def leading_rules(rules: pd.DataFrame, count: int) -> pd.DataFrame:
    """The rules that say most, leaving out those that only turn round or add to a better one."""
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
    """Confidence times the share of the cases in which the sides meet beyond chance, for each part.

    Where both sides are in every case that share is 0. Sides that touch in time then say more than
    sides that merely come in some order. A rule that looks back in time counts for less.
    """
    given, first, last = _extents(rules["antecedent"])
    follows, next_first, next_last = _extents(rules["consequent"])
    items = rules["antecedent_items"].map(len) + rules["consequent_items"].map(len)
    timed = (given > 0) & (follows > 0)
    touching = timed & (next_first <= last) & (first <= next_last)
    surprise = np.maximum(1 - 1 / rules["lift"], 0) + np.where(touching, 0.1, 0.001)
    direction = np.where(timed & (next_first < first), 0.5, 1)
    worth = rules["confidence"] * rules["support"] * surprise * direction
    return np.asarray(worth / (given + follows + items))


def _extents(sides: pd.Series) -> Ints:
    """The number of each side's events, their first begin and their last end."""
    codes, distinct = pd.factorize(sides)
    extents = [
        (len(events), events[0][1], max(end for *_, end in events)) if events else (0, 0, 0)
        for events in distinct
    ]
    return np.asarray(np.reshape(extents, (-1, 3))[codes].T)

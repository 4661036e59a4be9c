"""Choose the few most informative of many tested rules, to show in a report."""

from collections import Counter

import numpy as np
import pandas as pd

from stes.runtime import Floats, Ints

_CANDIDATES = 5_000
_NEVER = 1e-3
"""A confidence is taken to be at least this far from 0 and 1, so that its logarithm is finite."""


def leading_rules(rules: pd.DataFrame, count: int) -> pd.DataFrame:
    """Pick up to `count` of the rules of `rule_chance` that tell most, one for each pattern.

    A rule is passed over if a better one has only some of its types and items.
    """
    order = np.argsort(-information(rules), kind="stable")[:_CANDIDATES]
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


def information(rules: pd.DataFrame) -> Floats:
    """Score each rule by its support times the divergence of its confidence from chance.

    This is the J-measure of Smyth and Goodman, for each part of the rule. A rule that looks back
    in time, or from items to events, scores a third.
    """
    confidence = rules.get("held_out_confidence", rules["confidence"])
    found, chance = (np.clip(each, _NEVER, 1 - _NEVER) for each in (confidence, rules["expected"]))
    gain = found * np.log(found / chance) + (1 - found) * np.log((1 - found) / (1 - chance))
    (given, first), (follows, next_first) = map(_extents, (rules.antecedent, rules.consequent))
    items = rules["antecedent_items"].map(len) + rules["consequent_items"].map(len)
    direction = np.where((follows > 0) & ((given == 0) | (next_first < first)), 1 / 3, 1)
    return np.asarray(rules["support"] * gain * direction / (given + follows + items), float)


def _extents(sides: pd.Series) -> Ints:
    """Return the number of events and the first begin of one side of each rule."""
    codes, distinct = pd.factorize(sides)
    extents = [(len(events), events[0][1] if events else 0) for events in distinct]
    return np.asarray(np.reshape(extents, (-1, 2))[codes].T)

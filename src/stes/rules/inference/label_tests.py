"""Test how the items of rules go with their other parts, by permuting the items among the cases."""

import numpy as np

from stes.chance import LabelTest
from stes.rules.cases.arrays import Cases
from stes.rules.coded import TYPE, Patterns, Rules
from stes.rules.matching.lookup import case_presence
from stes.runtime import Array, Bools, Client, Floats, Ints


def label_parts(rules: Rules) -> Bools:
    """Mark the items to permute: an antecedent's if only the consequent has events, else its."""
    given, follows = (rules.patterns.count(rules.patterns.timed & side) for side in rules.sides)
    of_antecedent = ((given == 0) & (follows > 0))[rules.patterns.owners]
    return np.asarray(~rules.patterns.timed & (rules.given == of_antecedent))


def label_tests(
    rules: Rules,
    searched: Patterns,
    labels: Ints,
    cases: Cases,
    records: Ints | None,
    surrogates: int,
    seed: int,
    client: Client,
) -> tuple[Floats, Floats]:
    """Return p and q for rules with items to permute, which are the largest over those items.

    Each item is tested against the rule's other parts. The correction allows for every pair of one
    of the `searched` patterns with one of the items whose codes are in `labels`.
    """
    patterns, permuted = rules.patterns, label_parts(rules)
    features, feature_of = patterns.subpatterns(~permuted).joined(searched).distinct()
    owners = patterns.owners[permuted]
    codes, label_of = np.unique(np.r_[patterns.parts[permuted, TYPE], labels], return_inverse=True)
    items = cases.events[cases.events["type"] < cases.items]
    marks = np.zeros((len(codes), len(cases)), bool)
    unpaired = np.zeros((len(codes), len(features)), bool)
    for label, code in enumerate(codes):
        marks[label, items["case"][items["type"] == code]] = True
        alike = _alternatives(code, items["type"][marks[label, items["case"]]], patterns.names)
        unpaired[label] = features.count(alike[features.parts[:, TYPE]] & ~features.timed) > 0
    test = LabelTest(case_presence(features, cases, client), marks, records, unpaired)
    p, q = test.p_and_q(label_of[: len(owners)], feature_of[owners], surrogates, seed, client)
    firsts = np.searchsorted(owners, np.arange(len(rules)))
    return np.maximum.reduceat(p, firsts), np.maximum.reduceat(q, firsts)


def _alternatives(code: int, beside: Ints, names: Array) -> Bools:
    """Mark an item, and the other values of its attribute that never stand `beside` it."""
    attribute = names[code].partition("=")[0] + "="
    alike = np.array([name.startswith(attribute) for name in names])
    alike[beside], alike[code] = False, True
    return alike

"""Testing rules against chance, and fitting and applying an outcome model."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import Row, real
from benchmarks.inputs import SEED

CASES, EVENTS, TYPES = 100_000, 50, 20


def histories(cases):
    """Intervals at random over 200 time units. The outcome is likelier after one overlap."""
    random, size = np.random.default_rng(SEED), cases * EVENTS
    start = random.uniform(0, 200, size)
    types = pd.array([f"t{number}" for number in range(TYPES)], "str")
    columns = {
        "case": np.arange(cases).repeat(EVENTS),
        "type": types[random.integers(TYPES, size=size)],
    }
    table = pd.DataFrame(columns).assign(start=start, end=start + random.exponential(10, size))
    early = table[table["type"].isin(["t0", "t1"]) & (table["end"] < 100)]
    counts = stes.count_patterns(early, [[("t0", 0, 2), ("t1", 1, 3)]]).iloc[:, 0]
    risk = np.where(counts.reindex(range(cases), fill_value=0) > 0, 0.6, 0.1)
    ill = np.flatnonzero(random.random(cases) < risk)
    return pd.concat([table, pd.DataFrame({"case": ill, "type": "outcome", "start": 300.0})])


def counts_of(table):
    known = table[table["start"] <= table.groupby("case")["start"].transform("min") + 100]
    return known.groupby(["case", "type"]).size().unstack(fill_value=0)


def regression(table):
    counts = counts_of(table)
    ill = counts.index.isin(table["case"][table["type"] == "outcome"])
    return cross_val_score(LogisticRegression(), counts, ill, scoring="roc_auc").mean()


def bench_outcome_model():
    stes.fit_outcome(histories(300), "outcome", at=100, max_size=2)
    table, models = histories(CASES), []
    cost = measure(lambda: models.append(stes.fit_outcome(table, "outcome", at=100)))
    assert models[0].rules["rule"][0] == "t0 overlaps t1"
    workload = f"{CASES:,} cases of {EVENTS} intervals"
    baseline = "floor: scikit-learn's regression on counts", timed(partial(regression, table))
    yield Row("fit_outcome", workload, cost, *baseline, most_seconds=60, most_gb=4)
    cost = measure(partial(models[0].predict, table))
    baseline = "floor: pandas counts the events", timed(partial(counts_of, table))
    yield Row("OutcomeModel.predict", workload, cost, *baseline, most_seconds=5)


def bench_rule_chance():
    classes = real("intervals/HEPATITIS_CLASSES.txt")
    table = stes.read_intervals(real("intervals/HEPATITIS.txt"), classes=classes)
    mine = partial(stes.mine_rules, table, min_support=0.1, min_confidence=0.7, max_size=2)
    rules = mine()
    stes.rule_chance(table, rules)
    cost = measure(partial(stes.rule_chance, table, rules))
    workload = f"HEPATITIS.txt: {len(rules):,} rules"
    yield Row("rule_chance", workload, cost, "floor: mine_rules", timed(mine), most_seconds=3)

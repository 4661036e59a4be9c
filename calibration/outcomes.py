"""Outcome models: outcomes that nothing tells, and one that only an arrangement tells."""

import numpy as np
import pandas as pd

import stes
from calibration.harness import null, planted
from calibration.rules import intervals

METHOD = "predict"


def with_outcome(table: pd.DataFrame, has_it: np.ndarray, time: float = 150) -> pd.DataFrame:
    """Let every case begin at 0, and add the outcome to some."""
    arrivals = pd.DataFrame({"case": range(len(has_it)), "type": "arrival", "start": 0.0})
    return pd.concat([arrivals, table, arrivals[has_it].assign(type="outcome", start=time)])


def random_outcomes(seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    return with_outcome(intervals(random, 200, 6), random.random(200) < 0.3)


def late_signs(seed: int, cases: int = 200) -> pd.DataFrame:
    """The outcome shows only after the time 100: in new events, and in when earlier ones end."""
    random = np.random.default_rng(seed)
    has_it = random.random(cases) < 0.3
    fevers = pd.DataFrame({"case": range(cases), "type": "fever", "start": 90.0})
    signs = [fevers[has_it].assign(type="sign", start=time) for time in (100.5, 160)]
    fevers["end"] = np.where(has_it, 170, 101)
    return with_outcome(pd.concat([intervals(random, cases, 6), fevers, *signs]), has_it)


def has_rule(table: pd.DataFrame, seed: int) -> bool:
    return not stes.fit_outcome(table, "outcome", at=100, max_size=2, seed=seed).rules.empty


def warns_of_clusters(seed: int) -> bool:
    """Tell whether rain is said to warn of floods, where both come in clusters of their own."""
    random = np.random.default_rng(seed)
    starts = random.uniform(0, 3_000, (2, 40, 1)) + random.exponential(6, (2, 40, 4))
    table = pd.DataFrame({"type": np.repeat(["rain", "flood"], 160), "start": starts.ravel()})
    model = stes.fit_outcome(table, "flood", at=10, horizon=3, every=1, max_size=1, seed=seed)
    return bool(model.rules["rule"].str.contains("rain").any())


def finds_arrangement(seed: int) -> bool:
    table = stes.datasets.patient_events(patients=300, seed=seed)
    model = stes.fit_outcome(table, "intensive care", at="6h", max_size=2, seed=seed)
    return "fever overlaps low pressure" in set(model.rules["rule"])


SCENARIOS = [
    null(METHOD, "random outcomes", lambda seed: has_rule(random_outcomes(seed), seed)),
    null(METHOD, "signs only after the prediction", lambda seed: has_rule(late_signs(seed), seed)),
    null(METHOD, "overlapping windows of two types with clusters of their own", warns_of_clusters),
    planted(METHOD, "only an arrangement tells the outcome, in 300 cases", finds_arrangement),
]

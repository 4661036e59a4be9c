"""Which types excite which, in the self-exciting model of `fit_forecast`."""

from functools import cache, partial

import pandas as pd

from calibration.event_data import NULLS, PLANTED, Simulation
from calibration.harness import null, planted
from stes.datasets.triggered import CHAIN, triggered_events
from stes.forecast.excitation.table import excitation_table
from stes.forecast.hawkes.catalog import Catalog
from stes.model.time import DAY


def excitation(data: Simulation, seed: int) -> pd.DataFrame:
    """What `ForecastModel.excitation` gives for a day's horizon. It needs none of the weights."""
    events = Catalog.of(data.table(seed), data.distance, magnitude=False)
    cell = events.space.distance("cell", data.distance)
    return excitation_table(events, cell, DAY, 999, seed, None).set_index(["leader", "follower"])


def has_false_finding(data: Simulation, seed: int) -> bool:
    return not all(data.is_real(*pair) for pair in excitation(data, seed).query("q <= 0.05").index)


def finds_a_then_b(seed: int) -> bool:
    return excitation(PLANTED, seed)["q"]["A", "B"] <= 0.05


@cache
def _of_chain(seed: int, resolution: str = "s") -> pd.DataFrame:
    events = triggered_events(seed=seed)
    events["start"] = events["start"].dt.floor(resolution)
    return excitation(Simulation("", lambda _: events), seed)


def recovers_the_chain(seed: int) -> bool:
    found = _of_chain(seed).loc[list(CHAIN)]
    errors = found["excitation"] / list(CHAIN.values()) - 1
    return bool((found["q"] <= 0.05).all() and (errors.abs() <= 0.2).all())


def adds_to_the_chain(seed: int, resolution: str = "s") -> bool:
    return bool((_of_chain(seed, resolution).drop(list(CHAIN))["q"] <= 0.05).any())


def finds_the_chain_in_dates(seed: int) -> bool:
    return bool((_of_chain(seed, "D").loc[list(CHAIN), "q"] <= 0.05).all())


SCENARIOS = [
    *(null("forecast", d.name, partial(has_false_finding, d), quick_runs=2) for d in NULLS),
    null("forecast", "a chain A → B → C: a direct A → C is false", adds_to_the_chain, quick_runs=1),
    null(
        "forecast",
        "that chain in dates only",
        partial(adds_to_the_chain, resolution="D"),
        quick_runs=1,
    ),
    planted(
        "forecast", "that chain in dates only: each link", finds_the_chain_in_dates, quick_runs=1
    ),
    planted("forecast", "that chain: each excitation within 20%", recovers_the_chain, quick_runs=1),
    planted("forecast", PLANTED.name, finds_a_then_b, quick_runs=2),
]

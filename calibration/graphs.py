"""Event graphs: the best-supported patterns, tested as `stes graphs` tests them.

Forty patterns are mined, to save time. The test of each link is the same for any number.
"""

import json
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import stes
from calibration import event_data
from calibration.event_data import NULLS, PLANTED, Simulation, caused
from calibration.harness import null, planted

MERGING = {"merge_distance": 100, "merge_within": "1D"}


def findings(data: Simulation, seed: int, worlds=None, **merging) -> pd.DataFrame:
    table, near = data.table(seed), {"distance": data.distance, "within": data.within} | merging
    patterns = stes.mine_graphs(table, **near, top=40, worlds=worlds, seed=seed)
    return stes.graph_chance(table, patterns, **near, seed=seed).query("q <= 0.05")


def links(found: pd.DataFrame) -> set[tuple[str, str]]:
    return {(row.nodes[a], row.nodes[b]) for row in found.itertuples() for a, b in row.edges}


def has_false_link(data: Simulation, seed: int, **options) -> bool:
    return not all(data.is_real(*link) for link in links(findings(data, seed, **options)))


def finds_a_then_b(data: Simulation, seed: int, **options) -> bool:
    return ("A", "B") in links(findings(data, seed, **options))


def blurred(data: Simulation) -> Simulation:
    """The same events, each known only to within a position error and a window of time."""

    def table(seed: int) -> pd.DataFrame:
        events = data.table(seed)
        hours = np.random.default_rng(seed).uniform(0, 12, len(events))
        latest = events["start"] + pd.to_timedelta(hours.round(2), unit="h")
        return events.assign(earliest=events["start"], latest=latest, position_error=50.0)

    return Simulation(f"uncertain events: {data.name}", table, 500, data.within, data.is_real)


def two_links(seed: int) -> pd.DataFrame:
    """A → B and C → D are real, and the two have nothing to do with each other."""
    first, second = caused(seed, 0.5), caused(seed + 10**6, 0.5, "CD")
    return pd.concat([first[first["type"] < "C"], second[second["type"] >= "C"]], ignore_index=True)


def doublets(seed: int) -> pd.DataFrame:
    """Half the events have one repeat, which has none of its own."""
    random = np.random.default_rng(seed)
    first = event_data.background(random, size=200)
    parents = first.iloc[::2]
    repeats = event_data.offspring(random, parents, random.uniform(0, 2, len(parents)))
    return event_data.dated(first, repeats)


def has_finding(table: Callable[[int], pd.DataFrame], holds: Callable, seed: int) -> bool:
    return any(map(holds, findings(Simulation("", table), seed).itertuples()))


def at_chosen_scale(data: Simulation, seed: int) -> set[tuple[str, str]]:
    """The links of the findings of `stes graphs`, with no distance or delay given."""
    found = stes.analyze.graphs(data.table(seed), top=40, seed=seed).tables["graphs"]
    found = found.query("q <= 0.05")
    return links(found.assign(nodes=found.nodes.map(json.loads), edges=found.edges.map(json.loads)))


def _is_long_run(row) -> bool:
    return len(row.nodes) > 2 and len(set(row.nodes)) == 1


def _is_new_cascade(row) -> bool:
    return len(row.edges) > 1 and not row.redundant


_BY_NAME = {data.name: data for data in NULLS}
_TWO_LINKS = Simulation(
    "unrelated A → B and C → D", two_links, is_real=lambda *link: "".join(link) in ("AB", "CD")
)
_UNCERTAIN = [blurred(NULLS[2]), blurred(_BY_NAME["near repeats"])]

SCENARIOS = [
    *(
        null("graphs", data.name, partial(has_false_link, data), quick_runs=2)
        for data in [*NULLS, _TWO_LINKS]
    ),
    *(
        null("graphs", data.name, partial(has_false_link, data, worlds=10), quick_runs=2)
        for data in _UNCERTAIN
    ),
    null(
        "graphs",
        "microclusters of aftershocks",
        partial(has_false_link, _BY_NAME["heavy-tailed aftershocks"], **MERGING),
        quick_runs=2,
    ),
    null(
        "graphs",
        "single repeats: a longer run is false",
        partial(has_finding, doublets, _is_long_run),
        quick_runs=2,
    ),
    null(
        "graphs",
        "a real A → B: a larger cascade that adds to it is false",
        partial(has_finding, partial(caused, share=0.5), _is_new_cascade),
        quick_runs=2,
    ),
    null(
        "graphs, no scale given",
        NULLS[2].name,
        lambda seed: bool(at_chosen_scale(NULLS[2], seed)),
        quick_runs=1,
    ),
    planted("graphs", PLANTED.name, partial(finds_a_then_b, PLANTED)),
    planted("graphs", blurred(PLANTED).name, partial(finds_a_then_b, blurred(PLANTED), worlds=10)),
    planted(
        "graphs",
        "30% of the events are in a cascade A → B → C",
        partial(
            has_finding,
            partial(caused, share=0.3, chain="ABC"),
            lambda row: sorted(row.nodes) == list("ABC") and _is_new_cascade(row),
        ),
    ),
]

"""Small tables and graphs for the tests of sequences."""

from dataclasses import replace

import numpy as np
import pandas as pd

import stes


def random_points(seed, events=40, kinds="ABC"):
    """Whole numbers, so that there are ties in time and distances at the bound."""
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"e{number}" for number in range(events)],
            "type": random.choice(list(kinds), events),
            "start": random.integers(0, 14, events),
            "x": random.integers(0, 6, events),
            "y": random.integers(0, 3, events),
        }
    )


def random_graph(seed, **options):
    """A graph whose links have strengths, some of them equal."""
    graph = stes.follow_points(random_points(seed, **options), distance=2, within=3)
    strengths = np.random.default_rng(seed).integers(1, 11, len(graph.links)) / 10
    return replace(graph, arrays=graph.arrays._replace(strengths=strengths), kind="regions")


def types_of(graph):
    return dict(graph.instances.to_frame()[["id", "type"]].to_numpy())


def pairs_of(links):
    return list(zip(links["leader"], links["follower"], strict=True))


def scored(found):
    return list(zip(found["sequence"], found["participation"], strict=True))


def district(seed, planted=0, events=150):
    """Types A to C share a district and a season, but no timing; D and E are anywhere.

    The first `planted` of type A are followed by a B, and that by a C.
    """
    random = np.random.default_rng(seed)
    tables = []
    for kind in "ABCDE":
        reach = 0.3 if kind in "ABC" else 1
        x, y, start = random.random((3, events)) * reach
        if kind in "BC":
            leaders = tables[-1].head(planted)
            x[:planted], y[:planted] = leaders["x"], leaders["y"]
            start[:planted] = leaders["start"] + random.uniform(0, 0.01, planted)
        tables.append(pd.DataFrame({"type": kind, "start": start, "x": x, "y": y}))
    return stes.follow_points(pd.concat(tables, ignore_index=True), distance=0.05, within=0.01)

"""The near-repeat table with its default bands: false findings, and the reach of a known effect."""

from collections.abc import Callable
from itertools import starmap

import numpy as np

import stes
from calibration import event_data as data
from calibration.event_data import NULLS, Simulation
from calibration.harness import null, planted


def _errs(simulation: Simulation) -> Callable[[int], bool]:
    def run(seed: int) -> bool:
        found = stes.scales(simulation.table(seed), seed=seed).query("q <= 0.05")
        return not all(starmap(simulation.is_real, found[["leader", "follower"]].to_numpy()))

    return run


def _finds_the_reach(seed: int) -> bool:
    """Half of the As have a B, anywhere up to 200 m away and up to a day later."""
    random = np.random.default_rng(seed)
    table = data.background(random)
    followers = data.offspring(random, table.head(150), random.random(150), spread=0, type="B")
    step = 200 * np.sqrt(random.random(150)) * np.exp(2j * np.pi * random.random(150))
    followers[["x", "y"]] += np.column_stack([step.real, step.imag])
    found = stes.scales(data.dated(table, followers), seed=seed)
    reach = stes.scale_reach(found).query("leader == 'A' and follower == 'B'")
    is_near = reach["distance"].between(100, 500) & reach["delay"].between("6h", "3D")
    return bool(is_near.any())


SCENARIOS = [
    *(null("scales", each.name, _errs(each), quick_runs=1) for each in NULLS),
    planted(
        "scales", "a reach of 200 m and a day, to within a band", _finds_the_reach, quick_runs=2
    ),
]

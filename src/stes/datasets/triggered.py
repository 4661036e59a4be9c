"""This module simulates self-exciting events, with known excitation between their types."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stes.model import checks
from stes.runtime import InputError

CHAIN = {("A", "A"): 0.3, ("A", "B"): 0.5, ("B", "C"): 0.6}
"""By default an A triggers further As and Bs, and a B triggers Cs."""

_SIDE, _SPOTS, _SPOT_SIZE, _SHARE_IN_SPOTS = 20_000, 12, 800, 0.6


def triggered_events(
    *,
    excitation: Mapping[tuple[str, str], float] | None = None,
    background: int = 1_500,
    days: float = 365,
    spread: float = 150,
    delay: float = 1,
    seed: int = 0,
) -> pd.DataFrame:
    """Simulate a self-exciting (Hawkes) process in a town 20 km across, with shared hot spots.

    Parameters
    ----------
    excitation
        For each (leader, follower) pair of types, the mean number of followers that one leader
        triggers. By default A triggers 0.3 As and 0.5 Bs, and B triggers 0.6 Cs.
    background
        The number of events of each type that nothing triggers.
    days
        The length of the record.
    spread
        The standard deviation of a follower's offset from its leader along each axis, in metres.
    delay
        The mean of the exponential delay from a leader to its follower, in days.
    seed
        The seed of the random number generator.

    Returns
    -------
    DataFrame
        An event table in order of time, with `x` and `y` in metres.

    Examples
    --------
    >>> list(triggered_events(background=10))
    ['type', 'start', 'x', 'y']
    """
    random = np.random.default_rng(checks.seed_of(seed))
    pairs = pd.Series(CHAIN if excitation is None else excitation, dtype=float)
    names = np.unique(pairs.index.tolist())
    means = pairs.unstack().reindex(index=names, columns=names).fillna(0).to_numpy()
    if (means < 0).any() or np.abs(np.linalg.eigvals(means)).max() >= 1:
        raise InputError(
            "`excitation=` must be 0 or more, and weak enough for cascades to die out."
        )
    types = np.arange(len(names)).repeat(checks.whole("background", background))
    spots = random.uniform(0.1 * _SIDE, 0.9 * _SIDE, (_SPOTS, 2))
    in_spots = random.normal(spots[random.integers(_SPOTS, size=len(types))], _SPOT_SIZE)
    is_in_spot = random.random((len(types), 1)) < _SHARE_IN_SPOTS
    places = np.where(is_in_spot, in_spots, random.uniform(0, _SIDE, in_spots.shape))
    generations = [(types, random.uniform(0, days, len(types)), places)]
    while len(generations[-1][0]):
        types, times, places = generations[-1]
        born = np.arange(means[types].size).repeat(random.poisson(means[types]).ravel())
        parents, types = np.divmod(born, len(names))
        times = times[parents] + random.exponential(delay, len(born))
        places = random.normal(places[parents], spread)
        generations.append((types[times < days], times[times < days], places[times < days]))
    types, times, places = map(np.concatenate, zip(*generations, strict=True))
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta((times * 86_400).round(), unit="s")
    table = pd.DataFrame({"type": names[types], "start": start})
    return table.assign(x=places[:, 0], y=places[:, 1]).sort_values("start", ignore_index=True)

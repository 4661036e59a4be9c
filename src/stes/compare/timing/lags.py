"""Search for the time lag at which each pair of sites is most similar."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import xarray as xr

from stes.compare.engine import tiles
from stes.compare.engine.comparison import Comparison
from stes.compare.engine.overlap_kernels import keep_better
from stes.compare.engine.request import Events, Weights, forward_steps, request
from stes.compare.inference.deferred import with_test
from stes.compare.inference.null_distribution import Statistic
from stes.compare.square import MIN_UNION
from stes.model.matrix import EventMatrix
from stes.model.time import Duration
from stes.runtime import Client, Floats, InputError


def best_lag(
    events: Events,
    lags: Duration | Iterable[Duration],
    *,
    other: Events | None = None,
    measure: str = "binary",
    tolerance: Duration = 0,
    min_union: int = MIN_UNION,
    weights: Weights = None,
    surrogates: int = 999,
    period: Duration | None = None,
    seed: int = 0,
    client: Client = None,
) -> xr.Dataset:
    """Find the time lag at which each pair of sites is most similar.

    A positive lag means that the site leads the other by that many steps. Of equally good lags,
    the one nearest 0 is taken, and then the positive one. Where no lag has a similarity, both
    results are NaN.

    Parameters
    ----------
    events
        An `EventMatrix`, or a list or dict of them to pool, as in `stes.similarity`.
    lags
        The lags to try, in steps or as durations. A single value n means all from -n to n.
    other
        The events of a second set of sites to compare with. By default, the same sites.
    measure
        The similarity measure, as in `stes.similarity`. The default, "binary", is the Jaccard
        index.
    tolerance
        Match events one to one when at most this far apart. For the binary measure only.
    min_union
        The fewest steps with an event at either site that a pair needs to have a similarity.
    weights
        The weights of pooled variables, as a list or a dict. They are equal by default.
    surrogates, period, seed
        The test against chance, as in `stes.significance`. `surrogates=0` leaves it out.
    client
        A Dask client to run the work on. By default it runs on this machine's threads.

    Returns
    -------
    A Dataset by `site` and `other`, with the best `lag` in steps and the `similarity` at that lag.
    `expected`, `p` and `q` compare that similarity with the best of the same lags in surrogate
    records, so they allow for the search. They are computed when one of them is first read.

    Examples
    --------
    >>> events = EventMatrix.from_array([[1, 0, 0, 1, 0, 0, 0], [0, 0, 1, 0, 0, 1, 0]])
    >>> best_lag(events, 3, min_union=1)["lag"].to_numpy()
    array([[ 0.,  2.],
           [-2.,  0.]])
    """
    asked = request(
        events, other, measure=measure, tolerance=tolerance, min_union=min_union, weights=weights
    )
    comparison, steps = asked.comparison, _in_steps(asked.rows, lags)
    compute, cost = partial(_best, comparison, steps), comparison.cost() * len(steps)
    out = tiles.assemble(compute, comparison.shape, cost, symmetric=False, client=client, layers=2)
    symmetric = comparison.symmetric and set(steps) == {-lag for lag in steps}
    reach = (max(steps) - min(steps)) // 2 + comparison.variables[0].measure.tolerance
    return with_test(
        tiles.dataset(("lag", "similarity"), out, asked.labels),
        asked,
        Statistic(partial(_highest, steps), cost, symmetric, reach),
        surrogates=surrogates,
        period=period,
        seed=seed,
        client=client,
    )


def _in_steps(events: EventMatrix, lags: Duration | Iterable[Duration]) -> list[int]:
    """Convert lags to distinct numbers of steps, sorted nearest 0 first and positive first."""
    if isinstance(lags, Iterable) and not isinstance(lags, str):
        steps = {events.steps("lags", lag) for lag in lags}
    else:
        reach = min(forward_steps(events, "lags", lags), events.shape[1])
        steps = set(range(-reach, reach + 1))
    if not steps:
        raise InputError("`lags=` needs at least one lag.")
    return sorted(steps, key=lambda lag: (abs(lag), -lag))


def _best(comparison: Comparison, lags: list[int], tile: tiles.Tile) -> list[Floats]:
    part = comparison.sites(tile.rows, tile.columns)
    best_lags, best = np.full((2, *part.shape), np.nan)
    for lag in lags:
        values = replace(part, lag=part.lag + lag).similarity()
        keep_better(values, lag, best, best_lags)
    return [best_lags, best]


def _highest(lags: list[int], comparison: Comparison) -> Floats:
    """Return each pair's highest similarity over the lags."""
    lagged = (replace(comparison, lag=comparison.lag + lag) for lag in lags)
    return reduce(np.fmax, map(Comparison.similarity, lagged))

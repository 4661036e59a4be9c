"""The neighbours that each site is checked against, and the form in which faults are found."""

from typing import NamedTuple

import numpy as np

from stes.compare.neighbors.nearest import neighbors
from stes.model.matrix import EventMatrix
from stes.runtime import Array, Client, Ints, parallel_map

LAGS = (0, 1, -1)
"""The lags that are tried. At 1, a site's step t goes with its neighbours' step t + 1."""

_MOST_NEIGHBORS = 24
"""With so many, a group of shifted sites is still a minority among its members' neighbours."""
_LEAST_CORRELATION = 0.2
_LARGEST_SCORE = 3


class Fault(NamedTuple):
    """A fault of one site, by position, over the steps from `first` up to `stop`."""

    site: int
    kind: str
    first: int
    stop: int
    size: float
    lag: int = 0


def innovations(scores: Array) -> Array:
    """Prewhiten standard scores: take out of each what the step before it foretells.

    That removes seasons and persistence, which make sites agree at every lag. The results are
    clipped, so that no single storm decides anything, and standardised again.
    """
    filled = np.nan_to_num(scores)
    both = filled[:, 1:] * filled[:, :-1]
    persistence = both.sum(dtype=np.float64) / max(1, np.count_nonzero(both))
    white = np.full_like(scores, np.nan)
    white[:, 1:] = scores[:, 1:] - np.float32(np.clip(persistence, 0, 1)) * scores[:, :-1]
    for row in white:
        limit = _LARGEST_SCORE * root_mean_square(row)
        row /= root_mean_square(np.clip(row, -limit, limit, out=row))
    return white


def root_mean_square(values: Array) -> float:
    """Return the root mean square of the values that are not NaN, which is never quite 0."""
    known = values[~np.isnan(values)]
    return float(np.sqrt(known @ known / max(1, len(known)))) + 1e-12


def related_neighbors(events: EventMatrix, white: Array, client: Client) -> list[Ints]:
    """List, for each site, the sites whose innovations are correlated with its own, best first.

    They are sought among those whose events are most similar within a step.
    """
    pairs = neighbors(events, k=_MOST_NEIGHBORS, tolerance=1, min_union=1, client=client)
    rows, columns = (events.sites.get_indexer(pairs[name]) for name in ("site", "neighbor"))
    tasks = list(enumerate(np.split(columns, np.searchsorted(rows, np.arange(1, len(white))))))
    shared = np.nan_to_num(white), ~np.isnan(white)
    return list(parallel_map(_related, tasks, *shared, label="Finding neighbours", brief=True))


def _related(task: tuple[int, Ints], white: Array, observed: Array) -> Ints:
    site, others = task
    overlaps = np.count_nonzero(observed[others] & observed[site], axis=1) + 1
    products = white[others] @ np.column_stack([np.roll(white[site], lag) for lag in LAGS])
    correlations = products.max(axis=1) / overlaps
    least = np.maximum(5 / np.sqrt(overlaps), _LEAST_CORRELATION)
    correlations[correlations < least] = 0
    order = np.argsort(-correlations, kind="stable")
    return np.asarray(others[order[correlations[order] > 0.4 * correlations.max(initial=0)]])

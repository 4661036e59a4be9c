"""The degree of each site in the network that links all pairs above a similarity threshold."""

from typing import Any

import numpy as np
import pandas as pd

from stes.compare.engine import tiles
from stes.compare.engine.comparison import Comparison
from stes.compare.engine.overlap_kernels import ROUNDING
from stes.compare.engine.request import Events, request
from stes.runtime import Client, Ints, parallel_map, slices

_BAND = 64
"""The number of rows whose similarities are held in memory at once."""


def hub_degrees(
    events: Events, pairs: pd.DataFrame, k: int | None, client: Client, **scoring: Any
) -> tuple[pd.Series, float]:
    """Count each site's links at or above a similarity threshold; return counts and threshold.

    `pairs` is the result of `neighbors`. With `k`, the threshold is the median, over sites, of the
    similarity to the last neighbour; without, it is the lowest positive similarity in `pairs`.
    Merely counting the links in `pairs` would make hubs of the sites whose ids win ties.
    """
    asked = request(events, **scoring)
    sites, alike = asked.rows.sites, pairs[pairs["similarity"] > 0]
    last = alike.groupby("site")["similarity"].min()
    least = float(last.min() if k is None else last.quantile(0.5, interpolation="lower"))
    close = alike.loc[alike["similarity"] >= least - ROUNDING, "site"]
    degrees = np.bincount(sites.get_indexer(close), minlength=len(sites))
    # Only a site whose k neighbours all count can have more.
    full = np.flatnonzero(degrees == k)
    if len(full):
        comparison = asked.comparison.sites(full, slice(None))
        strips = tiles.strips(comparison.shape, comparison.cost(), client)
        shared = comparison, full, least - ROUNDING
        counts = parallel_map(_count, strips, *shared, label="Counting degrees", client=client)
        degrees[full] = np.concatenate(list(counts))
    return pd.Series(degrees, sites, name="degree"), least


def _count(rows: slice, comparison: Comparison, own_columns: Ints, least: float) -> Ints:
    strip = comparison.sites(rows, slice(None))
    counts = np.zeros(strip.shape[0], np.int64)
    for columns in slices(strip.shape[1], tiles.WIDTH):
        sums = strip.sites(slice(None), columns).sums()
        for band, values in strip.bands(sums, own_columns[rows] - columns.start, _BAND):
            counts[band] += np.count_nonzero(values >= least, axis=1)
    return counts

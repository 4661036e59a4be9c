"""Sites whose events come a step before or after those of their neighbours."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from stes.compare.pairwise import similarity
from stes.compare.places import Places
from stes.compare.request import id_order
from stes.compare.square import MIN_UNION
from stes.model import checks
from stes.model.arrays import Bools, Floats
from stes.model.distances import Space
from stes.model.matrix import EventMatrix
from stes.model.work import Client, slices

_LEAST_GAIN = 1.2
_LEAST_ERRORS = 3


def shifted_sites(
    events: EventMatrix, *, k: int = 5, min_union: int = MIN_UNION, client: Client = None
) -> pd.DataFrame:
    """The sites that match their neighbours clearly better one step apart, clearest first.

    A rain gauge read at midnight, among others read at 7 in the morning, books many storms a day
    before they do. So does a river gauge upstream.

    A site's neighbours are the `k` nearest or, unless all sites have positions, the `k` most
    similar within a step. It is shifted where its mean similarity to them one step apart is 1.2
    times that at the same step, and three standard errors above that in the other direction.
    A shifted site then stops being a neighbour, so that two of them cannot hide each other.
    `min_union` and `client` are as in `stes.similarity`.

    Returns
    -------
    The columns `site`; `lag`, which is 1 where the site is early and -1 where it is late; and its
    mean binary `similarity` to its neighbours at the same step, and when `shifted` by `lag`.

    Examples
    --------
    >>> rain = np.tile(np.arange(200) % 5 == 2, (4, 1))
    >>> rain[3] = np.roll(rain[3], -1)
    >>> shifted_sites(EventMatrix.from_array(rain))
       site  lag  similarity  shifted
    0     3    1         0.0      1.0
    """
    k = checks.whole("k", k)
    events = events.select(events.sites[id_order(events.sites)])
    same, early = (
        similarity(events, lag=lag, min_union=min_union, client=client).to_numpy() for lag in (0, 1)
    )
    remoteness = _remoteness(events, same, early)
    unions = 2 * events.coverage()["events"].to_numpy()
    found = []
    open_sites = np.ones(len(same), bool)
    while open_sites.sum() > 2:
        at_once, before, after = _neighbor_means(remoteness, open_sites, k, same, early, early.T)
        shifted = np.maximum(before, after)
        gap = (before - after) ** 2 * unions > _LEAST_ERRORS**2 * (before + after)
        clear = open_sites & gap & (shifted >= _LEAST_GAIN * at_once)
        # The clearest go first: their neighbours may look shifted only because of them.
        gains = np.where(clear, shifted - at_once, 0)
        rows = np.flatnonzero(clear & (gains >= 0.7 * gains.max()))
        if not len(rows):
            break
        open_sites[rows] = False
        lags = np.where(before > after, 1, -1)
        found += [(events.sites[row], lags[row], at_once[row], shifted[row]) for row in rows]
    found.sort(key=lambda row: row[2] - row[3])
    return pd.DataFrame(found, columns=["site", "lag", "similarity", "shifted"])


def _remoteness(events: EventMatrix, same: Floats, early: Floats) -> Floats:
    """How far each site is from being another's neighbour; infinite where it cannot be."""
    places = Places.of(events)
    if places is not None and len(places.x) == len(same):
        points = Space(places.lonlat).cartesian(places.x.to_numpy(), places.y.to_numpy())
        remoteness = cdist(points, points)
    else:
        remoteness = -np.maximum(same, np.maximum(early, early.T))
    unknown = np.isnan(same) | np.isnan(early)
    remoteness[unknown | unknown.T] = np.inf
    np.fill_diagonal(remoteness, np.inf)
    return np.asarray(remoteness)


def _neighbor_means(remoteness: Floats, allowed: Bools, k: int, *tables: Floats) -> list[Floats]:
    """Each site's mean of each table, over its `k` nearest allowed sites."""
    candidates = np.flatnonzero(allowed)
    k = min(k, len(candidates) - 1)
    strips = (remoteness[rows].take(candidates, axis=1) for rows in slices(len(allowed), 32))
    nearest = np.vstack([candidates[np.argpartition(strip, k - 1)[:, :k]] for strip in strips])
    usable = np.isfinite(np.take_along_axis(remoteness, nearest, 1))
    totals = (np.take_along_axis(table, nearest, 1).sum(axis=1, where=usable) for table in tables)
    return [total / np.maximum(usable.sum(axis=1), 1) for total in totals]

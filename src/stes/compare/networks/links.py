"""The search of all pairs for links, at a false discovery rate that holds at every distance."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from stes.chance import benjamini_hochberg, tail_p
from stes.compare.engine.tiles import Tile
from stes.compare.networks.synchrony import Synchrony
from stes.model.space import Space
from stes.runtime import Array, Client, Floats, Ints, fits_in_memory, parallel_map

BIN_EDGES = 2 ** (np.arange(-60, 121) / 4)
"""The edges of the bins of distance. A bin's number is that of its upper edge."""

_BINS_IN_BAND = 4
_UNPLACED = len(BIN_EDGES) + _BINS_IN_BAND
"""The bin of pairs with no distance, which is in a band of its own."""
_CANDIDATE_BYTES = 130
"""The peak memory for each pair that may be a link, up to the finished table."""


class Positions(NamedTuple):
    """The sites' coordinates, which are NaN where unknown."""

    space: Space
    x: Floats
    y: Floats


def search(
    synchrony: Synchrony, positions: Positions, max_q: float, client: Client
) -> tuple[pd.DataFrame, Ints]:
    """Return the links, and the number of pairs that were tested in each bin of distance.

    A link has the positions of its `site` and `other`, and its `bin`. A pair is tested if any
    permutation can change its count.
    """
    sites = len(synchrony.cells)
    what, advice = f"The links of {sites:,} sites", "Give a lower `max_q=`, or a coarser grid."
    fits_in_memory(_CANDIDATE_BYTES * max_q * sites**2 / 4, what, advice)
    parts, count, tested = [], 0, np.zeros(_UNPLACED + 1, np.int64)
    shared = synchrony, positions, max_q
    for part, pairs in parallel_map(
        _candidates, synchrony.tiles(), *shared, label="Testing pairs", client=client
    ):
        parts.append(part)
        count, tested = count + len(part["p"]), tested + pairs
        fits_in_memory(_CANDIDATE_BYTES * count, what, advice)
    found = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
    found["q"] = _q_values(found["p"], found["bin"], tested)
    kept = np.flatnonzero(found["q"] <= max_q)
    kept = kept[np.argsort(-found["strength"][kept], kind="stable")]
    return pd.DataFrame({name: found.pop(name)[kept] for name in list(found)}, copy=False), tested


def _candidates(
    tile: Tile, synchrony: Synchrony, positions: Positions, max_q: float
) -> tuple[dict[str, Array], Ints]:
    """List a tile's pairs whose p is at most `max_q`, and count its tested pairs by distance."""
    (rows, columns, _), (space, x, y), sums = tile, positions, synchrony.sums(tile)
    below = np.arange(columns.start, columns.stop)[:, None] < np.arange(rows.start, rows.stop)
    tested = below & (sums["variance"] > 1e-3)
    distances = space.between(x[columns, None], y[columns, None], x[rows], y[rows])
    bins = np.where(np.isnan(distances), _UNPLACED, np.searchsorted(BIN_EDGES, distances))

    excess = sums["tested"] - sums["mean"]
    # Most pairs are so near their mean that their p need not be computed.
    least = ndtri(1 - max_q) - 1
    at = np.nonzero(tested & (excess > least * np.sqrt(sums["variance"])))
    p = tail_p(excess[at], sums["variance"][at], sums["third_moment"][at])
    p = np.maximum(p, 1 / synchrony.model.arrangements)
    at, p = tuple(index[p <= max_q] for index in at), p[p <= max_q]

    events, lead = synchrony.event_counts(tile, at), sums["lead"][at]
    column, row = (at[0] + columns.start).astype(np.int32), (at[1] + rows.start).astype(np.int32)
    with np.errstate(divide="ignore"):
        ratio = sums["tested"][at] / np.maximum(sums["expected"][at].round(3), 0)
    found = {
        "site": np.where(lead > 0, row, column),
        "other": np.where(lead > 0, column, row),
        "strength": (sums["together"][at] / events).astype(np.float32),
        "lead": (abs(lead) / events).astype(np.float32),
        "ratio": ratio,
        "distance": distances[at].astype(np.float32),
        "bin": bins[at].astype(np.uint8),
        "p": p,
    }
    return found, np.bincount(bins[tested], minlength=_UNPLACED + 1)


def _q_values(p: Floats, bins: Ints, tested: Ints) -> Floats:
    """Return the larger of each pair's q among all pairs, and among those about as far apart.

    Near pairs are nearly all linked. Under one rate for all, they would make room for so many false
    links that most of the distant ones were false. `p` lists only the lowest p-values.
    """
    q = benjamini_hochberg(p) * (tested.sum() / max(1, len(p)))
    bands = bins // _BINS_IN_BAND
    totals = np.bincount(np.arange(len(tested)) // _BINS_IN_BAND, tested)
    for band in np.flatnonzero(np.bincount(bands)):
        some = np.flatnonzero(bands == band)
        q[some] = np.maximum(q[some], benjamini_hochberg(p[some]) * (totals[band] / len(some)))
    return np.asarray(np.minimum(q, 1))

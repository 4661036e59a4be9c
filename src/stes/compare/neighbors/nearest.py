"""Exact nearest-neighbour search among sites, without holding the full similarity matrix."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stes.compare.engine import tiles
from stes.compare.engine.comparison import Comparison
from stes.compare.engine.measures import Sums
from stes.compare.engine.request import Events, Weights, id_order, request
from stes.compare.neighbors.nearest_kernels import sift
from stes.compare.square import MIN_UNION
from stes.model import share, whole
from stes.model.time import Duration
from stes.runtime import (
    Array,
    Client,
    Floats,
    InputError,
    Ints,
    fits_in_memory,
    parallel_map,
    slices,
    stable_order,
)

_ROW_BYTES = 100
"""The bytes of memory that one row of the result needs while the table is built."""
_BAND = 16
"""The number of rows whose similarities are computed at once, few enough to stay in cache."""


class _Pairs(NamedTuple):
    rows: Ints
    columns: Ints
    similarity: Floats
    union: Ints

    def take(self, chosen: Array) -> "_Pairs":
        return _Pairs._make(column[chosen] for column in self)


def neighbors(
    events: Events,
    other: Events | None = None,
    *,
    k: int | None = 10,
    min_union: int = MIN_UNION,
    min_similarity: float | None = None,
    measure: str = "binary",
    lag: Duration = 0,
    tolerance: Duration = 0,
    weights: Weights = None,
    client: Client = None,
) -> pd.DataFrame:
    """Find each site's `k` most similar other sites, exactly, without the full square matrix.

    Parameters
    ----------
    events
        An `EventMatrix`, or a list or dict of them to pool, as in `stes.similarity`.
    other
        The sites among which to look, if not the same ones.
    k
        The most neighbours to list for a site. None lists all that reach `min_similarity`.
    min_union
        The fewest steps with an event at either site that neighbours need. The default is 5, since
        pairs with very few events can score 1 by chance.
    min_similarity
        The lowest similarity at which a site counts as a neighbour.
    measure
        The similarity measure, as in `stes.similarity`. The default, "binary", is the Jaccard
        index.
    lag
        Compare each site's step t with the other's step t + `lag`. In steps, or a duration.
    tolerance
        Match events one to one when at most this far apart. For the binary measure only.
    weights
        The weights of pooled variables, as a list or a dict. They are equal by default.
    client
        A Dask client to run the work on. By default it runs on this machine's threads.

    Returns
    -------
    The columns `site`, `neighbor`, `similarity` and `union`. Sites keep their order. A site's
    neighbours come best first, and equals in the order of their ids. It may have fewer than `k`.

    References
    ----------
    Xu and Beard (2021), A Unifying Framework for Analysis of Spatial-Temporal Event Sequence
    Similarity and Its Applications, section 2.3, for the measures.

    Examples
    --------
    >>> from stes import EventMatrix
    >>> rain = [[1, 1, 1, 0], [1, 1, 0, 0], [0, 0, 1, 1]]
    >>> neighbors(EventMatrix.from_array(rain, sites=list("abc")), k=1, min_union=1)
      site neighbor  similarity  union
    0    a        b    0.666667      3
    1    b        a    0.666667      3
    2    c        a    0.250000      4
    """
    asked = request(
        events,
        other,
        measure=measure,
        lag=lag,
        tolerance=tolerance,
        min_union=min_union,
        weights=weights,
    )
    if k is None and min_similarity is None:
        raise InputError("Give `k=` or `min_similarity=`. For all pairs, use `similarity`.")
    least = 0.0 if min_similarity is None else share("min_similarity", min_similarity)
    # Grids are often mostly sea or mostly land, and cells that were never observed need no work.
    seen_rows, seen_columns = asked.comparison.observed_sites()
    by_id = id_order(asked.columns.sites)
    rows, columns = np.flatnonzero(seen_rows), by_id[seen_columns[by_id]]
    own_columns = np.full(len(seen_rows), -1)
    if other is None:
        own_columns[columns] = np.arange(len(columns))
    if k is not None:
        k = max(1, min(whole("k", k), len(columns)))
        _check_size(len(rows) * k)

    found = _search(asked.comparison.sites(rows, columns), own_columns[rows], k, least, client)
    return pd.DataFrame(
        {
            "site": asked.rows.sites[rows][found.rows],
            "neighbor": asked.columns.sites[columns][found.columns],
            "similarity": found.similarity,
            "union": found.union.astype(np.int64),
        },
        copy=False,
    )


def _check_size(pairs: int) -> None:
    advice = "Lower `k=`, or raise `min_similarity=`."
    fits_in_memory(pairs * _ROW_BYTES, f"A table of {pairs:,} neighbours or more", advice)


def _search(
    comparison: Comparison, own_columns: Ints, k: int | None, least: float, client: Client
) -> _Pairs:
    strips = tiles.strips(comparison.shape, comparison.cost(), client)
    shared = comparison, own_columns, k, least
    parts, total = [], 0
    for part in parallel_map(_strip, strips, *shared, label="Finding neighbours", client=client):
        parts.append(part)
        total += len(part.rows)
        _check_size(total)
    return _joined(parts)


def _strip(
    rows: slice, comparison: Comparison, own_columns: Ints, k: int | None, least: float
) -> _Pairs:
    """Find the neighbours of a range of rows, sorted by row and then by falling similarity."""
    strip = comparison.sites(rows, slice(None))
    best = np.full((strip.shape[0], k or 1), np.nextafter(least, -1))
    parts = []
    for columns in slices(strip.shape[1], tiles.WIDTH):
        sums = strip.sites(slice(None), columns).sums()
        own = own_columns[rows] - columns.start
        at_rows, at_columns, values = _candidates(strip, sums, own, best, keep_all=k is None)
        union = np.sum([each.union_at(at_rows, at_columns) for each in sums], axis=0)
        parts.append(_Pairs(at_rows, columns.start + at_columns, values, union.astype(np.int32)))
    pairs = _joined(parts)
    if k is not None:
        pairs = pairs.take(pairs.similarity >= best[pairs.rows, 0])
    # A row's columns are in order already, and floats from 0 sort as their bits do.
    best_first = stable_order(-pairs.similarity.view(np.int64))
    by_row = np.argsort(pairs.rows.astype(np.uint16)[best_first], kind="stable")
    pairs = pairs.take(best_first[by_row])
    if k is not None:
        ranks = np.arange(len(pairs.rows)) - np.searchsorted(pairs.rows, pairs.rows)
        pairs = pairs.take(ranks < k)
    return pairs._replace(rows=rows.start + pairs.rows)


def _candidates(
    strip: Comparison, sums: list[Sums], own: Ints, best: Floats, *, keep_all: bool
) -> tuple[Ints, Ints, Floats]:
    """Return the row, column and similarity of a tile's pairs that beat the `best` found so far."""
    width = sums[0].score.shape[1]
    room, places, similarities = np.empty(_BAND * width, np.int64), [], []
    for band, values in strip.bands(sums, own, _BAND):
        found = (
            np.flatnonzero(values > best[0, 0])
            if keep_all
            else room[: sift(values, best[band], room)]
        )
        places.append(band.start * width + found)
        similarities.append(values.take(found))
    rows, columns = np.divmod(np.concatenate(places, dtype=np.int32), width)
    values = np.concatenate(similarities)
    still_best = slice(None) if keep_all else values >= best[rows, 0]
    return rows[still_best], columns[still_best], values[still_best]


def _joined(parts: list[_Pairs]) -> _Pairs:
    nothing = np.empty(0, np.int32)
    empty = _Pairs(nothing, nothing, np.empty(0), nothing)
    return _Pairs(*map(np.concatenate, zip(empty, *parts, strict=True)))

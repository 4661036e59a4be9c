"""Similarity between every two sites."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stes.compare.engine import tiles
from stes.compare.engine.comparison import Comparison
from stes.compare.engine.measures import MEASURES as MEASURES
from stes.compare.engine.overlaps import overlaps, row_counts
from stes.compare.engine.request import Events, Weights, request
from stes.model.time import Duration
from stes.runtime import Client, Ints

if TYPE_CHECKING:
    import xarray as xr


def similarity(
    events: Events,
    other: Events | None = None,
    *,
    measure: str = "binary",
    lag: Duration = 0,
    tolerance: Duration = 0,
    min_union: int = 1,
    weights: Weights = None,
    client: Client = None,
) -> pd.DataFrame:
    """How alike every two sites' events are, from 0 to 1: a `site` by `other` frame.

    Only steps observed at both sites count. The union U is the number of those with an event at
    either site. Similarity is the sum of a score over the steps with an event at both, over U.

    Parameters
    ----------
    events
        An `EventMatrix`. A list or dict of them, on the same sites and steps, is pooled: the
        weighted sum of the scores over the weighted sum of U.
    other
        The sites of the columns, if not the same. Its steps are matched by time.
    measure
        The score of levels a and b, with d = |a - b| / (|a| + |b|): 1 for "binary", 1 - d for
        "ratio", 1 / (1 + d) for "ratio-reciprocal", 1 - |a - b| / (classes - 1) for "ordinal", and
        1 if a = b, else 0, for "nominal".
    lag
        Compare the row's step t with the column's step t + `lag`. In steps, or a duration.
    tolerance
        Let events pair up one to one when at most this far apart. Binary only.
    min_union
        A pair with a smaller U is NaN: unknown.
    weights
        Of pooled variables, as a list or a dict. They are equal by default.
    client
        A Dask client, to work on a cluster.

    Examples
    --------
    >>> from stes import EventMatrix
    >>> events = EventMatrix.from_array([[1, 1, 0, 0], [0, 1, 1, np.nan], [0, 0, 0, 0]])
    >>> similarity(events).round(2)
    other     0     1    2
    site
    0      1.00  0.33  0.0
    1      0.33  1.00  0.0
    2      0.00  0.00  NaN
    >>> float(similarity(events, lag=1).loc[0, 1])
    1.0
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
    return pd.DataFrame(asked.comparison.square(client), *asked.labels.values(), copy=False)


def pair_counts(
    events: Events,
    other: Events | None = None,
    *,
    lag: Duration = 0,
    tolerance: Duration = 0,
    client: Client = None,
) -> "xr.Dataset":
    """The counts behind each similarity, by `site` and `other`. The options are `similarity`'s.

    `observed` counts the steps observed at both sites; `shared`, those with an event at both (with
    a tolerance, the pairs); `union`, those with an event at either (a pair counts once). Pooled
    variables' counts are added up.

    >>> from stes import EventMatrix
    >>> events = EventMatrix.from_array([[1, 1, 0, 0, 1], [0, 1, 1, 0, np.nan]])
    >>> {name: int(count) for name, count in pair_counts(events).sel(site=0, other=1).items()}
    {'observed': 4, 'shared': 1, 'union': 3}
    """
    asked = request(events, other, lag=lag, tolerance=tolerance)
    comparison = asked.comparison
    out = tiles.assemble(
        partial(_counts, comparison),
        comparison.shape,
        comparison.cost(),
        symmetric=comparison.symmetric,
        client=client,
        layers=3,
        dtype=np.int32,
    )
    return tiles.dataset(("observed", "shared", "union"), out, asked.labels)


def _counts(comparison: Comparison, tile: tiles.Tile) -> list[Ints]:
    part = comparison.sites(tile.rows, tile.columns)
    observed, shared, union = counts = np.zeros((3, *part.shape), np.int32)
    for variable, sums in zip(part.variables, part.sums(), strict=True):
        rows, columns = variable.lagged(part.lag)
        ours, theirs = rows.gaps(), columns.gaps()
        observed += rows.steps - row_counts(ours)[:, None] - row_counts(theirs)
        observed += overlaps(ours, theirs)
        shared += sums.score
        union += sums.union()
    return list(counts)

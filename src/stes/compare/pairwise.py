"""The similarity of every pair of sites, and the counts that it is computed from."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stes.compare import provenance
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
    """Compute the similarity of every pair of sites' event sequences, from 0 to 1.

    The default measure, "binary", is the Jaccard index: the number of steps with an event at both
    sites, divided by the union U, the number with an event at either. The other measures weight
    each shared step by how close the two events' levels are. Only steps observed at both sites
    count.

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

    Returns
    -------
    A DataFrame with a row for each `site` and a column for each `other`. NaN means unknown. The
    table refers back to its events, so `stes.cluster` and `stes.mantel` give the same for either.

    References
    ----------
    Xu and Beard (2021), A Unifying Framework for Analysis of Spatial-Temporal Event Sequence
    Similarity and Its Applications, sections 2.3.1 (equation 7) and 2.3.2 (equations 9 and 10).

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
    table = pd.DataFrame(asked.comparison.square(client), *asked.labels.values(), copy=False)
    if other is None:
        options = {"measure": measure, "lag": lag, "tolerance": tolerance, "weights": weights}
        table.attrs[provenance.KEY] = provenance.Provenance(
            events, {**options, "min_union": min_union}
        )
    return table


def pair_counts(
    events: Events,
    other: Events | None = None,
    *,
    lag: Duration = 0,
    tolerance: Duration = 0,
    client: Client = None,
) -> "xr.Dataset":
    """Count the observed steps, shared events and union of every pair of sites.

    The Jaccard index is `shared / union`. The counts of pooled variables are added up.

    Parameters
    ----------
    events
        An `EventMatrix`, or a list or dict of them to pool, as in `stes.similarity`.
    other
        The events of a second set of sites to compare with. By default, the same sites.
    lag
        Compare each site's step t with the other's step t + `lag`. In steps, or a duration.
    tolerance
        Match events one to one when at most this far apart. For the binary measure only.
    client
        A Dask client to run the work on. By default it runs on this machine's threads.

    Returns
    -------
    A Dataset by `site` and `other`. `observed` counts the steps observed at both sites; `shared`,
    those with an event at both (with a tolerance, the matched pairs of events); and `union`, those
    with an event at either (a matched pair counts once).

    Examples
    --------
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
    """Count the observed steps, shared events and union of each pair in one tile."""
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

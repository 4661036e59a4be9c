"""The symmetric similarity matrix that clustering and the Mantel test start from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from stes.compare import pairwise, provenance
from stes.compare.engine.request import Events, Weights, id_order, pool
from stes.model.matrix import EventMatrix
from stes.model.time import Duration
from stes.runtime import Client, Floats, InputError, slices

MIN_UNION = 5
"""The default `min_union` of every function that draws a conclusion from similarities."""


def given_options(
    measure: str, lag: Duration, tolerance: Duration, weights: Weights
) -> dict[str, Any]:
    """Return, by name, those options of `stes.similarity` that differ from their defaults."""
    options = {"measure": measure, "lag": lag, "tolerance": tolerance}
    defaults = {"measure": "binary", "lag": 0, "tolerance": 0}
    given = {name: value for name, value in options.items() if value != defaults[name]}
    return given if weights is None else {**given, "weights": weights}


def traced(similarity: Any, min_union: int, **options: Any) -> tuple[Any, int, dict[str, Any]]:
    """Replace a table from `stes.similarity` by its events, with `min_union` and its options.

    A selection of the table's sites is traced too. Any other argument is returned as it is: so are
    events, a table whose values were changed, and one that was read from a file.
    """
    source = similarity.attrs.get(provenance.KEY) if isinstance(similarity, pd.DataFrame) else None
    if options or not isinstance(source, provenance.Provenance):
        return similarity, min_union, options
    sites, known = similarity.index, first(source.events).sites
    if sites.equals(similarity.columns) and sites.is_unique and sites.isin(known).all():
        events = source.events if sites.equals(known) else select(source.events, sites)
        scoring = dict(source.options)
        again = pairwise.similarity(events, **scoring).to_numpy()
        if np.array_equal(again, similarity.to_numpy(), equal_nan=True):
            return events, max(min_union, scoring.pop("min_union")), given_options(**scoring)
    return similarity, min_union, options


def square(
    similarity: Any, *, min_union: int = MIN_UNION, client: Client = None, **options: Any
) -> tuple[Floats, pd.Index]:
    """Return a symmetric similarity matrix and its site ids, from events or a finished table."""
    similarity, min_union, options = traced(similarity, min_union, **options)
    if are_events(similarity):
        table = pairwise.similarity(similarity, min_union=min_union, client=client, **options)
        return (both_ways(table) if options.get("lag") else table).to_numpy(), table.index
    if options or min_union != MIN_UNION:
        raise InputError(
            f"`{next(iter(options), 'min_union')}=` cannot apply to a finished table of "
            "similarities. Pass the events instead."
        )
    if np.ndim(similarity) != 2 or len(set(np.shape(similarity))) != 1:
        raise InputError(
            "Expected an EventMatrix, or a square table of similarities with the sites as its "
            f"index and columns, but its shape is {np.shape(similarity)}."
        )
    table = pd.DataFrame(similarity, copy=False)
    rows, columns = table.index.astype(str), table.columns.astype(str)
    if not rows.is_unique or set(rows) != set(columns):
        raise InputError("The rows and columns of the similarities must name the same sites, once.")
    if not rows.equals(columns):
        table = table.iloc[:, columns.get_indexer(rows)]
    try:
        values = table.astype(np.float64).to_numpy()
    except (TypeError, ValueError) as error:
        raise InputError(f"Similarities must be numbers: {error}") from None
    if np.nanmin(values, initial=0) < 0 or np.nanmax(values, initial=0) > 1 + 1e-9:
        raise InputError("Similarities must be from 0 to 1.")
    if not _symmetric(values):
        raise InputError(
            "The similarities differ across the diagonal, as they do with a lag. Take each pair's "
            "better direction first: numpy.fmax(similarity, similarity.T)."
        )
    return values, table.index.rename("site")


def are_events(given: Any) -> bool:
    """Tell whether the argument is an `EventMatrix`, or a list or dict that holds any."""
    if isinstance(given, Mapping):
        given = list(given.values())
    members = given if isinstance(given, list | tuple) else [given]
    return any(isinstance(member, EventMatrix) for member in members)


def _symmetric(values: Floats) -> bool:
    # In strips, since the transpose of a large matrix is slow to read.
    for rows in slices(len(values), 32):
        ours, theirs = values[rows, : rows.stop], values[: rows.stop, rows].T
        unequal = ours != theirs
        if unequal.any() and not np.allclose(ours[unequal], theirs[unequal], 0, 1e-9, True):
            return False
    return True


def select(events: Events, sites: pd.Index) -> dict[Any, EventMatrix]:
    """Restrict every pooled variable to the given sites."""
    return {name: matrix.select(sites) for name, matrix in pool(events).items()}


def first(events: Events) -> EventMatrix:
    """Return the first of the pooled variables, whose sites and steps the others share."""
    return next(iter(pool(events).values()))


def sample(sites: pd.Index, most: int, seed: int) -> pd.Index:
    """Draw at most `most` sites at random without replacement, and return them sorted by id."""
    drawn = np.random.default_rng(seed).permutation(len(sites))[:most]
    return sites[id_order(sites)[np.sort(drawn)]]


def both_ways(table: pd.DataFrame) -> pd.DataFrame:
    """Make a lagged similarity table symmetric, by taking each pair's higher direction."""
    values = table.to_numpy()
    return pd.DataFrame(np.fmax(values, values.T), table.index, table.columns, copy=False)

"""Labels for sites, from those of their most similar labelled sites."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from stes.compare.engine.request import Events
from stes.compare.neighbors.nearest import neighbors
from stes.compare.network import link_positions
from stes.compare.square import MIN_UNION, first, select
from stes.model import checks, one_spelling
from stes.runtime import Client, Floats, InputError, Ints, listing, warn


def classify(
    events: Events,
    labels: "pd.Series | Mapping[Any, Any]",
    *,
    k: int = 1,
    min_union: int = MIN_UNION,
    client: Client = None,
    **scoring: Any,
) -> pd.DataFrame:
    """Label every site by a vote of its `k` most similar labelled sites, weighted by similarity.

    A labelled site does not vote for itself, so its row tests the method by leaving one out. A site
    that shares no event with any labelled site gets no label. A tie goes to the first label in
    sorted order.

    Parameters
    ----------
    events, min_union, client, scoring
        As in `stes.neighbors`, such as `measure="ratio"`.
    labels
        The known label of some of the sites, by id. Blank labels are unknown.

    Returns
    -------
    For each site: the `predicted` label, its `share` of the vote, the most similar labelled
    `neighbor` and their `similarity`, and the label that was `given`, if any.

    Examples
    --------
    >>> from stes import EventMatrix
    >>> rain = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 0]]
    >>> events = EventMatrix.from_array(rain, sites=["a", "b", "new"])
    >>> found = classify(events, {"a": "coast", "b": "hills"}, min_union=1)
    >>> found.loc["new", ["predicted", "neighbor"]].tolist()
    ['coast', 'a']
    """
    k = checks.whole("k", k)
    sites = first(events).sites
    given = _known(pd.Series(labels), sites)
    labelled = select(events, given.index)
    near = neighbors(events, labelled, k=k + 1, min_union=min_union, client=client, **scoring)
    _, rows, columns = link_positions(near, sites)
    near = pd.DataFrame({"row": rows, "column": columns, "similarity": near["similarity"].array})
    near = near[(rows != columns) & (near["similarity"] > 0)].groupby("row").head(k)

    codes, classes = pd.factorize(given.reindex(sites), sort=True)
    shares = vote(
        near["row"], codes[near["column"]], near["similarity"], (len(sites), len(classes))
    )
    best = near.drop_duplicates("row")
    rows = best["row"].to_numpy()
    found = {
        "predicted": classes[shares[rows].argmax(axis=1)],
        "share": shares[rows].max(axis=1),
        "neighbor": sites[best["column"].to_numpy()],
        "similarity": best["similarity"].to_numpy(),
    }
    # Whole-number labels and ids must not become floats beside a blank.
    table = pd.DataFrame(found, sites[rows]).convert_dtypes()
    table = table.astype({"share": float, "similarity": float}).reindex(sites)
    return table.assign(given=given)


def vote(rows: Any, classes: Ints, weights: Any, shape: tuple[int, int]) -> Floats:
    """Each class's share of each row's weight. A row without any is NaN."""
    totals = np.zeros(shape)
    np.add.at(totals, (np.asarray(rows), classes), np.asarray(weights))
    with np.errstate(invalid="ignore"):
        return np.asarray(totals / totals.sum(axis=1, keepdims=True))


def _known(labels: pd.Series, sites: pd.Index) -> pd.Series:
    """The labels that are not blank, of sites that exist."""
    labels = labels[labels.notna() & (labels.astype(str).str.strip() != "")]
    if pd.api.types.infer_dtype(labels) == "string":
        labels = one_spelling(labels, shortest_word=1)
    if (kinds := labels.groupby(level=0).nunique()).max() > 1:
        raise InputError(f"Site {listing(kinds.index[kinds > 1])} has two labels. Keep one.")
    labels = labels[~labels.index.duplicated()]
    present = labels.index.isin(sites)
    if not present.any():
        raise InputError(
            f"None of the sites has a label. The sites are {listing(sites)}; "
            f"the labels are for {listing(labels.index) or 'no site'}."
        )
    if not present.all():
        warn(f"Labels of sites that have no series are unused: {listing(labels.index[~present])}.")
    return labels[present].convert_dtypes()

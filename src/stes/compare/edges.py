"""Conversion of site-by-site matrices to edge lists, which have one row for each pair of sites."""

from typing import Any

import numpy as np
import pandas as pd

from stes.runtime import Array, InputError


def edge_list(result: Any, *, both_directions: bool = False) -> tuple[pd.DataFrame, bool]:
    """Return a result on pairs as an edge list, and whether it was an asymmetric matrix.

    An edge list is returned as it is. A matrix loses its diagonal and the pairs whose values are
    all NaN. A symmetric matrix lists each pair once, unless `both_directions` is set.
    """
    if isinstance(result, pd.DataFrame):
        if (result.index.name, result.columns.name) != ("site", "other"):
            return result, False
        sites, others, layers = result.index, result.columns, {"similarity": result.to_numpy()}
    else:
        layers = _layers(result)
        sites, others = result.get_index("site"), result.get_index("other")
    symmetric = sites.equals(others) and all(
        np.array_equal(layer, layer.T, equal_nan=True) for layer in layers.values()
    )
    listed = np.logical_or.reduce([~np.isnan(layer) for layer in layers.values()])
    listed &= others.get_indexer(sites)[:, None] != np.arange(len(others))
    rows, columns = np.nonzero(np.triu(listed) if symmetric and not both_directions else listed)
    values = {name: layer[rows, columns] for name, layer in layers.items()}
    return pd.DataFrame({"site": sites[rows], "other": others[columns], **values}), not symmetric


def _layers(result: Any) -> dict[str, Array]:
    """Return each variable of an xarray result as a site-by-other array, by name."""
    if set(getattr(result, "dims", ())) != {"site", "other"}:
        raise InputError(
            "Expected a table of pairs, or a result whose only dimensions are site and other. "
            "From `local_similarity`, choose one window first, as with `.isel(window=0)`."
        )
    result = result.transpose("site", "other")
    layers = getattr(result, "data_vars", None) or {result.name or "similarity": result}
    return {str(name): layer.to_numpy() for name, layer in layers.items()}

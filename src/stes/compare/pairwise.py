"""Similarity between every two sites."""

from typing import Any

import numpy as np
import pandas as pd

from stes.model.matrix import EventMatrix

MEASURES = ("binary", "ratio", "ratio-reciprocal", "ordinal", "nominal")


def _sums(a: EventMatrix, b: EventMatrix, measure: str, steps: slice = slice(None)) -> Any:
    ea, eb = (m.is_event()[:, steps].astype(np.float32) for m in (a, b))
    oa, ob = ((~m.is_missing()[:, steps]).astype(np.float32) for m in (a, b))
    shared = (ea @ eb.T).astype(float)
    union, score = ea @ ob.T + oa @ eb.T - shared, shared.copy()
    if measure != "binary":
        la, lb = a.to_array()[:, steps], b.to_array()[:, steps]
        span = max(1, (len(a.classes) or max(np.nanmax(la), np.nanmax(lb))) - 1)
        for row in range(len(la)):
            at = ea[row] > 0
            x, y = la[row, at], lb[:, at]
            d = abs(x - y) / np.maximum(abs(x) + abs(y), 1e-300)
            scores = {"ratio": 1 - d, "ratio-reciprocal": 1 / (1 + d), "nominal": x == y}
            scores["ordinal"] = 1 - abs(x - y) / span
            score[row] = np.where(eb[:, at] > 0, scores[measure], 0).sum(axis=1)
    return oa @ ob.T, shared, union, score


def similarity(
    events: EventMatrix,
    other: EventMatrix | None = None,
    *,
    measure: str = "binary",
    min_union: int = 1,
    client: Any = None,
) -> pd.DataFrame:
    """The similarity of each site to each other site."""
    other = events if other is None else other
    _, _, union, score = _sums(events, other, measure)
    values = np.where(union >= max(1, min_union), score / np.maximum(union, 1), np.nan)
    return pd.DataFrame(values, events.sites.rename("site"), other.sites.rename("other"))


def pair_counts(events: EventMatrix, other: EventMatrix | None = None, *, client: Any = None) -> Any:
    """The counts behind each similarity: `observed`, `shared` and `union`."""
    import xarray as xr

    other = events if other is None else other
    counts = zip(("observed", "shared", "union"), _sums(events, other, "binary"), strict=False)
    return xr.Dataset(
        {name: (("site", "other"), values.astype(np.int32)) for name, values in counts},
        {"site": events.sites.rename("site"), "other": other.sites.rename("other")},
    )

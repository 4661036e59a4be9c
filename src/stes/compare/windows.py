"""Similarity within windows of time."""

from typing import Any

import numpy as np
import pandas as pd

from stes.compare.pairwise import _sums
from stes.model.matrix import EventMatrix


def local_similarity(
    events: EventMatrix,
    window: Any,
    *,
    stride: Any = None,
    measure: str = "binary",
    min_union: int = 1,
    client: Any = None,
) -> Any:
    """Similarity in each window: a DataArray (window, site, other)."""
    import xarray as xr

    steps = events.shape[1]
    if isinstance(window, str) and not window.isdigit():
        clock = xr.DataArray(np.arange(steps), {"time": np.asarray(events.time)})
        starts = clock.resample(time=window).min().to_numpy().astype(int)
        stops = np.append(starts[1:], steps)
    else:
        starts = np.arange(0, steps, int(stride or window))
        stops = starts + int(window)
    values = []
    for start, stop in zip(starts, stops, strict=True):
        _, _, union, score = _sums(events, events, measure, slice(start, stop))
        values.append(np.where(union >= max(1, min_union), score / np.maximum(union, 1), np.nan))
    coords = {"window": pd.Index(events.time[starts], name="window"), "site": events.sites}
    coords["other"] = events.sites.rename("other")
    return xr.DataArray(np.array(values), coords, tuple(coords), name="similarity")

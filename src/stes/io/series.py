"""Observations at sites, from tables."""

from typing import Any

import pandas as pd
import xarray as xr


def read_series(paths: Any, *, sites: Any = None, **options: Any) -> xr.Dataset:
    """Read a table with a row for each time and a column for each site."""
    frame = pd.read_csv(paths[0] if isinstance(paths, list | tuple) else paths, index_col=0)
    time = frame.index if frame.index.dtype.kind in "if" else pd.to_datetime(frame.index)
    coords: dict[str, Any] = {"site": frame.columns.to_numpy(object), "time": time.to_numpy()}
    if sites is not None:
        table = pd.read_csv(sites, index_col=0, dtype={0: str}).reindex(frame.columns)
        coords |= {name: ("site", table[name].to_numpy()) for name in table}
    return xr.Dataset({"value": (("site", "time"), frame.to_numpy(float).T)}, coords)

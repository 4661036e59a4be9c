"""The positions of sites, read from an event matrix or a table of sites."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from stes.model.matrix import EventMatrix
from stes.model.space import check_lonlat
from stes.runtime import InputError


@dataclass(frozen=True)
class Places:
    """The coordinates of the sites that have a position: longitude and latitude, or planar."""

    x: pd.Series
    y: pd.Series
    lonlat: bool

    @classmethod
    def of(cls, sites: Any) -> Self | None:
        """Read positions from an `EventMatrix` or a table of sites; None if there are none."""
        table = site_table(sites)
        for x, y in (("lon", "lat"), ("x", "y")):
            if x in table and y in table and len(known := table[[x, y]].dropna().astype(float)):
                if x == "lon":
                    check_lonlat(known[x].to_numpy(), known[y].to_numpy())
                return cls(known[x], known[y], x == "lon")
        return None

    @classmethod
    def required(cls, sites: Any) -> Self:
        """Read positions from an `EventMatrix` or a table of sites; raise `InputError` if it has
        none.
        """
        places = None if sites is None else cls.of(sites)
        if places is None:
            raise InputError("No site has a position. Give `sites=` with lon and lat, or x and y.")
        return places


def site_table(sites: Any) -> pd.DataFrame:
    """Return the site attributes, indexed by site, from an `EventMatrix` or a DataFrame."""
    table = sites.site_table if isinstance(sites, EventMatrix) else sites
    if not isinstance(table, pd.DataFrame):
        raise InputError("`sites=` must be an EventMatrix, or a table indexed by site.")
    table = table.set_index("site") if "site" in table else table
    if not table.index.is_unique:
        raise InputError("`sites=` must have one row for each site.")
    return table

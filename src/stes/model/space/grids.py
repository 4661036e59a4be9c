"""This module defines the raster grid whose cells are the sites of an event matrix."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from stes.model.space.distances import Space, place_columns
from stes.runtime import Array, Floats, Ints

if TYPE_CHECKING:
    import xarray as xr

_CF_ATTRIBUTES = {
    "lon": {"standard_name": "longitude", "units": "degrees_east"},
    "lat": {"standard_name": "latitude", "units": "degrees_north"},
    "x": {"standard_name": "projection_x_coordinate"},
    "y": {"standard_name": "projection_y_coordinate"},
}


@dataclass(frozen=True, eq=False)
class Grid:
    """A grid holds the centres of all cells of a raster, including those that are no sites.

    On a rectilinear grid, `x` has a value for each column and `y` for each row. On a curvilinear
    grid, both are 2-D arrays, row by column.
    """

    x: Floats
    y: Floats
    lonlat: bool
    crs: str | None = None
    """This is the coordinate reference system of projected coordinates, if it is known."""

    @classmethod
    def of(cls, site_table: pd.DataFrame, crs: str | None = None) -> Self | None:
        """Return the grid of sites that have a position, a `row` and a `column`, or else None."""
        places = place_columns(site_table)
        numbers = site_table.filter(["row", "column"]).select_dtypes("integer")
        if not places or numbers.shape[1] < 2 or numbers.duplicated().any():
            return None
        rows, columns = numbers.to_numpy().T
        x, y = site_table[places].to_numpy(np.float64).T
        lonlat = places[0] == "lon"
        across, along = _axis(columns, x), _axis(rows, y)
        if across is not None and along is not None:
            return cls(across, along, lonlat, None if lonlat else crs)
        shape = rows.max() + 1, columns.max() + 1
        if min(rows.min(), columns.min()) < 0 or shape[0] * shape[1] != len(rows):
            return None
        order = np.lexsort((columns, rows))
        return cls(x[order].reshape(shape), y[order].reshape(shape), lonlat)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape is the number of rows and the number of columns."""
        return len(self.y), self.x.shape[-1]

    def cells(self, site_table: pd.DataFrame) -> Ints:
        """Return the number of each site's cell, row by row, or -1 if it is off the grid."""
        height, width = self.shape
        if self.x.ndim == 2:
            rows, columns = site_table.reindex(columns=["row", "column"]).fillna(-1).to_numpy().T
        else:
            x, y = site_table.reindex(columns=Space(self.lonlat).columns).to_numpy(np.float64).T
            rows, columns = pd.Index(self.y).get_indexer(y), pd.Index(self.x).get_indexer(x)
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        return np.where(inside, rows * width + columns, -1).astype(np.int64)

    def field(self, values: Array, site_table: pd.DataFrame, *leading: str) -> "xr.DataArray":
        """Place values, whose last axis runs over the sites, on the grid. Other cells are NaN.

        `leading` names the other axes.
        """
        cells = self.cells(site_table)
        kind = np.result_type(values.dtype, np.float32)
        placed = np.full((*values.shape[:-1], self.shape[0] * self.shape[1]), np.nan, kind)
        placed[..., cells[cells >= 0]] = values[..., cells >= 0]
        return self.labelled(placed.reshape(*values.shape[:-1], *self.shape), *leading)

    def labelled(self, array: Any, *leading: str) -> "xr.DataArray":
        """Give the grid's CF coordinates to an array whose last axes are its rows and columns."""
        import xarray as xr

        across, along = Space(self.lonlat).columns
        dims = (along, across) if self.x.ndim == 1 else ("row", "column")
        coords: dict[str, Any] = {
            name: (dims if centres.ndim == 2 else name, centres, _CF_ATTRIBUTES[name])
            for name, centres in ((along, self.y), (across, self.x))
        }
        if self.crs:
            coords["crs"] = ((), 0, {"crs_wkt": self.crs})
        return xr.DataArray(array, coords, (*leading, *dims))


def _axis(numbers: Ints, centres: Floats) -> Floats | None:
    """Return the one coordinate of each row or column, or None if its cells differ in it.

    A row or column that has no site is interpolated between its neighbours.
    """
    known, firsts, which = np.unique(numbers, return_index=True, return_inverse=True)
    own = centres[firsts]
    if not np.array_equal(own[which], centres) or len(np.unique(own)) < len(own):
        return None
    return np.asarray(np.interp(np.arange(known[0], known[-1] + 1), known, own))

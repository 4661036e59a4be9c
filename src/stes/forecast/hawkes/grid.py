"""The regular grid of cells on which events are counted."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from stes.forecast.hawkes.catalog import Catalog
from stes.model.space import EARTH_RADIUS_KM
from stes.runtime import Floats, Ints, LimitError

_KM_PER_DEGREE = math.radians(EARTH_RADIUS_KM)
_MOST_CELLS = 2**31


@dataclass(frozen=True)
class Grid:
    """A grid's cells are aligned to multiples of their width and height.

    On longitudes and latitudes they are equal in degrees, and square at the middle latitude.
    """

    width: float
    height: float
    first_column: int
    first_row: int
    """The south-west corner is at `first_column` widths and `first_row` heights from the origin."""
    columns: int
    rows: int
    cut: float | None
    """Longitudes are counted eastward from this one, which no event is near. None on the plane."""

    @classmethod
    def covering(cls, events: Catalog, cell: float) -> Self:
        """Return the smallest grid that covers the events, with cells of the size `cell`."""
        x, y, width, height, cut = events.x, events.y, cell, cell, None
        if events.space.lonlat:
            height, cut = cell / _KM_PER_DEGREE, _emptiest_meridian(x)
            width = height / max(math.cos(math.radians((y.min() + y.max()) / 2)), 0.01)
            x = _east_of(cut, x)
        if (np.ptp(x) / width + 1) * (np.ptp(y) / height + 1) > _MOST_CELLS:
            raise LimitError(f"The grid would have over {_MOST_CELLS:,} cells. Raise `cell=`.")
        west, east = (math.floor(edge / width) for edge in (x.min(), x.max()))
        south, north = (math.floor(edge / height) for edge in (y.min(), y.max()))
        return cls(width, height, west, south, east - west + 1, north - south + 1, cut)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self.rows, self.columns

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.rows * self.columns

    @property
    def centres(self) -> dict[str, Floats]:
        """The coordinates `y` and `x` of the cells' centres. Longitudes may run past 180."""
        return {
            "y": (self.first_row + np.arange(self.rows) + 0.5) * self.height,
            "x": (self.first_column + np.arange(self.columns) + 0.5) * self.width,
        }

    def positions(self, events: Catalog) -> Floats:
        """Return each event's (row, column) in cells from the south-west corner, with fractions."""
        x = events.x if self.cut is None else _east_of(self.cut, events.x)
        scaled = np.column_stack([events.y / self.height, x / self.width])
        return np.asarray(scaled - [self.first_row, self.first_column])

    def cells(self, events: Catalog) -> Ints:
        """Return the number of each event's cell, counted row by row, or -1 if it is outside."""
        row, column = np.floor(self.positions(events)).T
        is_inside = (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)
        return np.where(is_inside, row * self.columns + column, -1).astype(np.int64)


def _emptiest_meridian(lon: Floats) -> float:
    """Return -180, unless the events lie across it, and else the middle of their widest gap."""
    degrees = np.unique(np.floor(_east_of(-180, lon)))
    gaps = np.diff(degrees, append=degrees[0] + 360)
    return (
        -180.0 if gaps[-1] == gaps.max() else float(degrees[gaps.argmax()] + gaps.max() / 2 + 0.5)
    )


def _east_of(cut: float, lon: Floats) -> Floats:
    return np.asarray(lon - 360 * np.floor((lon - cut) / 360))

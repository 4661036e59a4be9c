"""This module extracts the types, positions and times of an event table as arrays."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from stes.model import LARGE_CODES, placeholders
from stes.model.space import Distance, Space, check_lonlat, in_degrees, in_true_space, wrapped
from stes.model.table.schema import clock_of, event_table
from stes.model.time import Clock, as_number
from stes.runtime import Array, Bools, Floats, InputError, Ints, counted, listing, warn

_PLACEHOLDERS: dict[bool, dict[float, float]] = {
    True: {0: 300.0, -1: 300.0},
    False: {0: 50_000.0, -1: 50_000.0} | {code: abs(code) / 2 for code in LARGE_CODES.tolist()},
}
"""Points such as (0, 0) often stand for a missing position.

For lon/lat (True) and planar (False) data, this maps each suspect coordinate to a distance. A point
counts as real if another event lies within that distance, as it may on a small plane.
"""


@dataclass(frozen=True)
class Located:
    """This class holds the rows of an event table that have a position and a time, as arrays.

    Every spatial analysis starts from it. Each array has an entry for each row of `table`.
    """

    table: pd.DataFrame
    type_names: tuple[str, ...]
    """These are the distinct event types, sorted. `types` holds indices into them."""
    types: Ints
    x: Floats
    y: Floats
    """`x` and `y` are a point's coordinates, or the centre of a shape's bounding box."""
    shapes: Array | None
    """This holds each row's Shapely geometry, or is None if only coordinates are given."""
    space: Space
    clock: Clock

    @classmethod
    def of(cls, table: Any, distance: Distance) -> Self:
        """Validate an event table, and drop rows with no position or time, with a warning.

        `distance` is the analysis's distance option. If it has a unit, such as km, geometry with no
        CRS is read as longitude and latitude.
        """
        table = event_table(table)
        x, y, shapes, space = _places(table, has_unit=as_number(distance) is None)
        types, names = pd.factorize(table["type"], sort=True)
        rows = cls(
            table, tuple(names), types.astype(np.int32), x, y, shapes, space, clock_of(table)
        )
        rows = rows.without(np.isnan(x) | np.isnan(y), "no place")
        if space.lonlat:
            check_lonlat(rows.x, rows.y)
        for value in _placeholders(rows):
            place = f"{'/'.join(space.columns)} ({value:.10g}, {value:.10g})"
            rows = rows.without(
                _points(rows, (rows.x == value) & (rows.y == value)),
                f"{place}, far from all the rest",
            )
        for axis, name in enumerate(space.columns):
            unknown = placeholders((rows.x, rows.y)[axis], degrees=space.lonlat)
            rows = rows.without(_points(rows, unknown), f"a placeholder such as 0 for its {name}")
        timeless = np.isnan(rows.ticks("start")) & np.isnan(rows.ticks("earliest"))
        return rows.without(timeless, "no start")

    @property
    def crs(self) -> str | None:
        """This is the coordinate reference system of `x`, `y` and `shapes`, or None if unknown."""
        name = getattr(self.table, "active_geometry_name", None) or "geometry"
        crs = None if self.shapes is None else getattr(self.table[name].array, "crs", None)
        if self.space.lonlat and (crs is None or crs == "EPSG:4326" or not in_degrees(crs)):
            return "EPSG:4326"
        return None if crs is None else str(crs.to_wkt())

    def ticks(self, column: str) -> Floats:
        """Return a time column in clock ticks, with NaN for blank cells or an absent column."""
        if column not in self.table:
            return np.full(len(self.table), np.nan)
        return self.clock.ticks(self.table[column])

    def without(self, unwanted: Bools, reason: str) -> Self:
        """Return a copy without the `unwanted` rows, and warn with their count and `reason`."""
        if not unwanted.any():
            return self
        warn(f"Left out {counted(int(unwanted.sum()), 'row')} of {len(unwanted):,} with {reason}.")
        kept = ~unwanted
        present, types = np.unique(self.types[kept], return_inverse=True)
        return replace(
            self,
            table=self.table[kept],
            type_names=tuple(self.type_names[code] for code in present),
            types=types.astype(np.int32),
            x=self.x[kept],
            y=self.y[kept],
            shapes=None if self.shapes is None else self.shapes[kept],
        )


def _places(table: pd.DataFrame, has_unit: bool) -> tuple[Floats, Floats, Array | None, Space]:
    # A GeoDataFrame's active geometry may go by any name.
    geometry = getattr(table, "active_geometry_name", None) or "geometry"
    options = [names for names in ([geometry], ["lon", "lat"], ["x", "y"]) if {*names} <= {*table}]
    if not options:
        raise InputError(
            "This job needs places: the columns lon and lat, x and y, or geometry. "
            f"The table has {listing(table.columns, 30)}."
        )
    names = next((names for names in options[:-1] if table[names[0]].notna().any()), options[-1])
    if names == [geometry]:
        shapes, space = in_true_space(table[geometry].array, has_unit)
        return *_centres(shapes, space), shapes, space
    x, y = names
    return table[x].to_numpy(), table[y].to_numpy(), None, Space(lonlat=x == "lon")


def _centres(shapes: Array, space: Space) -> tuple[Floats, Floats]:
    import shapely

    west, south, east, north = shapely.bounds(shapes).T
    x = (west + east) / 2
    if space.lonlat:
        check_lonlat(np.concatenate([west, east]), np.concatenate([south, north]))
        for row in np.flatnonzero(east - west > 180):
            lon = np.unwrap(shapely.get_coordinates(shapes[row])[:, 0], period=360)
            x[row] = wrapped((lon.min() + lon.max()) / 2)
    return x, (south + north) / 2


def _points(rows: Located, found: Bools) -> Bools:
    """Narrow a mask of rows to those that are points, and not lines or regions."""
    if found.any() and rows.shapes is not None:
        found[found] = [shape.length == 0 for shape in rows.shapes[found]]
    return found


def _placeholders(rows: Located) -> list[float]:
    """Return each value v for which the point (v, v) seems to stand for a missing position.

    Such a point is far from all other events, both absolutely and relative to their median
    nearest-neighbour distance.
    """
    space, reach = rows.space, _PLACEHOLDERS[rows.space.lonlat]
    suspect = rows.x == rows.y
    suspect[suspect] = np.isin(rows.x[suspect], list(reach))
    if suspect.all() or not suspect.any():
        return []
    values = np.unique(rows.x[suspect])
    others = space.cartesian(rows.x[~suspect], rows.y[~suspect])
    nearest = [np.linalg.norm(others - at, axis=1).min() for at in space.cartesian(values, values)]
    far = {
        float(value): gap for value, gap in zip(values, nearest, strict=True) if gap > reach[value]
    }
    if not far:
        return []
    from scipy.spatial import KDTree

    others = np.unique(others, axis=0)
    gaps = KDTree(others).query(others[:: len(others) // 1000 + 1], k=2)[0][:, 1]
    usual = np.median(gaps) if len(others) > 1 else 0
    return [value for value, gap in far.items() if gap > 3 * usual]

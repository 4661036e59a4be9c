"""The geometry of a grid: its cells' corners and areas, and whether it is periodic in longitude."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from stes.detection import Source
from stes.model import as_written
from stes.model.space import EARTH_RADIUS_KM, Space, check_lonlat, place_columns, wrapped
from stes.runtime import Floats, InputError, Ints, listing, warn

_LONLAT = "EPSG:4326"
_LONGEST_EDGE = 90
"""The longest polygon edge, in degrees. One over 180 would be read as circling the other way."""


@dataclass(frozen=True)
class Mesh:
    """The corners and areas of the cells of a rectilinear or curvilinear grid.

    A rectilinear grid is reordered so that x increases with the column, and y with the row.
    """

    sites: Ints
    """Each cell's row number in the series' site table, by grid row and column."""
    corners: Floats
    """The x and y of every corner, with one more row and column than there are cells."""
    areas: Floats
    """Each cell's area, in km² on a lon/lat grid and else in the coordinates' unit squared."""
    crs: Any
    wraps: bool = False
    """Whether the last column adjoins the first, as on a global grid."""
    stride: int = 1
    """The most cells of a row that one polygon edge may span. At 1, every corner is a vertex."""

    @property
    def space(self) -> Space:
        """The space, spherical or planar, in which the grid lies."""
        return Space(lonlat=self.crs == _LONLAT)

    @cached_property
    def moments(self) -> Floats:
        """Each cell's centre as a 3-D point, times its area. The three coordinates are rows."""
        corners = self.corners
        points = self.space.cartesian(*corners.reshape(-1, 2).T).reshape(*corners.shape[:2], 3)
        centres = (points[:-1, :-1] + points[:-1, 1:] + points[1:, :-1] + points[1:, 1:]) / 4
        return np.ascontiguousarray((centres * self.areas[..., None]).reshape(-1, 3).T)

    @classmethod
    def of(cls, source: Source) -> Self:
        """Build a grid's mesh from lon and lat, else x and y, else row and column numbers."""
        sizes = list(source.space.values())
        shape = sizes if len(sizes) == 2 else [size for size in sizes if size > 1]
        if len(shape) != 2:
            raise InputError(
                "Tracking needs a grid with two dimensions besides time, but this has "
                f"{listing(source.space) or 'none'}. Read it with stes.read_grid, and of several "
                "levels choose one."
            )
        sites, table = np.arange(shape[0] * shape[1]).reshape(shape), source.site_table
        places = place_columns(table)
        lonlat = "lon" in places
        crs = _LONLAT if lonlat else source.dataset.attrs.get("crs")
        if places:
            x, y = (table[name].to_numpy()[sites] for name in places)
        else:
            warn("The grid has no lon and lat, nor x and y, so places are column and row numbers.")
            y, x = np.indices(shape)
        if not all(axis.dtype.kind in "iuf" and np.isfinite(axis).all() for axis in (x, y)):
            raise InputError("Every cell of the grid needs numbers for its coordinates.")
        if lonlat:
            check_lonlat(x, y)
        if (x == x[:, :1]).all() and (y == y[:1]).all():
            sites, x, y = sites.T, x.T, y.T
        if (x == x[:1]).all() and (y == y[:, :1]).all():
            return cls._rectilinear(sites, as_written(x[0]), as_written(y[:, 0]), crs, lonlat)
        return cls._curvilinear(sites, x.astype(np.float64), y.astype(np.float64), crs, lonlat)

    @classmethod
    def _rectilinear(cls, sites: Ints, x: Floats, y: Floats, crs: Any, lonlat: bool) -> Self:
        x, columns, wraps = _eastward(x) if lonlat else (*np.unique(x, return_index=True), False)
        y, rows = np.unique(y, return_index=True)
        sides, levels = _cell_edges(x), _cell_edges(y)
        if wraps:
            sides[0] = (x[0] + x[-1] - 360) / 2
            sides[-1] = sides[0] + 360
        widths, heights, stride = np.diff(sides), np.diff(levels), len(x) + 1
        if lonlat:
            sides, levels = sides - 360 * (sides[-1] > 360), levels.clip(-90, 90)
            stride = max(1, int(_LONGEST_EDGE / widths.max()))
            widths = EARTH_RADIUS_KM * np.radians(widths)
            heights = EARTH_RADIUS_KM * np.diff(np.sin(np.radians(levels)))
        corners = np.stack(np.meshgrid(_tidy(sides), _tidy(levels)), axis=-1)
        return cls(
            sites[np.ix_(rows, columns)], corners, np.outer(heights, widths), crs, wraps, stride
        )

    @classmethod
    def _curvilinear(cls, sites: Ints, x: Floats, y: Floats, crs: Any, lonlat: bool) -> Self:
        """Build a curvilinear mesh, in 3-D coordinates to avoid the antimeridian and the poles."""
        space = Space(lonlat)
        centres = space.cartesian(x.ravel(), y.ravel()).reshape(*x.shape, 3)
        points = space.on_ground(_cell_edges(_cell_edges(centres).swapaxes(0, 1)).swapaxes(0, 1))
        corners = np.stack(space.coordinates(points), axis=-1)
        normals = np.cross(points[1:, 1:] - points[:-1, :-1], points[1:, :-1] - points[:-1, 1:])
        return cls(
            sites, corners, np.linalg.norm(normals, axis=-1) / 2, crs, lonlat and _joins(centres)
        )


def _tidy(axis: Floats) -> Floats:
    """Round coordinates to 13 significant digits, so that 0.15000000000000002 becomes 0.15."""
    return np.array([float(f"{value:.13g}") for value in axis])


def _eastward(lon: Floats) -> tuple[Floats, Ints, bool]:
    """Return the distinct longitudes from west to east, their columns, and whether they wrap."""
    lon, columns = np.unique(wrapped(lon).round(10), return_index=True)
    gaps = np.diff(lon, prepend=lon[-1] - 360)
    if len(lon) > 2 and gaps.max() < 1.5 * np.sort(gaps)[-2]:
        return lon, columns, True
    west = gaps.argmax()
    return np.append(lon[west:], lon[:west] + 360), np.roll(columns, -west), False


def _cell_edges(centres: Floats) -> Floats:
    """Return cell edges along the first axis: midway between centres, extrapolated at the ends."""
    if len(centres) == 1:
        return np.concatenate([centres - 0.5, centres + 0.5])
    first, last = 2 * centres[:1] - centres[1:2], 2 * centres[-1:] - centres[-2:-1]
    padded = np.concatenate([first, centres, last])
    return (padded[:-1] + padded[1:]) / 2


def _joins(centres: Floats) -> bool:
    """Return whether the last column adjoins the first, as on a global ocean model's grid."""
    across, along = (np.linalg.norm(centres[:, 0] - centres[:, at], axis=-1) for at in (-1, 1))
    return centres.shape[1] > 2 and bool(np.median(across) < 1.5 * np.median(along))

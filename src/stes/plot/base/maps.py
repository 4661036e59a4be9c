"""This module draws base maps: coasts and borders for lon/lat data, or equal planar axes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike

from stes.model.space import wrapped
from stes.plot.base import shores, style
from stes.runtime import Floats

WATER, LAND, SHORE = "#e3edf5", "#fbfaf6", "#93a5b3"
_MARGIN = 0.07
_ASPECT_LIMITS = (0.5, 0.9)
"""A map's height is kept between these two fractions of its width."""


@dataclass(frozen=True)
class View:
    """A view is the extent of a map. If it crosses the antimeridian, `east` exceeds 180.

    >>> view = View.around([179, -179], [50, 51], lonlat=True)
    >>> view.x([179, -179])
    array([179., 181.])
    """

    west: float
    east: float
    south: float
    north: float
    lonlat: bool

    @classmethod
    def around(cls, x: ArrayLike, y: ArrayLike, *, lonlat: bool) -> Self:
        """Return a view that contains the points, with a margin. At least one must be finite."""
        xs, ys = np.asarray(x, float), np.asarray(y, float)
        known = np.isfinite(xs) & np.isfinite(ys)
        west, east = _narrowest(xs[known]) if lonlat else (xs[known].min(), xs[known].max())
        south, north = ys[known].min(), ys[known].max()
        stretch = _stretch(south, north) if lonlat else 1.0
        width, height = east - west, (north - south) * stretch
        width = max(width, height / _ASPECT_LIMITS[1]) or 1.0
        height = max(height, width * _ASPECT_LIMITS[0])
        across = (width * (1 + 2 * _MARGIN) - (east - west)) / 2
        along = ((height + 2 * _MARGIN * width) / stretch - (north - south)) / 2
        south, north = south - along, north + along
        if lonlat:
            across = min(across, 182 - (east - west) / 2)
            south, north = max(south, -90), min(north, 90)
        return cls(west - across, east + across, south, north, lonlat)

    @property
    def stretch(self) -> float:
        """This is the map's aspect ratio: the drawn length of a unit of y over a unit of x."""
        return _stretch(self.south, self.north) if self.lonlat else 1.0

    def x(self, x: ArrayLike) -> Floats:
        """Convert x coordinates to map coordinates, wrapping longitudes into the view."""
        xs = np.asarray(x, float)
        start = (self.west + self.east) / 2 - 180
        return np.asarray((xs - start) % 360 + start) if self.lonlat else xs


@style.styled
def basemap(
    x: ArrayLike, y: ArrayLike, *, lonlat: bool = True, ax: Axes | None = None
) -> tuple[Axes, View]:
    """Draw an empty map around some points, on which you can plot your own data.

    Longitudes and latitudes get coastlines, lakes and borders, without a network connection. Planar
    coordinates get plain axes of equal scale.

    Parameters
    ----------
    x, y
        The coordinates of the points that the map must contain.
    lonlat
        Whether the coordinates are longitudes and latitudes, rather than planar.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    ax
        The axes of the map.
    view
        The map's extent. Plot points at `view.x(x)` and `y`, which wraps longitudes into the map.
    """
    view = View.around(x, y, lonlat=lonlat)
    shape = (view.north - view.south) * view.stretch / (view.east - view.west)
    ax = style.axes(ax, height=min(shape, 1) * (style.WIDTH - 0.8) + 0.9)
    ax.set(xlim=(view.west, view.east), ylim=(view.south, view.north), aspect=view.stretch)
    ax.spines[:].set_visible(True)
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 3, 5, 6, 10]))
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 3, 5, 6, 10]))
    if lonlat:
        _draw_geography(ax, view)
        ax.xaxis.set_major_formatter(lambda lon, _: _degrees(wrapped(lon), "WE"))
        ax.yaxis.set_major_formatter(lambda lat, _: _degrees(lat, "SN"))
    else:
        ax.set(xlabel="x", ylabel="y")
        ax.xaxis.set_major_formatter("{x:,.10g}")
        ax.yaxis.set_major_formatter("{x:,.10g}")
    return ax, view


def clear_land(ax: Axes) -> None:
    """Keep only a map's outlines, so that an image with `zorder=-1` shows through."""
    ax.set_facecolor("white")
    for ground in ax.findobj(lambda artist: artist.get_gid() == "ground"):
        ground.set(facecolor="none", edgecolor=style.INK)


def _narrowest(lon: Floats) -> tuple[float, float]:
    """Return the western and eastern ends of the shortest arc that contains all longitudes."""
    ring = np.unique(wrapped(lon))
    gaps = np.diff(ring, prepend=ring[-1] - 360)
    # Points all round the world keep the usual map, with Greenwich in the middle.
    first = int(gaps.argmax()) if gaps.max() > 45 else 0
    return ring[first], ring[first - 1] + (360 if first else 0)


def _stretch(south: float, north: float) -> float:
    """Return the aspect ratio that preserves shapes at the middle latitude, capped at 4."""
    return float(1 / max(np.cos(np.radians((south + north) / 2)), 0.25))


def _draw_geography(ax: Axes, view: View) -> None:
    bounds = view.west, view.east, view.south, view.north
    # Outlines are cut well outside the frame, so that a continent does not swell the file.
    frame = Bbox([[view.west, view.south], [view.east, view.north]]).expanded(1.1, 1.1)
    pieces = [
        (level, piece)
        for level, points in shores.outlines("gshhs", *bounds)
        if len(piece := Path(points).clip_to_bbox(frame).vertices)  # type: ignore[arg-type]
    ]
    ground = PolyCollection(
        [piece for _, piece in pieces],
        facecolors=[WATER if level == shores.LAKE else LAND for level, _ in pieces],
        edgecolors=SHORE,
        linewidths=0.4,
        zorder=0,
        gid="ground",
    )
    ax.set_facecolor(WATER)
    ax.add_collection(ground, autolim=False)
    widths = {"states": 0.4, "countries": 0.8} if view.east - view.west < 90 else {"countries": 0.3}
    for name, width in widths.items():
        lines = [points for _, points in shores.outlines(name, *bounds)]
        borders = LineCollection(lines, colors="#aaa59b", linewidths=width, zorder=0.1)
        ax.add_collection(borders, autolim=False)


def _degrees(value: float, sides: str) -> str:
    """Format a longitude or latitude with the letter of its hemisphere.

    >>> _degrees(-72.5, "WE"), _degrees(0, "SN")
    ('72.5°W', '0°')
    """
    size = round(abs(value), 6)
    return f"{size:.9g}°{'' if size in (0, 180) else sides[int(value > 0)]}"

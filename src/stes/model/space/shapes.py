"""This module repairs geometries, and unwraps those that cross the antimeridian or circle a pole.

On lon/lat data an edge is straight in longitude and latitude, and goes the short way round.
"""

from typing import Any

import numpy as np
import shapely

from stes.runtime import Array, Bools, Floats, counted, parallel_map, slices, warn

_SHAPES_PER_TASK = 4096


def mended(shapes: Array, lonlat: bool) -> Array:
    """Return a copy of the geometries in which invalid ones are repaired, with a warning.

    With `lonlat`, a shape that crosses the antimeridian gets continuous longitudes beyond ±180.

    >>> mended(np.array([shapely.box(179, 0, -179, 1)]), lonlat=True)[0].area
    2.0
    """
    shapes = shapes.copy()
    invalid = np.zeros(len(shapes), bool)
    if lonlat:
        west, _, east, _ = shapely.bounds(shapes).T
        for row in np.flatnonzero(east - west > 180):
            shapes[row], invalid[row] = _unwrapped(shapes[row])
    blocks = [shapes[block] for block in slices(len(shapes), _SHAPES_PER_TASK)]
    checked = parallel_map(_is_invalid, blocks, label="Checking shapes")
    invalid |= np.concatenate([invalid[:0], *checked])
    if invalid.any():
        warn(f"Repaired {counted(int(invalid.sum()), 'invalid shape')}, such as a bow-tie.")
        shapes[invalid] = _repaired(shapes[invalid])
    return shapes


def shifted(shapes: Any, degrees: float) -> Any:
    """Translate geometries east by `degrees` of longitude."""
    return shapely.transform(shapes, lambda points: points + np.array([degrees, 0]))


def cut_at_antimeridian(shapes: Array) -> Array:
    """Return a copy of the geometries with longitudes from -180 to 180, as GeoJSON requires.

    >>> cut_at_antimeridian(np.array([shapely.box(175, 0, 185, 1)]))[0].bounds
    (-180.0, 0.0, 180.0, 1.0)
    """
    shapes = shapes.copy()
    west, _, east, _ = shapely.bounds(shapes).T
    for row in np.flatnonzero((west < -180) | (east > 180)):
        whole = shapely.make_valid(shapes[row], method="structure")
        turns = (shifted(whole, degrees) for degrees in (-360, 0, 360))
        parts = shapely.get_parts([turn & shapely.box(-180, -90, 180, 90) for turn in turns])
        is_alike = shapely.get_dimensions(parts) == shapely.get_dimensions(whole)
        shapes[row] = shapely.union_all(parts[is_alike])
    return shapes


def _is_invalid(shapes: Array) -> Bools:
    return np.asarray(~shapely.is_valid(shapes))


def _repaired(shapes: Array) -> Array:
    """Make geometries valid, keeping all that a ring encloses, such as both halves of a bow-tie."""
    return np.asarray(shapely.make_valid(shapes, method="structure"))


def _unwrapped(shape: shapely.Geometry) -> tuple[shapely.Geometry, bool]:
    """Return the geometry with continuous longitudes, and whether it was invalid."""
    if hasattr(shape, "geoms") and not shape.is_empty:
        parts, invalid = zip(*map(_unwrapped, shape.geoms), strict=True)
        return shapely.GeometryCollection(_near_first(np.array(parts))), any(invalid)
    if not (np.abs(np.diff(shapely.get_coordinates(shape)[:, 0])) > 180).any():
        return shape, False
    if isinstance(shape, shapely.LineString):
        lon, lat = shapely.get_coordinates(shape).T
        return shapely.linestrings(lon + 360 * _turns(lon), lat), False
    areas = np.array([_enclosed(ring) for ring in shapely.get_rings(shape)])
    # Where it can, a ring keeps its vertices and their order, so that rotation changes nothing.
    shell, *holes = _near_first(shapely.get_exterior_ring(areas))
    if (whole := shapely.Polygon(shell, holes)).is_valid:
        return whole, False
    shell, *holes = _repaired(areas)
    copies = [shifted(np.array(holes), degrees) for degrees in (-720, -360, 0, 360, 720)]
    return shell - shapely.union_all(np.concatenate(copies)), bool(_is_invalid(areas).any())


def _near_first(parts: Array) -> list[shapely.Geometry]:
    """Shift each part by a multiple of 360 degrees, so that it lies nearest the first part."""
    west, _, east, _ = shapely.bounds(parts).T
    turns = np.nan_to_num(np.round((west[0] + east[0] - west - east) / 720))
    return [shifted(part, 360 * turn) for part, turn in zip(parts, turns, strict=True)]


def _turns(lon: Floats) -> Floats:
    """Return the multiple of 360 degrees to add to each longitude so that no step exceeds 180."""
    return np.append(0, -np.cumsum(np.round(np.diff(lon) / 360)))


def _enclosed(ring: shapely.LinearRing) -> shapely.Polygon:
    lon, lat = shapely.get_coordinates(ring).T
    steps, as_written = np.abs(np.diff(lon)), shapely.Polygon(ring)
    along_pole = (np.abs(lat[1:]) == 90) & (lat[1:] == lat[:-1])
    # An edge from -180 to 180 is the side of a belt, unless that would make no polygon.
    if ((steps <= 180) | np.isclose(steps, 360, rtol=1e-12)).all() and as_written.is_valid:
        return as_written
    turns = _turns(lon)
    if turns[-1] == 0:
        return shapely.Polygon(np.column_stack([lon + 360 * turns, lat]))
    if along_pole.any():
        turns[np.argmax(along_pole) + 1 :] -= turns[-1]
        return shapely.Polygon(np.column_stack([lon + 360 * turns, lat]))
    return _polar_cap(lon, lat)


def _polar_cap(lon: Floats, lat: Floats) -> shapely.Polygon:
    """Return the polar cap that a ring around the globe encloses, cut open along a meridian."""
    unwrapped = lon + 360 * _turns(lon)
    pole = np.copysign(90, np.trapezoid(lat, unwrapped) / (unwrapped[-1] - unwrapped[0]))
    vertices = len(lon) - 1
    order = (np.argmax(lat * pole) + np.arange(vertices + 1)) % vertices
    lon, lat = lon[order] + 360 * _turns(lon[order]), lat[order]
    return shapely.Polygon([*zip(lon, lat, strict=True), (lon[-1], pole), (lon[0], pole)])

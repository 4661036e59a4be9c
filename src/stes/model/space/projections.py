"""Geometry in any coordinate system, into a space where its distances are true."""

from typing import Any

import numpy as np

from stes.model.space.distances import Space
from stes.runtime import Array

_DISTORTION = 0.005
"""A map that is farther from true scale gives way to the sphere, whose own error is about this."""

_LONGEST_EDGE, _HALF_THE_EQUATOR = 50e3, 20e6
"""In metres."""


def in_true_space(geometry: Any, has_unit: bool) -> tuple[Array, Space]:
    """The shapes of a geometry column, and their space. `has_unit` is of the job's distance."""
    crs = getattr(geometry, "crs", None)
    if crs is None:
        return np.asarray(geometry), Space(lonlat=has_unit and not _looks_projected(geometry))
    if crs.is_geographic:
        plain = geometry if in_degrees(crs) else geometry.to_crs("EPSG:4326")
        return np.asarray(plain), Space(lonlat=True)
    unit = crs.axis_info[0].unit_conversion_factor
    if has_unit and crs.is_projected and _is_distorted(geometry, unit):
        return np.asarray(_on_the_globe(geometry, unit)), Space(lonlat=True)
    return np.asarray(geometry), Space(False, unit / 1000)


def _looks_projected(geometry: Any) -> bool:
    """Whether most shapes are far beyond any longitude, so that a missing CRS is the fault."""
    import shapely

    beyond = (np.abs(shapely.bounds(np.asarray(geometry))) > 360).any(axis=1)
    return bool(2 * beyond.sum() > len(beyond))


def in_degrees(crs: Any) -> bool:
    """Plain longitudes and latitudes: no rotated pole, no other prime meridian, and no grads."""
    is_plain = crs.is_geographic and not crs.is_derived and crs.prime_meridian.longitude == 0
    return bool(is_plain and np.isclose(crs.axis_info[0].unit_conversion_factor, np.radians(1)))


def _is_distorted(geometry: Any, metres: float) -> bool:
    """Whether a projection's metre is no true one at some of the shapes, as on a world map."""
    from pyproj import Transformer

    crs, corners = geometry.crs, geometry.bounds.reshape(-1, 2)
    corners = corners[~np.isnan(corners[:, 0])]
    if not len(corners):
        return False
    outermost = corners[[*corners.argmin(axis=0), *corners.argmax(axis=0)]]
    # Places are complex numbers, from each of which we step one unit in four directions.
    places = np.repeat(outermost @ [1, 1j], 4)
    steps = places + np.tile(np.exp(1j * np.pi * np.arange(4) / 4), 4)
    to_globe = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform
    ends = np.array([*to_globe(places.real, places.imag), *to_globe(steps.real, steps.imag)])
    degrees = np.degrees(crs.geodetic_crs.axis_info[0].unit_conversion_factor)
    lengths = crs.get_geod().inv(*ends * degrees)[2]
    return not (np.abs(lengths / metres - 1) <= _DISTORTION).all()


def _on_the_globe(geometry: Any, metres: float) -> Any:
    """In longitudes and latitudes, with more corners, since a straight edge becomes a curve."""
    west, _, east, _ = geometry.bounds.T
    # More corners would cost a bow-tie one half, and send an edge over the date line the long way.
    is_plain = geometry.is_valid & ((east - west) * metres < _HALF_THE_EQUATOR)
    geometry = geometry.copy()
    geometry[is_plain] = geometry[is_plain].segmentize(_LONGEST_EDGE / metres)
    return geometry.to_crs("EPSG:4326")

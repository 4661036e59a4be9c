"""This module brings geometries from any CRS into a space in which their distances are accurate."""

from typing import Any

import numpy as np

from stes.model.space.distances import Space
from stes.runtime import Array

_DISTORTION = 0.005
"""A projection with a larger relative scale error is replaced by the sphere.

The spherical model's own error is about this large.
"""

_LONGEST_EDGE, _HALF_THE_EQUATOR = 50e3, 20e6
"""Both lengths are in metres."""


def in_true_space(geometry: Any, has_unit: bool) -> tuple[Array, Space]:
    """Return a geometry column's shapes, reprojected if necessary, and the `Space` they are in.

    `has_unit` says whether the user's distance option has a unit, as "30km" does. If it has, shapes
    with no CRS are read as longitude and latitude unless they look projected, and shapes in a
    projection that distorts distances are converted to longitude and latitude.
    """
    crs = getattr(geometry, "crs", None)
    if crs is None:
        return np.asarray(geometry), Space(lonlat=has_unit and not _looks_projected(geometry))
    if crs.is_geographic:
        plain = geometry if in_degrees(crs) else geometry.to_crs("EPSG:4326")
        return np.asarray(plain), Space(lonlat=True)
    unit = crs.axis_info[0].unit_conversion_factor
    if has_unit and crs.is_projected and _is_distorted(geometry, unit):
        return np.asarray(_to_lonlat(geometry, unit)), Space(lonlat=True)
    return np.asarray(geometry), Space(False, unit / 1000)


def _looks_projected(geometry: Any) -> bool:
    """Return whether most shapes have coordinates too large to be degrees."""
    import shapely

    beyond = (np.abs(shapely.bounds(np.asarray(geometry))) > 360).any(axis=1)
    return bool(2 * beyond.sum() > len(beyond))


def in_degrees(crs: Any) -> bool:
    """Return whether a CRS is longitude and latitude in degrees from Greenwich, unrotated."""
    is_plain = crs.is_geographic and not crs.is_derived and crs.prime_meridian.longitude == 0
    return bool(is_plain and np.isclose(crs.axis_info[0].unit_conversion_factor, np.radians(1)))


def _is_distorted(geometry: Any, metres: float) -> bool:
    """Return whether a projection's scale error is too large at the outermost shapes."""
    from pyproj import Transformer

    crs, corners = geometry.crs, geometry.bounds.reshape(-1, 2)
    corners = corners[~np.isnan(corners[:, 0])]
    if not len(corners):
        return False
    outermost = corners[[*corners.argmin(axis=0), *corners.argmax(axis=0)]]
    # Points are complex numbers here. Step one unit from each, in four directions.
    places = np.repeat(outermost @ [1, 1j], 4)
    steps = places + np.tile(np.exp(1j * np.pi * np.arange(4) / 4), 4)
    to_globe = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform
    ends = np.array([*to_globe(places.real, places.imag), *to_globe(steps.real, steps.imag)])
    degrees = np.degrees(crs.geodetic_crs.axis_info[0].unit_conversion_factor)
    lengths = crs.get_geod().inv(*ends * degrees)[2]
    return not (np.abs(lengths / metres - 1) <= _DISTORTION).all()


def _to_lonlat(geometry: Any, metres: float) -> Any:
    """Reproject to longitude and latitude, densifying edges first since they become curves."""
    west, _, east, _ = geometry.bounds.T
    # Densifying would drop half of a bow-tie, and send an antimeridian edge the long way round.
    is_plain = geometry.is_valid & ((east - west) * metres < _HALF_THE_EQUATOR)
    geometry = geometry.copy()
    geometry[is_plain] = geometry[is_plain].segmentize(_LONGEST_EDGE / metres)
    return geometry.to_crs("EPSG:4326")

"""Vector geometry, and conversion of closed paths on the plane or sphere to plane-sweep edges."""

import math
from typing import TypeAlias

import numpy as np

from stes.follow.regions.sweep_kernels import COLUMNS, HIGH, LOW, SIGN, SLOPE, X, copy_edge, covered
from stes.runtime import Floats, allocating, inlined, subroutine

Point: TypeAlias = tuple[float, float]
Vector: TypeAlias = tuple[float, float, float]
Segment: TypeAlias = tuple[float, float, float, float]

_LONGEST_STEP = 0.1
"""The longest great-circle step, in radians, when an edge is densified."""


@inlined
def weighted_sum(one: Vector, of_one: float, other: Vector, of_other: float) -> Vector:
    """Return the vector `one * of_one + other * of_other`."""
    return (
        one[0] * of_one + other[0] * of_other,
        one[1] * of_one + other[1] * of_other,
        one[2] * of_one + other[2] * of_other,
    )


@inlined
def dot(one: Vector, other: Vector) -> float:
    """Return the dot product of two vectors."""
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


@inlined
def cross(one: Vector, other: Vector) -> Vector:
    """Return the cross product of two vectors."""
    return (
        one[1] * other[2] - one[2] * other[1],
        one[2] * other[0] - one[0] * other[2],
        one[0] * other[1] - one[1] * other[0],
    )


@inlined
def distance(one: Vector, other: Vector) -> float:
    """Return the Euclidean distance between two points in three dimensions."""
    step = weighted_sum(one, 1.0, other, -1.0)
    return math.sqrt(dot(step, step))


@subroutine
def on_sphere(lon: float, lat: float) -> Vector:
    """Convert a longitude and latitude, in degrees, to a unit vector."""
    lon, lat = math.radians(lon), math.radians(lat)
    return math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)


@subroutine
def _lonlat(place: Vector, near: float) -> Point:
    """Convert a vector to degrees of longitude and latitude, within 180 of longitude `near`."""
    lon = math.degrees(math.atan2(place[1], place[0]))
    lat = math.degrees(math.atan2(place[2], math.sqrt(place[0] ** 2 + place[1] ** 2)))
    return lon + 360 * math.floor((near - lon) / 360 + 0.5), lat


@subroutine
def steps_along(start: Point, stop: Point, tolerance: float) -> int:
    """Count the great-circle arcs needed to follow a lon/lat edge within `tolerance` radians."""
    across, along = math.radians(abs(stop[0] - start[0])), math.radians(abs(stop[1] - start[1]))
    lowest = 0.0 if start[1] * stop[1] < 0 else min(abs(start[1]), abs(stop[1]))
    length = along + across * math.cos(math.radians(lowest))
    return 1 + int(
        max(math.sqrt(length * across / (4 * tolerance)), (across + along) / _LONGEST_STEP)
    )


@allocating
def flattened(places: list[Vector], anchors: list[Point], tolerance: float) -> list[Point]:
    """Convert a closed path of great-circle arcs to lon/lat, accurate to `tolerance` radians.

    Each point has an *anchor*, the vertex of the unbuffered shape that it lies beside. Where the
    path's longitude gains 360 degrees on its anchor's, the path has circled the nearer pole, and
    it is led back by way of that pole.
    """
    here = places[-1]
    path = [_lonlat(here, anchors[-1][0])]
    for number, goal in enumerate(places):
        ahead = goal
        while True:
            lon, lat = _lonlat(ahead, path[-1][0])
            if distance(here, ahead) * math.radians(abs(lon - path[-1][0])) > 5 * tolerance:
                ahead = weighted_sum(here, 0.5, ahead, 0.5)
                continue
            path.append((lon, lat))
            if distance(ahead, goal) == 0:
                break
            here, ahead = ahead, goal
        here = goal
        gained = 360 * math.floor((lon - anchors[number][0]) / 360 + 0.5)
        if gained:
            pole = math.copysign(90.0, anchors[number][1])
            path.append((lon, pole))
            path.append((lon - gained, pole))
            path.append((lon - gained, lat))
    return path


@allocating
def add_path(segments: list[Segment], path: list[Point], lonlat: bool) -> None:
    """Append a closed path's segments to a list, wrapping longitudes into -180 to 180.

    A path that meets the date line follows it to the north pole and comes down its other side.
    """
    x, y = path[-1]
    turn = math.floor(x / 360 + 0.5) if lonlat else 0
    for next_x, next_y in path:
        while lonlat and turn != math.floor(next_x / 360 + 0.5):
            side = 180.0 if math.floor(next_x / 360 + 0.5) > turn else -180.0
            cut_x = 360 * turn + side
            cut_y = y + (next_y - y) * (cut_x - x) / (next_x - x)
            segments.append((x - 360 * turn, y, side, cut_y))
            segments.append((side, cut_y, side, 90.0))
            segments.append((-side, 90.0, -side, cut_y))
            x, y, turn = cut_x, cut_y, turn + int(side / 180)
        segments.append((x - 360 * turn, y, next_x - 360 * turn, next_y))
        x, y = next_x, next_y


@allocating
def enclosed(segments: list[Segment], xy_tol: float) -> Floats:
    """Return the region in which some closed paths have a positive winding number."""
    edges, count = np.empty((len(segments), COLUMNS)), 0
    for x, y, next_x, next_y in segments:
        if y != next_y:
            edges[count, LOW], edges[count, HIGH] = min(y, next_y), max(y, next_y)
            edges[count, X], edges[count, SIGN] = (x, -1.0) if y < next_y else (next_x, 1.0)
            edges[count, SLOPE] = (next_x - x) / (next_y - y)
            count += 1
    in_order = np.empty((count, COLUMNS))
    for row, edge in enumerate(np.argsort(edges[:count, LOW])):
        copy_edge(edges, edge, in_order, row)
    return covered(in_order, 1.0, xy_tol)

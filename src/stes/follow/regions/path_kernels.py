"""Closed paths, on the plane or the sphere, into the edges that the sweep takes."""

import math
from typing import TypeAlias

import numpy as np

from stes.follow.regions.sweep_kernels import COLUMNS, HIGH, LOW, SIGN, SLOPE, X, copy_edge, covered
from stes.runtime import Floats, allocating, inlined, subroutine

Point: TypeAlias = tuple[float, float]
Vector: TypeAlias = tuple[float, float, float]
Segment: TypeAlias = tuple[float, float, float, float]

_LONGEST_STEP = 0.1
"""In radians."""


@inlined
def mix(one: Vector, of_one: float, other: Vector, of_other: float) -> Vector:
    """A weighted sum of two vectors."""
    return (
        one[0] * of_one + other[0] * of_other,
        one[1] * of_one + other[1] * of_other,
        one[2] * of_one + other[2] * of_other,
    )


@inlined
def dot(one: Vector, other: Vector) -> float:
    """The scalar product."""
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


@inlined
def cross(one: Vector, other: Vector) -> Vector:
    """The vector product."""
    return (
        one[1] * other[2] - one[2] * other[1],
        one[2] * other[0] - one[0] * other[2],
        one[0] * other[1] - one[1] * other[0],
    )


@inlined
def distance(one: Vector, other: Vector) -> float:
    """The length of the straight line between two places."""
    step = mix(one, 1.0, other, -1.0)
    return math.sqrt(dot(step, step))


@subroutine
def on_sphere(lon: float, lat: float) -> Vector:
    """A place as a unit vector."""
    lon, lat = math.radians(lon), math.radians(lat)
    return math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)


@subroutine
def _lonlat(place: Vector, near: float) -> Point:
    """A place's longitude, within 180 of `near`, and its latitude."""
    lon = math.degrees(math.atan2(place[1], place[0]))
    lat = math.degrees(math.atan2(place[2], math.sqrt(place[0] ** 2 + place[1] ** 2)))
    return lon + 360 * math.floor((near - lon) / 360 + 0.5), lat


@subroutine
def steps_along(start: Point, stop: Point, slack: float) -> int:
    """How many great-circle steps follow an edge to about `slack` radians."""
    across, along = math.radians(abs(stop[0] - start[0])), math.radians(abs(stop[1] - start[1]))
    lowest = 0.0 if start[1] * stop[1] < 0 else min(abs(start[1]), abs(stop[1]))
    length = along + across * math.cos(math.radians(lowest))
    return 1 + int(max(math.sqrt(length * across / (4 * slack)), (across + along) / _LONGEST_STEP))


@allocating
def flattened(places: list[Vector], anchors: list[Point], slack: float) -> list[Point]:
    """A closed path of great circles as longitudes and latitudes, true to `slack` radians.

    Each place has an anchor on the region that it surrounds. Where the path has gained a whole turn
    on its anchors it has gone round the nearer pole, and so it goes back by way of that pole.
    """
    here = places[-1]
    path = [_lonlat(here, anchors[-1][0])]
    for number, goal in enumerate(places):
        ahead = goal
        while True:
            lon, lat = _lonlat(ahead, path[-1][0])
            if distance(here, ahead) * math.radians(abs(lon - path[-1][0])) > 5 * slack:
                ahead = mix(here, 0.5, ahead, 0.5)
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
    """Add a closed path's segments. On the sphere they are folded into -180 to 180.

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
def enclosed(segments: list[Segment], noise: float) -> Floats:
    """The region that closed paths go round anticlockwise more often than clockwise."""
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
    return covered(in_order, 1.0, noise)

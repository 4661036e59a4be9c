"""Polygon buffering, on the plane or by true distance on the sphere.

A buffered shape is the union of the shape, a rectangle outside each edge, and a circular fan at
each convex corner. Their outlines add up to one *offset curve* beside each ring, and the plane
sweep finds the region that this curve encloses.
"""

import math
from typing import NamedTuple

from stes.follow.regions.path_kernels import (
    Point,
    Vector,
    add_path,
    cross,
    distance,
    dot,
    enclosed,
    flattened,
    on_sphere,
    steps_along,
    weighted_sum,
)
from stes.follow.regions.sweep_kernels import no_edges, union
from stes.runtime import Bools, Floats, Ints, allocating, kernel, subroutine

_ARC_STEP = math.pi / 2 / 12
"""The widest angle, in radians, that one segment of a rounded corner may span."""

_STRAIGHT = 1e-8
"""The angle in radians below which a turn counts as rounding error."""

_CORNERS_AT_ONCE = 100
_EDGES_PER_STRIP = 20


class Outlines(NamedTuple):
    """Polygons as flat arrays of rings, with the distance by which to buffer them.

    Every ring has the polygon's interior on its left.
    """

    points: Floats
    first_point: Ints
    """The offset of each ring in `points`, followed by the number of points."""
    first_ring: Ints
    """The number of each shape's first ring, followed by the number of rings."""
    buffer: float
    """The buffer distance, in coordinate units on the plane and radians on the sphere."""
    lonlat: bool
    xy_tol: float
    """The rounding error of a coordinate."""


class _Corner(NamedTuple):
    """A vertex of a ring, with the edge that leaves it."""

    point: Point
    place: Vector
    """The vertex in three-dimensional Cartesian coordinates."""
    outward: Vector
    """The outward unit normal of the edge that leaves the vertex."""
    length: float
    """The length of the edge that leaves the vertex."""


@kernel
def orient(points: Floats, first_point: Ints, is_hole: Bools) -> None:
    """Orient exterior rings anticlockwise and holes clockwise, in place."""
    for ring in range(len(is_hole)):
        first, last = first_point[ring], first_point[ring + 1] - 1
        area = 0.0
        for point in range(first, last):
            width = points[point, 0] + points[point + 1, 0] - 2 * points[first, 0]
            area += width * (points[point + 1, 1] - points[point, 1])
        while (area < 0) != is_hole[ring] and first < last:
            for axis in range(2):
                points[first, axis], points[last, axis] = points[last, axis], points[first, axis]
            first, last = first + 1, last - 1


@subroutine
def _path_tolerance(buffer: float) -> float:
    """Return the error, in radians, allowed when a curve on the sphere is approximated."""
    return max(1e-3 * buffer, 1e-9)


@allocating
def _ring(outlines: Outlines, ring: int) -> list[Point]:
    points = outlines.points[outlines.first_point[ring] : outlines.first_point[ring + 1]]
    return [(points[point, 0], points[point, 1]) for point in range(len(points))]


@allocating
def _corners(ring: list[Point], buffer: float, lonlat: bool, xy_tol: float) -> list[_Corner]:
    """List a ring's distinct vertices. On the sphere, densify it so great circles can join them."""
    points, places = ring[:0], [(0.0, 0.0, 0.0)][:0]
    apart = math.radians(xy_tol) if lonlat else xy_tol
    x, y = ring[-1]
    for next_x, next_y in ring:
        steps = steps_along((x, y), (next_x, next_y), _path_tolerance(buffer)) if lonlat else 1
        for left in range(steps - 1, -1, -1):
            point = next_x + (x - next_x) * left / steps, next_y + (y - next_y) * left / steps
            place = on_sphere(point[0], point[1]) if lonlat else (point[0], point[1], 0.0)
            if len(places) == 0 or distance(place, places[-1]) > apart:
                points.append(point)
                places.append(place)
        x, y = next_x, next_y
    count = len(places)
    while count > 1 and distance(places[0], places[count - 1]) <= apart:
        count -= 1
    if count == 1:
        east = on_sphere(points[0][0] + 90, 0.0) if lonlat else (1.0, 0.0, 0.0)
        return [_Corner(points[0], places[0], east, 0.0)]
    return [
        _corner(points[at], places[at], places[(at + 1) % count], lonlat) for at in range(count)
    ]


@subroutine
def _corner(point: Point, place: Vector, following: Vector, lonlat: bool) -> _Corner:
    right = cross(weighted_sum(following, 1.0, place, -1.0), place if lonlat else (0.0, 0.0, 1.0))
    length = math.sqrt(dot(right, right))
    return _Corner(point, place, weighted_sum(right, 1 / length, right, 0.0), length)


@allocating
def _offset_curve(
    corners: list[_Corner], numbers: range, buffer: float, lonlat: bool
) -> tuple[list[Vector], list[Point]]:
    """Return the offset curve around some corners, and the corner behind each of its points."""
    keep, reach = (math.cos(buffer), math.sin(buffer)) if lonlat else (1.0, buffer)
    places, anchors = [corners[0].place][:0], [corners[0].point][:0]
    for number in numbers:
        before, corner = corners[(number - 1) % len(corners)], corners[number % len(corners)]
        onward = cross(corner.place if lonlat else (0.0, 0.0, 1.0), before.outward)
        sine, cosine = dot(corner.outward, onward), dot(corner.outward, before.outward)
        turn = 2 * math.pi if len(corners) == 1 else math.atan2(sine, cosine)
        if turn < _STRAIGHT - math.pi:  # the tip of a line
            turn += 2 * math.pi
        places.append(weighted_sum(corner.place, keep, before.outward, reach))
        steps = math.ceil(turn / _ARC_STEP - 1e-6)
        for step in range(1, steps):
            angle = turn * step / steps
            outward = weighted_sum(before.outward, math.cos(angle), onward, math.sin(angle))
            places.append(weighted_sum(corner.place, keep, outward, reach))
        # The detour by a concave corner is needless where two rectangles of this path cover it.
        is_slight = cosine > 0 and -2 * sine * reach < min(before.length, corner.length)
        if turn < -_STRAIGHT and not (is_slight and numbers.start < number < numbers.stop - 1):
            places.append(corner.place)
        places.append(weighted_sum(corner.place, keep, corner.outward, reach))
        while len(anchors) < len(places):
            anchors.append(corner.point)
    return places, anchors


@allocating
def _path(places: list[Vector], anchors: list[Point], buffer: float, lonlat: bool) -> list[Point]:
    if lonlat:
        return flattened(places, anchors, _path_tolerance(buffer))
    return [(place[0], place[1]) for place in places]


@allocating
def _strip(corners: list[_Corner], first: int, buffer: float, lonlat: bool) -> list[Point]:
    """Outline the buffer along a short run of edges. It overlaps the strips on either side."""
    last = min(first + _EDGES_PER_STRIP, len(corners))
    places, anchors = _offset_curve(corners, range(first, last + 1), buffer, lonlat)
    for number in range(last, first - 1, -1):
        places.append(corners[number % len(corners)].place)
        anchors.append(corners[number % len(corners)].point)
    return _path(places, anchors, buffer, lonlat)


@allocating
def buffered(outlines: Outlines, shape: int) -> Floats:
    """Return the region within the buffer distance of one shape, as plane-sweep edges."""
    buffer, lonlat, xy_tol = outlines.buffer, outlines.lonlat, outlines.xy_tol
    first, stop = outlines.first_ring[shape], outlines.first_ring[shape + 1]
    at_once = outlines.first_point[stop] - outlines.first_point[first] <= _CORNERS_AT_ONCE
    segments, parts = [(0.0, 0.0, 0.0, 0.0)][:0], [no_edges()]
    for ring in range(first, stop):
        path = _ring(outlines, ring)
        if buffer > 0:
            corners = _corners(path, buffer, lonlat, xy_tol)
            if at_once or len(corners) <= 2:
                places, anchors = _offset_curve(corners, range(len(corners)), buffer, lonlat)
                path = _path(places, anchors, buffer, lonlat)
            else:
                # One path beside a ragged ring would cross itself too often.
                places = [corner.place for corner in corners]
                path = _path(places, [corner.point for corner in corners], buffer, lonlat)
                for at in range(0, len(corners), _EDGES_PER_STRIP):
                    strip = segments[:0]
                    add_path(strip, _strip(corners, at, buffer, lonlat), lonlat)
                    parts.append(enclosed(strip, xy_tol))
        add_path(segments, path, lonlat)
    while len(parts) > 1:
        parts.append(no_edges())
        parts = [union(parts[at], parts[at + 1], xy_tol) for at in range(0, len(parts) - 1, 2)]
    return union(enclosed(segments, xy_tol), parts[0], xy_tol)

"""Polygon union, intersection and area, all by one plane sweep from south to north.

A *region* is an array of edges, a row each, sorted by their lower ends. Horizontal edges are not
needed and not kept. Going east, an edge's `SIGN` is 1 where the region begins and -1 where it
ends, so the running sum of signs counts the regions that cover a point.

`xy_tol` is the rounding error of a coordinate. Edges that are closer than that coincide.
"""

import math

import numpy as np

from stes.runtime import Array, Floats, allocating, inlined, subroutine

LOW, HIGH, X, SLOPE, SIGN = range(5)
"""The columns of an edge: its ends' y, its lower end's x, dx/dy, and its sign."""
COLUMNS = 5

WEST, SOUTH, EAST, NORTH = range(4)


@allocating
def no_edges() -> Floats:
    """Return the empty region, an edge array with no rows."""
    return np.empty((0, COLUMNS))


@inlined
def _x_at(edges: Floats, edge: int, y: float) -> float:
    return float(edges[edge, X] + (y - edges[edge, LOW]) * edges[edge, SLOPE])


@inlined
def copy_edge(source: Floats, edge: int, target: Floats, row: int) -> None:
    """Copy an edge to a row of `target`."""
    for column in range(COLUMNS):
        target[row, column] = source[edge, column]


@inlined
def _copy_part(source: Floats, edge: int, low: float, target: Floats, row: int) -> None:
    """Copy the part of an edge that is above `low`."""
    copy_edge(source, edge, target, row)
    target[row, X] = _x_at(source, edge, low)
    target[row, LOW] = low


@inlined
def _first_crossing(
    edges: Floats, order: Array, count: int, y: float, top: float, inset: float
) -> tuple[int, float]:
    """Find the lowest crossing of two adjacent edges on the sweep line, between `y` and `top`.

    Returns the western edge's position in `order` and the crossing's y, or -1 and `top` if none.
    """
    first, lowest, xy_tol = -1, top, abs(inset)
    right_x = -math.inf
    for place in range(count):
        left_x, right = right_x, order[place]
        right_x = _x_at(edges, right, top) + inset * edges[right, SIGN]
        if left_x - right_x > xy_tol:
            gap = _x_at(edges, right, y) - _x_at(edges, order[place - 1], y)
            crossing = y + (top - y) * gap / (gap + left_x - right_x) if gap > xy_tol else y
            if first < 0 or crossing < lowest:
                first, lowest = place - 1, min(crossing, top)
    return first, lowest


@allocating
def _sweep(edges: Floats, depth: float, inset: float, outline: Floats) -> int:
    """Write to `outline` the boundary of the area that is covered at least `depth` times.

    Returns the number of edges written, or -1 if they do not fit. Between one edge end and the
    next, the edges on the sweep line change order only when neighbours cross. Each swap undoes
    an inversion, so rounding cannot make the sweep fail.
    """
    order = np.empty(len(edges), np.uint32)  # the edges on the sweep line, from west to east
    row_of = np.empty(len(edges), np.int64)  # each one's row in `outline`, while it is part of it
    count = entered = written = 0
    y = -math.inf
    while count > 0 or entered < len(edges):
        top, kept = math.inf, 0
        for place in range(count):
            edge = order[kept] = order[place]
            goes_on = edges[edge, HIGH] > y
            kept += goes_on
            top = min(top, edges[edge, HIGH] if goes_on else math.inf)
        count = kept
        while entered < len(edges) and edges[entered, LOW] <= y:
            place = count
            while place > 0 and _x_at(edges, order[place - 1], y) > edges[entered, X]:
                order[place] = order[place - 1]
                place -= 1
            order[place], row_of[entered] = entered, -1
            top = min(top, edges[entered, HIGH])
            count, entered = count + 1, entered + 1
        if entered < len(edges):
            top = min(top, edges[entered, LOW])

        while True:
            swap, until = _first_crossing(edges, order, count, y, top, inset)
            if written + count > len(outline):
                return -1
            cover = 0.0
            for place in range(count if until > y else 0):
                edge = order[place]
                bounds = cover + 0.5 * edges[edge, SIGN] == depth - 0.5
                cover += edges[edge, SIGN]
                if bounds and row_of[edge] < 0:
                    _copy_part(edges, edge, y, outline, written)
                    row_of[edge], written = written, written + 1
                elif not bounds and row_of[edge] >= 0:
                    outline[row_of[edge], HIGH], row_of[edge] = y, -1
            y = until
            if swap < 0:
                break
            order[swap], order[swap + 1] = order[swap + 1], order[swap]
    return written


@allocating
def covered(edges: Floats, depth: float, inset: float) -> Floats:
    """Return the area that is covered by at least `depth` of the regions in `edges`.

    Where edges coincide, an `inset` of `xy_tol` drops slivers, and `-xy_tol` closes cracks.
    """
    room = 2 * len(edges)
    while True:
        outline = np.empty((room, COLUMNS))
        written = _sweep(edges, depth, inset, outline)
        if written >= 0:
            return outline[:written]
        room *= 4


@allocating
def _merged(one: Floats, other: Floats, south: float, north: float) -> Floats:
    """Merge two regions' edges into one sorted array, clipped at `south` and `north`."""
    edges = np.empty((len(one) + len(other), COLUMNS))
    from_one = from_other = count = 0
    for _ in range(len(edges)):
        if from_other == len(other) or (
            from_one < len(one) and one[from_one, LOW] <= other[from_other, LOW]
        ):
            _copy_part(one, from_one, max(one[from_one, LOW], south), edges, count)
            from_one += 1
        else:
            _copy_part(other, from_other, max(other[from_other, LOW], south), edges, count)
            from_other += 1
        if edges[count, LOW] >= north:
            break
        edges[count, HIGH] = min(edges[count, HIGH], north)
        count += edges[count, HIGH] > south
    return edges[:count]


@allocating
def union(one: Floats, other: Floats, xy_tol: float) -> Floats:
    """Return the union of two regions."""
    if len(one) == 0 or len(other) == 0:
        return one if len(one) else other
    return covered(_merged(one, other, -math.inf, math.inf), 1.0, -xy_tol)


@allocating
def shared_area(
    one: Floats, other: Floats, south: float, north: float, lonlat: bool, xy_tol: float
) -> float:
    """Return the area of two regions' intersection between `south` and `north`.

    Regions that only touch share an area of 0.
    """
    both = covered(_merged(one, other, south, north), 2.0, xy_tol)
    tallest = length = 0.0
    for edge in range(len(both)):
        height = both[edge, HIGH] - both[edge, LOW]
        tallest, length = max(tallest, height), length + height * (1 + abs(both[edge, SLOPE]))
    is_sliver = tallest <= xy_tol or _flat_area(both) <= xy_tol * length
    return 0.0 if is_sliver else area(both, lonlat)


@subroutine
def area(edges: Floats, lonlat: bool) -> float:
    """Return a region's area by Green's theorem, as the signed sum of the areas west of its
    edges.
    """
    return _true_area(edges) if lonlat else _flat_area(edges)


@inlined
def _middle(edges: Floats, edge: int) -> float:
    """Return the x of an edge's midpoint, relative to the first vertex to preserve precision."""
    half_height = (edges[edge, HIGH] - edges[edge, LOW]) / 2
    return float(edges[edge, X] - edges[0, X] + edges[edge, SLOPE] * half_height)


@subroutine
def _flat_area(edges: Floats) -> float:
    total = 0.0
    for edge in range(len(edges)):
        total -= edges[edge, SIGN] * _middle(edges, edge) * (edges[edge, HIGH] - edges[edge, LOW])
    return total


@subroutine
def _true_area(edges: Floats) -> float:
    """Return the area of a lon/lat region on the unit sphere, in steradians."""
    total = 0.0
    for edge in range(len(edges)):
        half = math.radians(edges[edge, HIGH] - edges[edge, LOW]) / 2
        lon, lat = math.radians(_middle(edges, edge)), math.radians(edges[edge, LOW]) + half
        upright = lon * math.cos(lat) * math.sin(half)
        lean = edges[edge, SLOPE] * math.sin(lat) * (math.sin(half) - half * math.cos(half))
        total -= 2 * edges[edge, SIGN] * (upright - lean)
    return total


@subroutine
def box(edges: Floats) -> tuple[float, float, float, float]:
    """Return the bounding box (west, south, east, north) of a region that is not empty."""
    west, east, north = math.inf, -math.inf, -math.inf
    for edge in range(len(edges)):
        upper_x = _x_at(edges, edge, edges[edge, HIGH])
        west, east = min(west, edges[edge, X], upper_x), max(east, edges[edge, X], upper_x)
        north = max(north, edges[edge, HIGH])
    return west, edges[0, LOW], east, north

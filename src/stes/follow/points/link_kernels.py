"""The sweep through time that finds which points follow which, using a spatial hash grid."""

import math

import numpy as np

from stes.runtime import Floats, Ints, inlined, kernel


@inlined
def cell_of(coordinate: float, width: float) -> int:
    """Return the index, along one axis, of the grid cell that contains a coordinate."""
    return math.floor(coordinate / width + 0.5)


@inlined
def bucket_of(x: int, y: int, z: int, buckets: int) -> int:
    """Hash a grid cell to one of `buckets` slots, where `buckets` is a power of two."""
    # The factors are 1, 2 and 4 modulo 8, so cells that touch never share a bucket.
    return (x + y * 73_856_098 + z * 19_349_668) & (buckets - 1)


@kernel
def sweep(
    leader_points: Floats,
    leader_times: Floats,
    points: Floats,
    times: Floats,
    radius: float,
    within: float,
    width: float,
    counts: Ints,
    followers: Ints,
) -> int:
    """Find each leader's followers among some points. Both sets are in time order.

    The sweep goes back in time and pushes each point on the front of its grid cell's linked
    list. Each list is thus in time order, and a leader reads it only as far as `within`. Cells
    are `width` wide, which must be over twice `radius`.

    `counts` gets each leader's number of followers, and `followers` is filled from its end.
    Returns the position of the first follower written, or -1 if they do not fit.
    """
    buckets = 8
    while buckets < min(2 * len(times), 1 << 22):
        buckets *= 2
    front = np.full(buckets, -1, np.int32)
    behind = np.empty(len(times), np.int32)
    chained, free = len(times), len(followers)
    for leader in range(len(counts) - 1, -1, -1):
        time = leader_times[leader]
        while chained > 0 and times[chained - 1] > time:
            chained -= 1
            x, y, z = points[chained, 0], points[chained, 1], points[chained, 2]
            bucket = bucket_of(cell_of(x, width), cell_of(y, width), cell_of(z, width), buckets)
            behind[chained] = front[bucket]
            front[bucket] = chained

        x, y, z = leader_points[leader, 0], leader_points[leader, 1], leader_points[leader, 2]
        was_free = free
        for column in range(cell_of(x - radius, width), cell_of(x + radius, width) + 1):
            for row in range(cell_of(y - radius, width), cell_of(y + radius, width) + 1):
                for layer in range(cell_of(z - radius, width), cell_of(z + radius, width) + 1):
                    other = front[bucket_of(column, row, layer, buckets)]
                    while other >= 0 and times[other] - time <= within:
                        if free == 0:
                            return -1
                        dx, dy = points[other, 0] - x, points[other, 1] - y
                        dz = points[other, 2] - z
                        followers[free - 1] = other
                        free -= int(dx * dx + dy * dy + dz * dz <= radius * radius)
                        other = behind[other]
        counts[leader] = was_free - free
    return free

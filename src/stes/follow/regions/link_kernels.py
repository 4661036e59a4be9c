"""Filter and refine: find the windows whose bounding boxes meet, then measure their overlap."""

import math

import numpy as np

from stes.follow.regions.sweep_kernels import EAST, NORTH, SOUTH, WEST, shared_area
from stes.follow.regions.window_kernels import Windows
from stes.runtime import Floats, Ints, allocating, kernel, subroutine

MEASURES = ("j*", "j", "omax", "omin")
_J_STAR, _J, _OMAX, _OMIN = range(4)

INSTANT = 4
"""The duration given to an instantaneous slice, as a multiple of the time tolerance.

It is long enough to be detected, and too short to add to a volume.
"""

OPENS, CLOSES = 4, 5
"""The columns of a window's start and end times, after the four of its bounding box."""


@kernel
def candidates(
    tails: Floats, tail_start: Floats, heads: Floats, start: Floats, lonlat: bool, time_tol: float
) -> Ints:
    """Find the tail and head windows whose space-time bounding boxes intersect.

    The rows of `tails` and `heads` are the boxes, in order of their regions' starts, `tail_start`
    and `start`. A head's region must start after the tail's. Returns the row numbers of the pairs,
    with shape (2, pairs).
    """
    found, later = [0][:0], 0
    for tail in range(len(tails)):
        while later < len(heads) and start[later] <= tail_start[tail]:
            later += 1
        for head in range(later, len(heads)):
            delay = start[head] - tail_start[tail]
            if delay + heads[head, OPENS] + time_tol >= tails[tail, CLOSES]:  # all open as early
                break
            west = heads[head, WEST] - tails[tail, EAST]
            east = heads[head, EAST] - tails[tail, WEST]
            turns = math.floor(east / 360) if lonlat else 0
            if (
                (west <= 360 * turns)
                & (east >= 360 * turns)
                & (heads[head, SOUTH] <= tails[tail, NORTH])
                & (heads[head, NORTH] >= tails[tail, SOUTH])
                & (delay + heads[head, CLOSES] - time_tol > tails[tail, OPENS])
            ):
                found.append(tail)
                found.append(head)
    pairs = np.empty((2, len(found) // 2), np.int64)
    for place in range(len(found)):
        pairs[place % 2, place // 2] = found[place]
    return pairs


@allocating
def _overlap(
    tails: Windows, tail: int, heads: Windows, head: int, lonlat: bool, xy_tol: float
) -> float:
    """Return the area of the intersection of one tail frame and one head frame."""
    west = max(tails.boxes[tail, WEST], heads.boxes[head, WEST])
    south = max(tails.boxes[tail, SOUTH], heads.boxes[head, SOUTH])
    east = min(tails.boxes[tail, EAST], heads.boxes[head, EAST])
    north = min(tails.boxes[tail, NORTH], heads.boxes[head, NORTH])
    if west >= east or south >= north:
        return 0.0
    one = tails.edges[tails.first_edge[tail] : tails.first_edge[tail + 1]]
    other = heads.edges[heads.first_edge[head] : heads.first_edge[head + 1]]
    return shared_area(one, other, south, north, lonlat, xy_tol)


@subroutine
def _volume(windows: Windows, instance: int) -> float:
    """Return the space-time volume of an instance's window: its area integrated over time."""
    volume = 0.0
    for frame in range(windows.first_frame[instance], windows.first_frame[instance + 1]):
        volume += windows.areas[frame] * (windows.closes[frame] - windows.opens[frame])
    return volume


@subroutine
def _ratio(measure: int, shared: float, tail: float, head: float) -> float:
    if measure == _OMAX:
        return shared / max(tail, head)
    return shared / (min(tail, head) if measure == _OMIN else tail + head - shared)


@kernel
def strengths(
    tails: Windows,
    leaders: Ints,
    heads: Windows,
    followers: Ints,
    delays: Floats,
    measure: int,
    lonlat: bool,
    xy_tol: float,
    time_tol: float,
) -> Floats:
    """Compute the link strength of each candidate pair, or 0 if its windows do not overlap.

    `delays` gives the time from each leader's start to its follower's, and `measure` is a
    position in `MEASURES`.
    """
    result = np.zeros(len(leaders))
    for pair in range(len(leaders)):
        leader, follower, delay = leaders[pair], followers[pair], delays[pair]
        tail, head = tails.first_frame[leader], heads.first_frame[follower]
        shared = tail_volume = head_volume = 0.0
        lasting = False
        while tail < tails.first_frame[leader + 1] and head < heads.first_frame[follower + 1]:
            since = max(tails.opens[tail], heads.opens[head] + delay)
            until = min(tails.closes[tail], heads.closes[head] + delay)
            weight, lasts = until - since, until - since > 2 * INSTANT * time_tol
            # Instants count, all alike, only as long as the windows have met for no longer.
            if weight > time_tol and (lasts or not lasting):
                overlap = _overlap(tails, tail, heads, head, lonlat, xy_tol)
                if overlap > 0:
                    if lasts and not lasting:
                        shared = tail_volume = head_volume = 0.0
                    lasting, weight = lasts, weight if lasts else 1.0
                    shared += weight * overlap
                    tail_volume += weight * tails.areas[tail]
                    head_volume += weight * heads.areas[head]
            if tails.closes[tail] <= until:
                tail += 1
            else:
                head += 1
        if lasting and measure != _J_STAR:
            tail_volume, head_volume = _volume(tails, leader), _volume(heads, follower)
        if shared > 0:
            result[pair] = min(_ratio(measure, shared, tail_volume, head_volume), 1.0)
    return result

"""Head and tail windows: at each time, the union of the buffered slices that are valid then."""

import math
from typing import NamedTuple

import numpy as np

from stes.follow.regions.buffer_kernels import Outlines, buffered
from stes.follow.regions.sweep_kernels import COLUMNS, area, box, copy_edge, no_edges, union
from stes.runtime import Floats, Ints, allocating, kernel


class ValidSlices(NamedTuple):
    """The slices of each region's window, with the period in which each is part of it.

    `shapes` are row numbers. `opens` and `closes` are in clock ticks since the region's start,
    and a region's slices are sorted by `opens`.
    """

    first_slice: Ints
    """The offset of each region's first slice, followed by the number of slices."""
    shapes: Ints
    opens: Floats
    closes: Floats


class Windows(NamedTuple):
    """The head or tail windows of some regions, each as a run of frames in time order.

    A *frame* is a period in which the window's shape does not change. It has a start (`opens`),
    an end (`closes`), an area, a bounding box and a run of plane-sweep edges.
    """

    first_frame: Ints
    opens: Floats
    closes: Floats
    areas: Floats
    boxes: Floats
    first_edge: Ints
    edges: Floats


@allocating
def _add_frames(
    frames: list[tuple[float, float, Floats]],
    regions: list[Floats],
    opens: Floats,
    closes: Floats,
    time_tol: float,
    xy_tol: float,
) -> None:
    """Append one region's frames to `frames`, by a sliding-window union of its slices.

    This takes three unions a slice, however many are valid at once. As in a queue made of two
    stacks, `older[k]` is the union of the k older slices that close last, and `newer` that of
    the slices that have opened since.
    """
    active = [0][:0]  # latest close first
    older, older_closes = [no_edges()], [math.inf]
    newer, newer_closes = no_edges(), math.inf
    entered, now = 0, -math.inf
    while len(active) > 0 or entered < len(opens):
        while len(active) > 0 and closes[active[-1]] <= now + time_tol:
            active.pop()
        while older_closes[-1] <= now + time_tol:
            older.pop()
            older_closes.pop()
        afresh = len(older) == 1 or newer_closes <= now + time_tol
        while entered < len(opens) and opens[entered] <= now + time_tol:
            place = 0
            while place < len(active) and closes[active[place]] > closes[entered]:
                place += 1
            active.insert(place, entered)
            if not afresh:
                newer = union(newer, regions[entered], xy_tol)
                newer_closes = min(newer_closes, closes[entered])
            entered += 1
        if afresh:
            older, older_closes = [no_edges()], [math.inf]
            newer, newer_closes = no_edges(), math.inf
            for number in active:
                older.append(union(older[-1], regions[number], xy_tol))
                older_closes.append(closes[number])
        until = min(older_closes[-1], newer_closes)
        if entered < len(opens):
            until = min(until, opens[entered])
        region = union(older[-1], newer, xy_tol)
        if len(region) > 0:
            frames.append((now, until, region))
        now = until


@kernel
def windows(outlines: Outlines, valid: ValidSlices, time_tol: float) -> Windows:
    """Buffer the slices of some regions and unite them into each region's window.

    Times within `time_tol` of each other count as equal.
    """
    first_frame = np.zeros(len(valid.first_slice), np.int64)
    frames = [(0.0, 0.0, no_edges())][:0]
    for instance in range(len(first_frame) - 1):
        first, stop = valid.first_slice[instance], valid.first_slice[instance + 1]
        regions = [buffered(outlines, shape) for shape in valid.shapes[first:stop]]
        opens, closes = valid.opens[first:stop], valid.closes[first:stop]
        _add_frames(frames, regions, opens, closes, time_tol, outlines.xy_tol)
        first_frame[instance + 1] = len(frames)
    return _packed(frames, first_frame, outlines.lonlat)


@allocating
def _packed(frames: list[tuple[float, float, Floats]], first_frame: Ints, lonlat: bool) -> Windows:
    count = len(frames)
    first_edge = np.zeros(count + 1, np.int64)
    for frame in range(count):
        first_edge[frame + 1] = first_edge[frame] + len(frames[frame][2])
    opens, closes, areas = np.empty(count), np.empty(count), np.empty(count)
    boxes, edges = np.empty((count, 4)), np.empty((first_edge[count], COLUMNS))
    for frame in range(count):
        opens[frame], closes[frame], region = frames[frame]
        areas[frame] = area(region, lonlat)
        boxes[frame, 0], boxes[frame, 1], boxes[frame, 2], boxes[frame, 3] = box(region)
        for edge in range(len(region)):
            copy_edge(region, edge, edges, first_edge[frame] + edge)
    return Windows(first_frame, opens, closes, areas, boxes, first_edge, edges)

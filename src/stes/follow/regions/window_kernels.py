"""Head and tail windows: at each time, the union of the grown slices that are held then."""

import math
from typing import NamedTuple

import numpy as np

from stes.follow.regions.buffer_kernels import Outlines, grown
from stes.follow.regions.sweep_kernels import COLUMNS, area, box, copy_edge, no_edges, union
from stes.runtime import Floats, Ints, allocating, kernel


class Holds(NamedTuple):
    """When each slice is part of its instance's window, in ticks since that instance's start."""

    first_slice: Ints
    """Of each instance, and one past the last. Its slices are in order of `opens`."""
    shapes: Ints
    opens: Floats
    closes: Floats


class Windows(NamedTuple):
    """Instances' windows, as frames in time order. During a frame a window is one region."""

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
    jitter: float,
    noise: float,
) -> None:
    """Slide along one instance's slices, at three unions a slice however many are held.

    As in a queue made of two stacks, `older[k]` is the union of the k older slices that close last,
    and `newer` that of the slices that have opened since.
    """
    held = [0][:0]  # latest close first
    older, older_closes = [no_edges()], [math.inf]
    newer, newer_closes = no_edges(), math.inf
    entered, now = 0, -math.inf
    while len(held) > 0 or entered < len(opens):
        while len(held) > 0 and closes[held[-1]] <= now + jitter:
            held.pop()
        while older_closes[-1] <= now + jitter:
            older.pop()
            older_closes.pop()
        afresh = len(older) == 1 or newer_closes <= now + jitter
        while entered < len(opens) and opens[entered] <= now + jitter:
            place = 0
            while place < len(held) and closes[held[place]] > closes[entered]:
                place += 1
            held.insert(place, entered)
            if not afresh:
                newer = union(newer, regions[entered], noise)
                newer_closes = min(newer_closes, closes[entered])
            entered += 1
        if afresh:
            older, older_closes = [no_edges()], [math.inf]
            newer, newer_closes = no_edges(), math.inf
            for number in held:
                older.append(union(older[-1], regions[number], noise))
                older_closes.append(closes[number])
        until = min(older_closes[-1], newer_closes)
        if entered < len(opens):
            until = min(until, opens[entered])
        region = union(older[-1], newer, noise)
        if len(region) > 0:
            frames.append((now, until, region))
        now = until


@kernel
def windows(outlines: Outlines, holds: Holds, jitter: float) -> Windows:
    """The windows of some instances. Times within `jitter` of each other are the same."""
    first_frame = np.zeros(len(holds.first_slice), np.int64)
    frames = [(0.0, 0.0, no_edges())][:0]
    for instance in range(len(first_frame) - 1):
        first, stop = holds.first_slice[instance], holds.first_slice[instance + 1]
        regions = [grown(outlines, shape) for shape in holds.shapes[first:stop]]
        opens, closes = holds.opens[first:stop], holds.closes[first:stop]
        _add_frames(frames, regions, opens, closes, jitter, outlines.noise)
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

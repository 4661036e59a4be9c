"""Tracks on a grid, from sets of cells."""

import math
from itertools import pairwise, product
from statistics import fmean as mean


def regions(frame, wraps, diagonal):
    """The connected sets of (row, column) in a frame of booleans."""
    columns = frame.shape[1]
    left = {
        (row, column) for row, column in product(*map(range, frame.shape)) if frame[row, column]
    }
    steps = [step for step in product((-1, 0, 1), repeat=2) if diagonal or 0 in step]
    while left:
        region, edge = set(), {left.pop()}
        while edge:
            region |= edge
            near = {(row + up, column + right) for row, column in edge for up, right in steps}
            edge = left & {(row, column % columns if wraps else column) for row, column in near}
            left -= edge
        yield frozenset(region)


def best(region, others):
    """The other region with the most cells in common, then the largest, then the first."""
    meeting = [other for other in others if other & region]
    return min(meeting, key=lambda o: (-len(o & region), -len(o), min(o)), default=None)


def tracks(frames, *, wraps=False, diagonal=False, min_cells=1):
    """{a track's (step, cells) in order: the (step, cells) it split from, and merged into}."""
    found = [[r for r in regions(f, wraps, diagonal) if len(r) >= min_cells] for f in frames] + [[]]
    result = {}
    for first, born in enumerate(found):
        for region in born:
            parent = best(region, found[first - 1])
            if parent and best(parent, born) == region:
                continue
            track = [(first, region)]
            while True:
                step, cells = track[-1]
                heir = best(cells, found[step + 1])
                if not heir or best(heir, found[step]) != cells:
                    break
                track.append((step + 1, heir))
            result[tuple(track)] = parent and (first - 1, parent), heir and (step + 1, heir)
    return result


def properties(track, values):
    """The summary of a track of (step, cells) on a planar grid of unit cells."""
    levels = [values[step][cell] for step, cells in track for cell in cells]
    centres = [(mean(c for _, c in cells), mean(r for r, _ in cells)) for _, cells in track]
    distance = sum(math.dist(*pair) for pair in pairwise(centres))
    return {
        "duration": len(track),
        "max_area": max(len(cells) for _, cells in track),
        "peak": max(levels),
        "lowest": min(levels),
        "mean": mean(levels),
        "first_x": centres[0][0],
        "last_y": centres[-1][1],
        "distance": distance,
        "speed": distance / (len(track) - 1) if len(track) > 1 else math.nan,
    }


def links(shapes, starts):
    """The pairs of reports of which each is the other's nearest in time, then largest, overlap."""
    ranks = {
        (a, b): (starts[b] - starts[a], -area)
        for a, b in product(range(len(shapes)), repeat=2)
        if starts[a] < starts[b] and (area := shapes[a].intersection(shapes[b]).area) > 0
    }
    return {
        (a, b)
        for (a, b), rank in ranks.items()
        if rank == min(other for (c, d), other in ranks.items() if a == c or b == d)
    }

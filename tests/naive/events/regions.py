"""Region links straight from their definition, with every window built by Shapely."""

from itertools import pairwise, permutations

import shapely


def links(table, *, buffer, tail_validity, head, tail, head_validity, measure, segments=64):
    """{(leader, follower): strength} for a planar table with numeric times."""
    born, heads, tails = {}, {}, {}
    for name, rows in table.groupby("id"):
        slices = list(zip(rows["start"], rows["end"], rows["geometry"], strict=True))
        slices = [piece for piece in slices if piece[1] > piece[0]] or slices
        first, last = min(piece[0] for piece in slices), max(piece[1] for piece in slices)
        head_end, tail_start = first + head * (last - first), last - tail * (last - first)
        born[name], heads[name], tails[name] = first, [], []
        for start, end, shape in slices:
            shape = shape.buffer(buffer, quad_segs=segments) if buffer else shape
            instant = start == end
            if start < head_end or start == first or head == 1:
                heads[name].append((start - head_validity, min(end, head_end), instant, shape))
            if end > tail_start or start >= tail_start:
                tails[name].append((max(start, tail_start), end + tail_validity, instant, shape))
    pairs = [(a, b) for a, b in permutations(born, 2) if born[a] < born[b]]
    found = {(a, b): _strength(tails[a], heads[b], measure) for a, b in pairs}
    return {pair: strength for pair, strength in found.items() if strength}


def _window(holds, time):
    return shapely.union_all(
        [
            shape
            for opens, closes, closed, shape in holds
            if opens <= time < closes or (closed and time == closes)
        ]
    )


def _volumes(tail, head, time, weight):
    one, other = _window(tail, time), _window(head, time)
    shared = (one & other).area
    return weight * shared * (shared > 1e-11), weight * one.area, weight * other.area


def _strength(tail, head, measure):
    times = sorted({time for hold in tail + head for time in hold[:2]})
    volumes = [_volumes(tail, head, (a + b) / 2, b - a) for a, b in pairwise(times)]
    lasting = any(shared for shared, _, _ in volumes)
    if not lasting:
        volumes = [_volumes(tail, head, time, 1) for time in times]
    if measure == "j*" or not lasting:
        volumes = [volume for volume in volumes if volume[0]]
    shared, one, other = (sum(volume[column] for volume in volumes) for column in range(3))
    whole = {"omax": max(one, other), "omin": min(one, other)}.get(measure, one + other - shared)
    return shared and shared / whole

"""What stands at a pattern's node, found by moving one event at a time and trying every match."""

import itertools
import math


def count_at(events, moved, pattern, node, distance, within):
    """Count the events that stand at `node` when each alone takes its time in `moved`.

    `events` are (type, time, x, y), and a time of None leaves one out. A single edge counts links.
    """
    nodes, edges = pattern

    def follows(a, b):
        return 0 < b[1] - a[1] <= within and math.dist(a[2:], b[2:]) <= distance

    total = 0
    for own, (event, time) in enumerate(zip(events, moved, strict=True)):
        if event[0] != nodes[node] or time is None:
            continue
        options = [[n for n, other in enumerate(events) if other[0] == name] for name in nodes]
        options[node] = [own]
        shifted = [*events[:own], (event[0], time, *event[2:]), *events[own + 1 :]]
        matches = (
            len(set(chosen)) == len(nodes)
            and all(follows(shifted[chosen[a]], shifted[chosen[b]]) for a, b in edges)
            for chosen in itertools.product(*options)
        )
        total += sum(matches) if len(edges) == 1 else any(matches)
    return total

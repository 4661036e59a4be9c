"""The near-repeat table, by looking at every pair of events."""

import math
from collections import Counter
from itertools import permutations


def band(value, edges):
    return next((edge for edge in edges if value <= edge), None)


def near_repeats(events, distances, delays):
    """Count links by (leader, follower, distance, delay). An event is (type, time, x, y)."""
    counts = Counter()
    for one, other in permutations(events, 2):
        far, late = band(math.dist(one[2:], other[2:]), distances), band(other[1] - one[1], delays)
        if other[1] > one[1] and far is not None and late is not None:
            counts[one[0], other[0], far, late] += 1
    return counts

"""Point links by trying every pair."""

import math


def great_circle_km(a, b):
    lon1, lat1, lon2, lat2 = map(math.radians, (*a, *b))
    across = math.cos(lat1) * math.cos(lat2) * math.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6371.0088 * math.asin(math.sqrt(min(1, math.sin((lat2 - lat1) / 2) ** 2 + across)))


def point_links(places, starts, distance, within, apart=math.dist):
    """The pairs (leader, follower) of positions."""
    return {
        (a, b)
        for a in range(len(places))
        for b in range(len(places))
        if 0 < starts[b] - starts[a] <= within and apart(places[a], places[b]) <= distance
    }

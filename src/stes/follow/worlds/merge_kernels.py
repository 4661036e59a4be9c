"""Greedy microclustering of event locations that are close in space and time.

See Maciąg, A Framework for Discovering Frequent Event Graphs from Uncertain Event-based
Spatio-temporal Data, Section 3.
"""

import numpy as np

from stes.follow.points.link_kernels import bucket_of, cell_of
from stes.runtime import Floats, Ints, kernel


@kernel
def greedy_microclusters(
    types: Ints, points: Floats, times: Floats, radius: float, within: float, width: float
) -> Ints:
    """Return the microcluster number of each location, given in order of type and time.

    A *founder* is a microcluster's first location. Each location joins the earliest founder of
    its type within `radius` and `within`, or else founds a microcluster. Each grid cell keeps a
    linked list of its founders, latest first. Cells are `width` wide, over twice `radius`, so
    each has only a few founders that are recent enough.
    """
    buckets = 8
    while buckets < len(times):
        buckets *= 2
    front, behind = np.full(buckets, -1, np.int64), np.empty(len(times), np.int64)
    clusters = np.empty(len(times), np.int64)
    count = oldest = 0
    for location in range(len(times)):
        while types[oldest] != types[location] or times[location] - times[oldest] > within:
            oldest += 1
        x, y, z = points[location, 0], points[location, 1], points[location, 2]
        cluster = count
        for column in range(cell_of(x - radius, width), cell_of(x + radius, width) + 1):
            for row in range(cell_of(y - radius, width), cell_of(y + radius, width) + 1):
                for layer in range(cell_of(z - radius, width), cell_of(z + radius, width) + 1):
                    founder = front[bucket_of(column, row, layer, buckets)]
                    while founder >= oldest:
                        dx, dy = points[founder, 0] - x, points[founder, 1] - y
                        dz = points[founder, 2] - z
                        if dx * dx + dy * dy + dz * dz <= radius * radius:
                            cluster = min(cluster, clusters[founder])
                        founder = behind[founder]
        clusters[location] = cluster
        if cluster == count:
            bucket = bucket_of(cell_of(x, width), cell_of(y, width), cell_of(z, width), buckets)
            behind[location], front[bucket] = front[bucket], location
            count += 1
    return clusters

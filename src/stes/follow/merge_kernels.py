"""The paper's microclustering."""

import numpy as np

from stes.model.arrays import Floats, Ints
from stes.model.compiled import kernel


@kernel
def gather(types: Ints, points: Floats, times: Floats, radius: float, within: float) -> Ints:
    """Number the microclusters of locations that are in order of type and time."""
    clusters = np.full(len(times), -1, np.int64)
    count = 0
    for first in range(len(times)):
        if clusters[first] >= 0:
            continue
        for other in range(first, len(times)):
            if types[other] != types[first] or times[other] - times[first] > within:
                break
            if clusters[other] < 0:
                squared = 0.0
                for axis in range(3):
                    squared += (points[other, axis] - points[first, axis]) ** 2
                if squared <= radius * radius:
                    clusters[other] = count
        count += 1
    return clusters

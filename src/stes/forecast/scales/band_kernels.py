"""The band of distance and delay in which each link lies, and counts of links by band."""

import numpy as np

from stes.runtime import Floats, Ints, kernel


@kernel
def classify(
    points: Floats,
    leaders: Ints,
    followers: Ints,
    delays: Floats,
    radii: Floats,
    limits: Floats,
    bands: Ints,
) -> None:
    """Write each link's `distance band * number of delay bands + delay band` to `bands`.

    `radii` and `limits` are the bands' inclusive upper edges. No link lies beyond the last.
    """
    for link in range(len(leaders)):
        one, other, square = leaders[link], followers[link], 0.0
        for axis in range(3):
            square += (points[one, axis] - points[other, axis]) ** 2
        far = late = 0
        for edge in range(len(radii) - 1):
            far += square > radii[edge] * radii[edge]
        for edge in range(len(limits) - 1):
            late += delays[link] > limits[edge]
        bands[link] = far * len(limits) + late


@kernel
def count_by_limit(
    bounds: Ints, others: Ints, tests: Ints, moments: Ints, latest: Ints, counts: Ints
) -> None:
    """Count, in many permutations at once, the pairs of places whose second is not too late.

    Place p's pairs are those from `bounds[p]` to `bounds[p + 1]`, with the places `others`.
    `moments` is the rank of the time at each (place, permutation), and `latest` the last rank that
    is within each (limit, rank). `counts` is by (the pair's entry in `tests`, limit, permutation).
    """
    limits = np.empty((len(latest), moments.shape[1]), moments.dtype)
    for place in range(len(bounds) - 1):
        if bounds[place] == bounds[place + 1]:
            continue
        for limit in range(len(latest)):
            for version in range(moments.shape[1]):
                limits[limit, version] = latest[limit, moments[place, version]]
        for pair in range(bounds[place], bounds[place + 1]):
            other, test = others[pair], tests[pair]
            for limit in range(len(latest)):
                for version in range(moments.shape[1]):
                    counts[test, limit, version] += (
                        moments[other, version] <= limits[limit, version]
                    )

"""The band of distance and delay in which each link lies."""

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

"""The search limits and grid cell size for finding neighbours in space and time."""

from stes.model import inclusive
from stes.runtime import Floats


def grid_reach(
    points: Floats, times: Floats, radius: float, within: float
) -> tuple[float, float, float]:
    """Return `radius` and `within`, widened to allow for rounding, and a grid cell's width."""
    extent = max(-points.min(initial=0), points.max(initial=0), 1e-100)
    radius = inclusive(min(radius, 4 * extent), extent)
    within = inclusive(within, max(-times.min(initial=0), times.max(initial=0)))
    return radius, within, max(2.001 * radius, 1e-9 * extent)

"""The static baseline of a forecast: each cell's past rate, smoothed."""

import numpy as np

from stes.forecast.hawkes.grid import Grid
from stes.runtime import Floats, Ints

_DEVIATIONS = (0, 0.3, 0.4, 0.5, 0.7, 1, 1.4, 2, 3, 4, 6, 8)
_EVEN_SHARE = 0.01
_HELD_OUT = 0.25


def static_baseline(cells: Ints, periods: float, grid: Grid) -> Floats:
    """Return each cell's expected count in a period, from the cells of past events in time order.

    The counts are smoothed by the Gaussian under which the last quarter of the events is likeliest,
    given the rest, and mixed with 1% of the mean.
    """
    earlier, later = np.split(cells, [round((1 - _HELD_OUT) * len(cells))])
    best = max(_DEVIATIONS, key=lambda each: np.log(_shares(earlier, each, grid)[later]).sum())
    return _shares(cells, best, grid) * max(len(cells), 0.5) / periods


def _shares(cells: Ints, deviation: float, grid: Grid) -> Floats:
    from scipy.ndimage import gaussian_filter

    counts = np.bincount(cells, minlength=grid.size).reshape(grid.shape) / max(len(cells), 1)
    shares = (1 - _EVEN_SHARE) * gaussian_filter(
        counts, deviation
    ).ravel() + _EVEN_SHARE / grid.size
    return np.asarray(shares / shares.sum())

"""Drift: a lasting change of a site's level against its neighbours, by a step or a ramp."""

from collections.abc import Iterator

import numpy as np

from stes.compare.quality.neighborhoods import Fault
from stes.model.matrix import EventMatrix
from stes.model.time import Clock, years_and_months
from stes.runtime import Array, Floats, Ints

_COMPARED = 5
_UNDATED_BLOCKS = 96
_FEWEST_BLOCKS = 30
_TESTS_PER_SITE = 1_000
"""A t statistic must pass the largest to expect of this many for each site, which allows for the
search over dates and shapes."""
_LEAST_SIZE = 0.1
"""The least drift, in standard deviations of the site's values."""


def drifts(events: EventMatrix, scores: Array, neighborhoods: list[Ints]) -> Iterator[Fault]:
    """Yield the sites whose monthly mean scores move away from their neighbours'.

    The site's difference from each neighbour has its seasonal cycle taken out. The median of those
    differences is tested, so one drifting site does not accuse the others. The `size` is the change
    by the end of the record, in standard deviations.
    """
    starts, months = _blocks(events)
    counts = np.add.reduceat(~np.isnan(scores), starts, axis=1, dtype=np.int32)
    totals = np.add.reduceat(np.nan_to_num(scores), starts, axis=1)
    means = totals / np.where((counts > 0) & (counts >= 0.8 * counts.max(axis=0)), counts, np.nan)
    is_month = months[:, None] == np.unique(months)
    least_t = np.sqrt(2 * np.log(_TESTS_PER_SITE * len(scores)))
    for site, others in enumerate(neighborhoods):
        if len(others) < 3:
            continue
        differences = means[site] - means[others]
        years = ~np.isnan(differences) @ is_month.astype(np.float64)
        cycle = np.nan_to_num(differences) @ is_month / np.where(years > 2, years, np.nan)
        differences -= cycle[:, is_month.argmax(axis=1)]
        ranks = (~np.isnan(differences)).cumsum(axis=0)
        used = np.flatnonzero(ranks[-1] > 2)
        if len(used) >= _FEWEST_BLOCKS:
            nearest = np.where(ranks <= _COMPARED, differences, np.nan)[:, used]
            onset, size, t = _best_change(used, np.nanmedian(nearest, axis=0))
            if t > least_t and abs(size) > _LEAST_SIZE:
                stop = np.flatnonzero(~np.isnan(scores[site]))[-1] + 1
                yield Fault(site, "drift", starts[onset], stop, size)


def _blocks(events: EventMatrix) -> tuple[Ints, Ints]:
    """Return the first step and the month of each calendar month, or else of equal blocks."""
    if Clock.of(events.edges).numeric:
        starts = np.arange(0, events.shape[1], -(-events.shape[1] // _UNDATED_BLOCKS))
        return starts, np.zeros_like(starts)
    years, months = years_and_months(events.time)
    starts = np.flatnonzero(np.diff(12 * years + months, prepend=-1))
    return starts, months[starts]


def _best_change(blocks: Ints, values: Floats) -> tuple[int, float, float]:
    """Fit the step or ramp that best explains some values; return its onset, size and t statistic.

    The statistic allows for the lag-one autocorrelation of the residuals.
    """
    onsets = blocks[: -6 : -(-len(blocks) // 60)]
    since = np.maximum(blocks - onsets[:, None], 0)
    shapes = np.vstack([since / since[:, -1:], since[1:] > 0])
    shapes -= shapes.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(shapes, axis=1)
    best = np.abs(shapes @ values / norms).argmax()
    size = shapes[best] @ values / norms[best] ** 2
    residuals = values - values.mean() - size * shapes[best]
    squares = residuals @ residuals + 1e-12
    memory = np.clip(residuals[1:] @ residuals[:-1] / squares + 3 / len(values), 0, 0.99)
    error = np.sqrt(squares / (len(values) - 14) * (1 + memory) / (1 - memory)) / norms[best]
    return np.concatenate([onsets, onsets[1:]])[best], size, abs(size) / error

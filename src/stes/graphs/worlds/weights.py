"""Compute component weights: the expectation of 1 / N, where a world has N event graphs.

1 / N is the integral of exp(-s N) over s > 0, and over independent blocks the expectation of that
is a product. In log s the trapezoid rule is exact to rounding error at a step of a quarter.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stes.runtime import Floats, Ints

_STEP = 0.25


class ComponentWeights(NamedTuple):
    """What one event graph adds to component support, in listed and in sampled blocks."""

    listed: Floats
    """The weight of a graph in each row of the listed blocks' table."""
    drift: Floats
    """The regression slope of each `listed` weight on `sampled`, across the samples."""
    sampled: Floats
    """The weight of a graph in each sampled world of the blocks that are too large to list."""


def component_weights(listed: pd.DataFrame, samples: Ints) -> ComponentWeights:
    """Compute each event graph's expected share of all the event graphs in its world.

    `listed` is the table of `count_layers`. `samples` has the number of event graphs in each
    sampled world of the remaining blocks.
    """
    groups = listed.groupby(["block", "components"])
    totals, row = groups["expected"].sum(), groups.ngroup().to_numpy()
    block, counts = (totals.index.get_level_values(name).to_numpy() for name in totals.index.names)
    probabilities = totals.to_numpy() / counts
    probabilities /= np.bincount(block, probabilities)[block]
    # Counted from each block's least, so that no block's factor underflows.
    fewest = counts[np.diff(block, prepend=-1) > 0]
    extra, least = counts - fewest[block], fewest.sum() + samples.min()
    most = least + extra.sum() + np.ptp(samples)
    rates = np.exp(np.arange(np.log(1e-16 / most), np.log(40 / least), _STEP))

    def factors(rate: float) -> tuple[Floats, Floats]:
        decay = np.exp(-rate * extra)
        return decay, np.asarray(np.bincount(block, probabilities * decay), float)

    logs = np.array([np.log(factors(rate)[1]).sum() for rate in rates])
    heights = _STEP * rates * np.exp(logs - rates * least)
    decays = np.exp(-np.outer(samples - samples.min(), rates))
    sampled = decays @ heights
    deviations = sampled - sampled.mean() if np.ptp(samples) else np.zeros(len(samples))
    slopes = deviations @ decays / (deviations @ deviations or 1)

    values, drift = np.zeros((2, len(totals)))
    for rate, height, mean, slope in zip(rates, heights, decays.mean(axis=0), slopes, strict=True):
        decay, own = factors(rate)
        part = height * decay / own[block]
        values += part * mean
        drift += part * slope
    return ComponentWeights(values[row], drift[row], sampled)

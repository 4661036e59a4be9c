"""What an event graph is worth: the expectation of 1 / N, where N counts its world's graphs.

1 / N is the integral of exp(-s N) over s > 0, and over independent blocks the expectation of that
is a product. In log s the trapezoid rule is exact to rounding error at a step of a quarter.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stes.runtime import Floats, Ints

_STEP = 0.25


class Worth(NamedTuple):
    """The worth of one event graph."""

    listed: Floats
    """For each row of the listed blocks."""
    drift: Floats
    """How `listed` changes from sample to sample: its slope against `sampled`."""
    sampled: Floats
    """For each sample of the other blocks."""


def worth(listed: pd.DataFrame, samples: Ints) -> Worth:
    """From the rows of `count_layers`, and the number of graphs in each sample of the rest."""
    groups = listed.groupby(["block", "components"])
    totals, row = groups["expected"].sum(), groups.ngroup().to_numpy()
    block, counts = (totals.index.get_level_values(name).to_numpy() for name in totals.index.names)
    chances = totals.to_numpy() / counts
    chances /= np.bincount(block, chances)[block]
    # Counted from each block's least, so that no block's factor underflows.
    fewest = counts[np.diff(block, prepend=-1) > 0]
    extra, least = counts - fewest[block], fewest.sum() + samples.min()
    most = least + extra.sum() + np.ptp(samples)
    rates = np.exp(np.arange(np.log(1e-16 / most), np.log(40 / least), _STEP))

    def factors(rate: float) -> tuple[Floats, Floats]:
        decay = np.exp(-rate * extra)
        return decay, np.asarray(np.bincount(block, chances * decay), float)

    logs = np.array([np.log(factors(rate)[1]).sum() for rate in rates])
    heights = _STEP * rates * np.exp(logs - rates * least)
    decays = np.exp(-np.outer(samples - samples.min(), rates))
    sampled = decays @ heights
    spread = sampled - sampled.mean() if np.ptp(samples) else np.zeros(len(samples))
    slopes = spread @ decays / (spread @ spread or 1)

    values, drift = np.zeros((2, len(totals)))
    for rate, height, mean, slope in zip(rates, heights, decays.mean(axis=0), slopes, strict=True):
        decay, own = factors(rate)
        part = height * decay / own[block]
        values += part * mean
        drift += part * slope
    return Worth(values[row], drift[row], sampled)

"""False discovery rates from surrogates.

A sequence's own p value cannot go below 1 / (surrogates + 1), which is nothing among thousands of
sequences. So each index is put on a common scale, and compared with those of all sequences in all
surrogates. The scale treats the real graph as one more surrogate, so that if there is nothing to
find, the real graph's scores are distributed as any other's.
"""

import numpy as np

from stes.runtime import Floats, Ints
from stes.sequences.search.levelwise import Level


def false_discovery_rates(family: list[Level], sizes: Ints) -> list[Level]:
    """Each sequence's q, from its index in the real graph and then in each surrogate."""
    if not family:
        return []
    scores = np.concatenate([_standardised(level, sizes) for level in family])
    order = np.argsort(scores[:, 0])
    real, pooled = scores[order, 0], np.sort(scores, axis=None)
    discoveries = len(real) - real.searchsorted(real)
    # Of the real graph's scores, only the sequence's own is counted as one that chance might give.
    by_chance = (len(pooled) - pooled.searchsorted(real) - discoveries + 1) / scores.shape[1]
    q = np.empty((len(real), 1))
    q[order, 0] = np.minimum.accumulate(np.minimum(by_chance / discoveries, 1))
    parts = np.split(q, np.cumsum([len(level.sequences) for level in family])[:-1])
    return [Level(level.sequences, part) for level, part in zip(family, parts, strict=True)]


def _standardised(level: Level, sizes: Ints) -> Floats:
    # Without this, any sequence that has one chain in one graph would have the highest score.
    one_instance = 1 / sizes[level.sequences].max(axis=1, keepdims=True)
    index = level.columns
    spread = index.std(axis=1, keepdims=True) + one_instance
    return np.asarray((index - index.mean(axis=1, keepdims=True)) / spread)

"""The empirical false discovery rate (FDR) of sequences, estimated from surrogates.

A permutation p value cannot go below 1 / (surrogates + 1), which is too coarse for a
Benjamini-Hochberg correction over thousands of sequences. So each participation index is
standardised, and compared with the pooled null distribution of all sequences in all surrogates.
The standardisation treats the observed graph as one more surrogate, so that under the null
hypothesis its scores are distributed as any surrogate's.
"""

import numpy as np

from stes.runtime import Floats, Ints
from stes.sequences.search.levelwise import Level


def false_discovery_rates(family: list[Level], sizes: Ints) -> list[Level]:
    """Estimate the q value of each sequence in a family of tests.

    Each level's columns are the participation index in the observed graph and then in each
    surrogate. `sizes` is the number of instances of each type. Returns levels whose column is q.
    """
    if not family:
        return []
    scores = np.concatenate([_standardised(level, sizes) for level in family])
    order = np.argsort(scores[:, 0])
    real, pooled = scores[order, 0], np.sort(scores, axis=None)
    rejections = len(real) - real.searchsorted(real)
    # Of the real graph's scores, only the sequence's own is counted as one that chance might give.
    false_rejections = (len(pooled) - pooled.searchsorted(real) - rejections + 1) / scores.shape[1]
    q = np.empty((len(real), 1))
    q[order, 0] = np.minimum.accumulate(np.minimum(false_rejections / rejections, 1))
    parts = np.split(q, np.cumsum([len(level.sequences) for level in family])[:-1])
    return [Level(level.sequences, part) for level, part in zip(family, parts, strict=True)]


def _standardised(level: Level, sizes: Ints) -> Floats:
    """Turn each sequence's indices into z scores, adding one instance's share to the scale."""
    # Without this, any sequence that has one chain in one graph would have the highest score.
    one_instance = 1 / sizes[level.sequences].max(axis=1, keepdims=True)
    index = level.columns
    scale = index.std(axis=1, keepdims=True) + one_instance
    return np.asarray((index - index.mean(axis=1, keepdims=True)) / scale)

"""P-values far smaller than surrogates could give, from the exact moments of a permutation test."""

import numpy as np
from scipy.special import gammaincc

from stes.runtime import Array, Floats

_LEAST_SKEW = 0.1
"""A distribution that is symmetric, or skewed to the left, is treated as if it had this skew."""


def tail_p(excess: Array, variance: Array, third_moment: Array) -> Floats:
    """Approximate the probability that a count exceeds its mean by `excess` or more.

    The approximation is the shifted gamma distribution (Pearson type III) with the count's own
    variance and third central moment. Its far tail is heavier than that of a permutation
    distribution, which is bounded, so there it errs on the side of caution.

    >>> from scipy.stats import poisson
    >>> f"{tail_p(np.array(25 - 9), 9, 9):.0e}, {poisson.sf(24, 9):.0e}"
    '1e-05, 9e-06'

    References
    ----------
    Mielke, Berry and Johnson (1976), Multi-response permutation procedures for a priori
    classifications.
    """
    deviation = np.sqrt(variance, dtype=np.float64)
    root_shape = 2 / np.maximum(third_moment / deviation**3, _LEAST_SKEW)
    # Half a count is the continuity correction.
    reduced = root_shape * (root_shape + (excess - 0.5) / deviation)
    return np.asarray(gammaincc(root_shape**2, np.maximum(reduced, 0)))

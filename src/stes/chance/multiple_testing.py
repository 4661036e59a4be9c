"""P-values from surrogates, and q-values that allow for the number of tests."""

import numpy as np
from numpy.typing import ArrayLike

from stes.runtime import Floats


def permutation_p(as_extreme: ArrayLike, surrogates: ArrayLike) -> Floats:
    """Return Monte Carlo p-values, from how many surrogates were at least as extreme as the data.

    The data counts as one more surrogate, so p is never 0. It is NaN without any surrogate.

    >>> permutation_p([0, 49, 0], [999, 999, 0])
    array([0.001, 0.05 ,   nan])
    """
    drawn = np.asarray(surrogates)
    return np.where(drawn > 0, (1 + np.asarray(as_extreme)) / (1 + drawn), np.nan)


def benjamini_hochberg(p: ArrayLike) -> Floats:
    """Return q-values: for each test, the lowest false discovery rate at which it is a finding.

    A p-value of NaN is no test, and its q is NaN.

    >>> benjamini_hochberg([0.01, 0.04, np.nan, 0.5])
    array([0.03, 0.06,  nan, 0.5 ])

    References
    ----------
    Benjamini and Hochberg (1995).
    """
    from scipy.stats import false_discovery_control

    q = np.array(p, np.float64)
    tested = ~np.isnan(q)
    if tested.any():
        # Rounding error must not lift a q of exactly 0.05 above that bound.
        adjusted = false_discovery_control(q[tested])
        q[tested] = np.where(adjusted > 1e-4, adjusted.round(15), adjusted)
    return q

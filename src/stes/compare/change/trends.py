"""Sen's slope and the Mann-Kendall test, for many yearly series at once."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from stes.compare.change.years import FEWEST_YEARS
from stes.runtime import Floats, Ints, slices

_SLOPES_AT_ONCE = 1_000_000


def trends(values: Floats, years: Ints, inflation: float) -> pd.DataFrame:
    """Tabulate the median slope of each row of `values` for each ten `years`, with its p-value.

    NaN is an unknown year. The variance of Kendall's S allows for ties, and is multiplied by
    `inflation` for persistence.

    References
    ----------
    Sen (1968), Estimates of the regression coefficient based on Kendall's tau.
    """
    earlier, later = np.triu_indices(len(years), 1)
    slope, p = np.full((2, len(values)), np.nan)
    enough = np.flatnonzero((~np.isnan(values)).sum(axis=1) >= 2 * FEWEST_YEARS)
    for part in slices(len(enough), max(1, _SLOPES_AT_ONCE // len(earlier))):
        some = values[rows := enough[part]]
        slopes = (some[:, later] - some[:, earlier]) / (years[later] - years[earlier])
        slope[rows] = 10 * np.nanmedian(slopes, axis=1)
        known = (~np.isnan(some)).sum(axis=1)
        # Each of the t years of a tie takes away its part of t (t - 1) (2 t + 5).
        tied = np.maximum((some[:, :, None] == some[:, None]).sum(axis=2), 1)
        variance = known * (known - 1) * (2 * known + 5) - ((tied - 1) * (2 * tied + 5)).sum(axis=1)
        score = np.maximum(np.abs(np.nansum(np.sign(slopes), axis=1)) - 1, 0)
        p[rows] = 2 * ndtr(-score / np.sqrt(np.maximum(variance, 1) / 18 * inflation))
    return pd.DataFrame({"slope": slope, "p": p})

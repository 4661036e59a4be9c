"""Measure how strongly each of many features goes with each of many labellings of the cases."""

import numpy as np

from stes.runtime import Floats, Ints, Words, count_bits, kernel


@kernel
def g_statistics(features: Words, labellings: Words, members: Ints, x_log_x: Floats) -> Floats:
    """Return the G statistic of the 2 by 2 table of each feature with each labelling.

    A feature is a row of `features`, and a labelling a column of `labellings`, both with a bit for
    each case. `members` counts the cases that each labelling marks, and `x_log_x` tabulates that
    function from 0 to the number of cases. G is negative where the two avoid each other.
    """
    total, count = len(x_log_x) - 1, len(members)
    statistics, overlaps = np.empty((len(features), count)), np.empty(count, np.int64)
    for feature in range(len(features)):
        holders = 0
        for column in range(count):
            overlaps[column] = 0
        for word in range(features.shape[1]):
            bits, marked = features[feature, word], labellings[word]
            holders += count_bits(bits)
            for column in range(count if bits else 0):
                overlaps[column] += count_bits(bits & marked[column])
        fixed = x_log_x[total] - x_log_x[holders] - x_log_x[total - holders]
        for column in range(count):
            both, labelled = overlaps[column], members[column]
            cells = x_log_x[both] + x_log_x[holders - both] + x_log_x[labelled - both]
            cells += x_log_x[total - holders - labelled + both]
            g = 2 * (cells + fixed - x_log_x[labelled] - x_log_x[total - labelled])
            statistics[feature, column] = g if both * total > holders * labelled else -g
    return statistics

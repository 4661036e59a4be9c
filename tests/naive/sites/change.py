"""Naive reference versions of the measures and tests of change, from their definitions."""

import itertools
import math

import numpy as np


def yearly_runs(row, length):
    """List the runs of events that begin in each year; None for a year under 90% observed."""
    years = [[] for _ in range(len(row) // length)]
    for step, level in enumerate(row):
        if level > 0:
            if not (step and row[step - 1] > 0):
                years[step // length].append(run := [])
            run.append(level)
    seen = [np.mean(~np.isnan(part)) for part in np.split(row, len(years))]
    return [
        (runs, share) if share >= 0.9 else None for runs, share in zip(years, seen, strict=True)
    ]


def measures(years):
    """Return the rate, the mean duration and the mean level of the events of some years."""
    known = [year for year in years if year]
    runs = [run for each, _ in known for run in each]
    levels = [level for run in runs for level in run]
    return len(runs) / sum(share for _, share in known), len(levels) / len(runs), np.mean(levels)


def exact_p(before, after):
    """Test a difference of means over every division of the years, which are of equal weight."""
    values = np.array([*before, *after], float)
    squares, share = (values - values.mean()) ** 2, len(after) / len(values)

    def statistic(later):
        inside = squares[list(later)].sum()
        variance = (1 - share) ** 2 * inside + share**2 * (squares.sum() - inside)
        return abs((values[list(later)] - values.mean()).sum()) / math.sqrt(variance)

    real = statistic(range(len(before), len(values)))
    divisions = itertools.combinations(range(len(values)), len(after))
    return np.mean([statistic(later) >= real - 1e-9 for later in divisions])


def sen_and_kendall(values):
    """Return Sen's slope, and the Mann-Kendall p-value with ties and a continuity correction."""
    known = [(year, value) for year, value in enumerate(values) if not math.isnan(value)]
    slopes = [(b - a) / (j - i) for (i, a), (j, b) in itertools.combinations(known, 2)]
    ties = np.unique([value for _, value in known], return_counts=True)[1]
    variance = sum(
        sign * t * (t - 1) * (2 * t + 5) for sign, t in [(1, len(known)), *((-1, t) for t in ties)]
    )
    z = max(abs(np.sign(slopes).sum()) - 1, 0) / math.sqrt(variance / 18)
    return np.median(slopes), math.erfc(z / math.sqrt(2))

"""The compiled loops that rank sites, and that fit and score each site's recovery from others.

A *target* is a site to recover. A *term* is a kept site's score at one of three lags, coded as
3 * site + lag + 1. A target's *model* has a row for each of its terms, with the columns below.
`correlations[i, j, 2 + lag]` is that of site i's step t with site j's step t + lag. Rows of
`scores` are NaN where missing, and have one more step at each end than the period to recover.
"""

import numpy as np

from stes.runtime import Array, Floats, Ints, kernel, subroutine

MOST_TERMS = 12
CODE, WEIGHT, CORRELATION, OFFSET = range(4)
"""A term's code; its weight, or 0 if unused; its correlation with the target; and its share of the
threshold, which is subtracted from its score."""
NUGGET = 0.05
"""The variance of the noise with which a kept site is taken to be measured, when ranking."""

_FIRST_TERM_STRICTNESS = 2.5
_MOST_SWEEPS = 200


@kernel
def rank_sites(residual: Array, importance: Array, merits: Floats, order: Ints) -> None:
    """Fill in `order` with the sites that, one after another, most reduce the others' variance.

    This is a pivoted Cholesky factorisation of the covariance matrix `residual`, which it
    overwrites. Entries of `order` that are not -1 are taken as given. A site's gain is multiplied
    by its merit, and a site of no merit is never chosen.
    """
    sites = len(residual)
    is_free = np.ones(sites, np.bool_)
    factor, gains = np.zeros(sites, np.float32), np.zeros(sites, np.float32)
    for rank in range(len(order)):
        gains[:] = 0
        for row in range(sites):
            if is_free[row]:
                cells, own, weight = residual[row], factor[row], importance[row]
                for column in range(sites):
                    cells[column] = value = cells[column] - own * factor[column]
                    gains[column] += weight * value * value
        best, highest = order[rank], -1.0
        for site in range(sites if best < 0 else 0):
            gain = merits[site] * gains[site] / (residual[site, site] + NUGGET)
            if is_free[site] and merits[site] > 0 and gain > highest:
                best, highest = site, gain
        order[rank], is_free[best] = best, False
        for site in range(sites):
            value = residual[best, site] / np.sqrt(residual[best, best] + NUGGET)
            # Correlations from different periods may be inconsistent, yet no variance is negative.
            size = min(abs(value), np.sqrt(max(residual[site, site], 0)))
            factor[site] = np.copysign(size, value) if size > 1e-4 else 0


@kernel
def recover(
    correlations: Array,
    order: Ints,
    noise: float,
    targets: Ints,
    lengths: Ints,
    cutoffs: Floats,
    scores: Array,
    truth: Array,
    models: Floats,
    counts: Array,
) -> None:
    """Fit each target's model to the first `lengths[target]` sites of `order`, one at a time.

    `counts[target]` has a row for each of the last few sites of `order`, which receives the hits,
    misses and false alarms of the model up to that site. `truth` is 1 at events, 0 at other steps,
    and 2 where missing. A term joins only if its site is among the twelve most correlated so far,
    and its partial correlation is above about `noise`.
    """
    margins = np.zeros(truth.shape[1], np.float32)
    among, shortlist = np.zeros((MOST_TERMS, MOST_TERMS)), np.zeros(MOST_TERMS)
    unscored = len(order) - counts.shape[1]
    for row, target in enumerate(targets):
        model, actual = models[row], truth[target]
        events, hits, false_alarms = (actual == 1).sum(), 0, 0
        is_stale, weakest = True, 0
        shortlist[:] = 0
        for rank in range(lengths[row]):
            site = order[rank]
            by_lag = correlations[target, site]
            strength = max(by_lag[1], by_lag[2], by_lag[3])
            if site != target and strength > shortlist[weakest]:
                shortlist[weakest] = strength
                weakest = int(shortlist.argmin())
                for code in 3 * site + 1, 3 * site, 3 * site + 2:
                    if _joins(correlations, target, code, noise, model):
                        _refit(correlations, cutoffs[target], model, among)
                        is_stale = True
            if rank < unscored:
                continue
            if is_stale:
                _estimate(model, scores, margins)
                hits = false_alarms = 0
                for step in range(len(margins)):
                    hits += (margins[step] > 0) & (actual[step] == 1)
                    false_alarms += (margins[step] > 0) & (actual[step] == 0)
                is_stale = False
            scored = counts[row, rank - unscored]
            scored[0], scored[1], scored[2] = hits, events - hits, false_alarms


@kernel
def estimate(models: Floats, scores: Array, margins: Array) -> None:
    """Write by how much each model's estimate exceeds its threshold, or 0 if it has no data."""
    for row in range(len(models)):
        _estimate(models[row], scores, margins[row])


@subroutine
def _estimate(model: Floats, scores: Array, margins: Array) -> None:
    for step in range(len(margins)):
        margins[step] = 0
    for slot in range(MOST_TERMS):
        if model[slot, WEIGHT] > 0:
            code = int(model[slot, CODE])
            values = scores[code // 3, code % 3 :]
            weight, offset = np.float32(model[slot, WEIGHT]), np.float32(model[slot, OFFSET])
            for step in range(len(margins)):
                part = weight * (values[step] - offset)
                margins[step] += part if part == part else np.float32(0)


@subroutine
def _between(correlations: Array, code: int, other: int) -> float:
    """Return the correlation of two terms."""
    return float(correlations[code // 3, other // 3, 2 + other % 3 - code % 3])


@subroutine
def _joins(correlations: Array, target: int, code: int, noise: float, model: Floats) -> bool:
    """Put a term in the place of a model's weakest, if it is correlated with the model's error."""
    correlation = _between(correlations, 3 * target + 1, code)
    with_error, unexplained, weakest = correlation, 1.0, 0
    for slot in range(MOST_TERMS):
        weight = model[slot, WEIGHT]
        if weight > 0:
            with_error -= weight * _between(correlations, code, int(model[slot, CODE]))
            unexplained -= weight * model[slot, CORRELATION]
        if weight < model[weakest, WEIGHT]:
            weakest = slot
    strictness = _FIRST_TERM_STRICTNESS if unexplained == 1 else max(unexplained, 0.01)
    if with_error <= noise * strictness:
        return False
    model[weakest, CODE], model[weakest, CORRELATION] = code, correlation
    model[weakest, WEIGHT] = 1e-9
    return True


@subroutine
def _refit(correlations: Array, cutoff: float, model: Floats, among: Floats) -> None:
    """Find a model's weights by non-negative ridge regression, and share out its threshold.

    The threshold is `cutoff` standard deviations of the estimate. Each term bears its expected part
    of that, so the threshold still holds where some terms are missing.
    """
    strongest, used = 0.0, 0
    for slot in range(MOST_TERMS):
        if model[slot, WEIGHT] > 0:
            for column in range(OFFSET):
                model[used, column] = model[slot, column]
            strongest = max(strongest, model[used, CORRELATION])
            used += 1
    for slot in range(used, MOST_TERMS):
        model[slot, WEIGHT] = 0
    for slot in range(used):
        for other in range(used):
            codes = int(model[slot, CODE]), int(model[other, CODE])
            among[slot, other] = 1 if slot == other else _between(correlations, *codes)
    ridge = 0.001 + 0.1 * (1 - strongest**2)
    variance = covariance = 0.0
    for _ in range(_MOST_SWEEPS):
        moved = variance = covariance = 0.0
        for slot in range(used):
            weight, fitted = model[slot, WEIGHT], 0.0
            for other in range(used):
                fitted += among[slot, other] * model[other, WEIGHT]
            better = max(0, (weight + model[slot, CORRELATION] - fitted) / (1 + ridge))
            model[slot, WEIGHT], moved = better, max(moved, abs(better - weight))
            variance += better * (fitted + better - weight)
            covariance += better * model[slot, CORRELATION]
        if moved < 1e-3:
            break
    threshold = cutoff * np.sqrt(max(variance, 1e-12))
    for slot in range(used):
        model[slot, OFFSET] = threshold * model[slot, CORRELATION] / covariance

"""Naive reference versions of the ranking of sites and of their recovery, from the definitions."""

import numpy as np
from scipy.optimize import nnls


def greedy_order(covariance, importance, merits, nugget):
    """Take the site that lowers the weighted conditional variance most, by solving afresh."""

    def variances(kept):
        noisy = covariance[np.ix_(kept, kept)] + nugget * np.eye(len(kept))
        told = covariance[:, kept] @ np.linalg.inv(noisy) @ covariance[kept]
        return np.diag(covariance - told)

    order = []
    while left := [site for site in range(len(merits)) if merits[site] and site not in order]:
        weights = [0 if site in order else value for site, value in enumerate(importance)]
        gains = [
            merits[site] * (variances(order) - variances([*order, site])) @ weights for site in left
        ]
        order.append(left[int(np.argmax(gains))])
    return order


def lagged(row, lag):
    return [row[t + lag] if 0 <= t + lag < len(row) else np.nan for t in range(len(row))]


def recovered(scores, target, terms, cutoff):
    """Regress a site on (site, lag) terms with weights of 0 or more; return them and the alarms."""
    columns = np.array([lagged(scores[site], lag) for site, lag in terms])
    among = np.corrcoef(np.nan_to_num(np.vstack([scores[target], columns])))
    own, among = among[0, 1:], among[1:, 1:]
    root = np.linalg.cholesky(among + (0.001 + 0.1 * (1 - own.max() ** 2)) * np.eye(len(terms))).T
    weights = nnls(root, np.linalg.solve(root.T, own))[0]
    threshold, alarms = cutoff * np.sqrt(weights @ among @ weights), []
    for values in columns.T:
        seen = ~np.isnan(values)
        share = weights[seen] @ own[seen] / (weights @ own)
        alarms.append(weights[seen] @ values[seen] > share * threshold)
    return weights, np.array(alarms)


def outcomes(alarms, events):
    """Count hits, misses and false alarms. An event of NaN is unknown."""
    pairs = list(zip(alarms.tolist(), events.tolist(), strict=True))
    return [pairs.count(pair) for pair in ((True, 1), (False, 1), (True, 0))]

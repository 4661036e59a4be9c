"""Naive reference versions of Ward's clustering and the Mantel test, from their definitions."""

import itertools
import math

import numpy as np
from scipy.stats import spearmanr


def ward(distances, k):
    """Cluster by R's ward.D2 (Lance-Williams on squared distances); return groups and heights."""
    groups = [frozenset([site]) for site in range(len(distances))]
    squared = {
        frozenset([a, b]): distances[min(a)][min(b)] ** 2
        for a, b in itertools.combinations(groups, 2)
    }
    heights = []
    while len(groups) > k:
        a, b = min(itertools.combinations(groups, 2), key=lambda pair: squared[frozenset(pair)])
        between = squared[frozenset([a, b])]
        heights.append(math.sqrt(between))
        groups = [group for group in groups if group not in (a, b)]
        for c in groups:
            squared[frozenset([a | b, c])] = (
                (len(a) + len(c)) * squared[frozenset([a, c])]
                + (len(b) + len(c)) * squared[frozenset([b, c])]
                - len(c) * between
            ) / (len(a) + len(b) + len(c))
        groups.append(a | b)
    return set(groups), heights


def mantel(similarity, distances):
    """Return Spearman's r over the known pairs, and its exact p-value over all permutations."""
    sites = range(len(similarity))
    pairs = [(a, b) for a, b in itertools.combinations(sites, 2) if not np.isnan(similarity[a][b])]

    def r(order):
        apart = [distances[order[a]][order[b]] for a, b in pairs]
        return spearmanr([similarity[a][b] for a, b in pairs], apart).statistic

    observed = r(sites)
    return observed, np.mean(
        [r(order) <= observed + 1e-12 for order in itertools.permutations(sites)]
    )


def border_share(similarity, groups):
    """Return the weighted share of sites that are not clearly nearer their own cluster."""
    on_border, weights = [], []
    for site, row in enumerate(similarity):
        own = [row[j] for j, group in enumerate(groups) if group == groups[site] and j != site]
        outside = sorted((row[j] for j, g in enumerate(groups) if g != groups[site]), reverse=True)
        mean = np.mean(own) if own else 0
        rival = outside[math.ceil(min(len(own) + 1, len(outside)) / 10) - 1]
        on_border.append(rival >= mean - 0.2 * mean * (1 - mean))
        weights.append(max(own + outside))
    return np.average(on_border, weights=weights)

"""The Westfall-Young test of features against a label, one 2 by 2 table at a time."""

from math import log


def g_statistic(feature, label):
    cells, total = list(zip(feature, label, strict=True)), len(label)
    g = 0
    for cell in set(cells):
        expected = list(feature).count(cell[0]) * list(label).count(cell[1]) / total
        g += 2 * cells.count(cell) * log(cells.count(cell) / expected)
    return g if cells.count((True, True)) * total > sum(feature) * sum(label) else -g


def p_and_q(features, label, permuted):
    """For each feature, given the label's surrogates."""
    by_chance = [[g_statistic(feature, each) for feature in features] for each in permuted]
    p, q = [], []
    for number, feature in enumerate(features):
        least = g_statistic(feature, label) - 1e-9
        p.append((1 + sum(row[number] >= least for row in by_chance)) / (1 + len(permuted)))
        q.append((1 + sum(max(row) >= least for row in by_chance)) / (1 + len(permuted)))
    return p, q

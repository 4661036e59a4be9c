"""A forecast's sums, weights and scores, each by its plain definition."""

import math

import numpy as np


def window_sum(events, time, cell, window, profiles):
    """Sum the (time, row, column, weight) events in a window before `time`, as seen from a cell."""

    def share(position, target):
        profile = profiles[int(position % 1 * len(profiles))]
        offset = target - math.floor(position) + len(profile) // 2
        return profile[offset] if 0 <= offset < len(profile) else 0

    return sum(
        weight * share(row, cell[0]) * share(column, cell[1])
        for start, row, column, weight in events
        if 0 < time - start <= window
    )


def mixture(densities, imaginary, steps=20_000):
    """The components' shares, by expectation-maximisation with some imaginary events."""
    shares = np.full(densities.shape[1], 1 / densities.shape[1])
    for _ in range(steps):
        parts = densities * shares
        counts = (parts / parts.sum(axis=1, keepdims=True)).sum(axis=0) + imaginary
        shares = counts / counts.sum()
    return shares


def log_likelihood(expected, counts):
    """The Poisson log-likelihood of an array of counts, without its constant."""
    return float((counts * np.log(expected) - expected).sum())

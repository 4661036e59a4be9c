"""Bootstrap stability of clusters: whether other years would have given the same ones."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stes.compare.clustering import trees
from stes.compare.clustering.clusters import Clusters
from stes.compare.engine.comparison import Comparison
from stes.compare.engine.request import Events, Weights, forward_steps, id_order, request
from stes.compare.square import first, select
from stes.compare.timing.windows import window_spans
from stes.model import checks
from stes.model.matrix import EventMatrix
from stes.model.time import Clock, Duration, calendar_months, periods
from stes.runtime import Client, Floats, InputError, Ints, fits_in_memory, parallel_map, slices

DISSOLVED = 0.5
"""A cluster has dissolved if its best Jaccard match is at most this (Hennig's rule)."""

_PAIRS_PER_TASK = 500_000


def cluster_stability(
    events: Events,
    clusters: Clusters,
    *,
    trials: int = 100,
    period: Duration | None = None,
    measure: str | None = None,
    lag: Duration | None = None,
    tolerance: Duration | None = None,
    min_union: int | None = None,
    weights: Weights = None,
    seed: int = 0,
    client: Client = None,
) -> pd.DataFrame:
    """Measure the stability of each cluster by a block bootstrap of the record's years.

    Each trial draws as many years as there are, with replacement and the same for all sites, and
    clusters again into as many groups. A cluster's match is the highest Jaccard index between its
    sites and those of a new cluster.

    Parameters
    ----------
    events
        An `EventMatrix`, or a list or dict of them to pool, as in `stes.similarity`.
    clusters
        The result of `stes.cluster` for these events.
    trials
        The number of bootstrap resamples.
    period
        The block that is resampled: a calendar period such as "YS-OCT", or a number of steps. By
        default a year; in a record of under four years, a month, or else an eighth of the record.
    measure, lag, tolerance, min_union, weights
        As in `stes.similarity`. By default, those that `stes.cluster` was given. If it was given a
        table from elsewhere, pass the options that the table was computed with.
    seed
        The random seed. It gives the same result on any number of threads or workers.
    client
        A Dask client to run the work on. By default it runs on this machine's threads.

    Returns
    -------
    For each cluster: its `sites`; `stability`, the mean match, of which 0.75 and more is stable;
    `low` and `high`, the 5th and 95th percentiles; and `dissolved`, the share of trials with a
    match of 0.5 or less. `attrs["pieces"]` says what was drawn.

    References
    ----------
    Hennig (2007), Cluster-wise assessment of cluster stability.

    Examples
    --------
    >>> from stes import cluster
    >>> days = np.arange(400)
    >>> events = EventMatrix.from_array([days % 4 == 0] * 3 + [days % 4 == 1] * 2)
    >>> cluster_stability(events, cluster(events, k=2), trials=5)
             sites  stability  low  high  dissolved
    cluster
    1            3        1.0  1.0   1.0        0.0
    2            2        1.0  1.0   1.0        0.0
    """
    trials, seed = checks.whole("trials", trials), checks.seed_of(seed)
    advice = "Give fewer `trials=`: a few hundred are enough."
    fits_in_memory(trials * (200 + 24 * clusters.k), f"{trials:,} trials", advice)
    period = usual_window(first(events)) if period is None else period
    if not calendar_months(period):
        period = forward_steps(first(events), "period", period, 1)
    _, starts, stops = window_spans(first(events), period, None)
    if len(starts) < 2:
        raise InputError("The record is a single piece, so give a shorter `period=` to draw from.")
    pieces = np.column_stack([starts, stops]).astype(np.int64)
    labels = clusters.labels.iloc[id_order(clusters.labels.index)]
    given: dict[str, Any] = {
        "measure": measure,
        "lag": lag,
        "tolerance": tolerance,
        "min_union": min_union,
        "weights": weights,
    }
    scoring = {name: value for name, value in given.items() if value is not None}
    comparison = request(select(events, labels.index), **clusters.options | scoring).comparison
    shared = seed, comparison, pieces, labels.to_numpy() - 1, clusters.method
    tasks = slices(trials, max(1, _PAIRS_PER_TASK // max(1, len(labels)) ** 2))
    matches = np.vstack(
        list(parallel_map(_trials, tasks, *shared, label="Resampling", client=client))
    )
    table = clusters.summary()[["sites"]].assign(
        stability=matches.mean(axis=0),
        low=np.quantile(matches, 0.05, axis=0),
        high=np.quantile(matches, 0.95, axis=0),
        dissolved=(matches <= DISSOLVED).mean(axis=0),
    )
    piece = {"YS": "years", "MS": "months"}.get(str(period), "pieces")
    table.attrs["pieces"] = f"{len(pieces):,} {piece}"
    return table


def usual_window(events: EventMatrix) -> str | int:
    """Choose a default window length for a record: a year, a month or an eighth of it.

    Years, or else months, are chosen if there are at least four, averaging ten steps or more.
    """
    steps = events.shape[1]
    if not Clock.of(events.edges).numeric:
        for period in ("YS", "MS"):
            count = len(periods(events.time, period)[0])
            if count >= 4 and steps >= 10 * count:
                return period
    return math.ceil(steps / 8)


def _trials(
    trials: slice, seed: int, comparison: Comparison, pieces: Ints, groups: Ints, linkage: str
) -> list[Floats]:
    matches = []
    for trial in range(trials.start, trials.stop):
        drawn = pieces[np.random.default_rng([seed, trial]).integers(len(pieces), size=len(pieces))]
        values = _resampled(comparison, drawn).square(None)
        if comparison.lag:
            values = np.fmax(values, values.T)
        matches.append(_matches(values, groups, linkage))
    return matches


def _resampled(comparison: Comparison, pieces: Ints) -> Comparison:
    """Return the comparison of a bootstrap record, made by joining these ranges of steps."""
    for_each_site, steps = np.tile(pieces, (comparison.shape[0], 1, 1)), int(np.diff(pieces).sum())
    variables = []
    for variable in comparison.variables:
        cells = variable.rows.joined(for_each_site, steps)
        variables.append(replace(variable, rows=cells, columns=cells))
    return replace(comparison, variables=tuple(variables))


def _matches(values: Floats, groups: Ints, linkage: str) -> Floats:
    """Cluster the similarities anew, and return each old group's best Jaccard match.

    A site that can no longer be clustered lowers its group's match.
    """
    sizes = np.bincount(groups)
    k = len(sizes)
    kept = np.flatnonzero(trees.comparable(values, np.arange(len(values)))[0])
    if len(kept) < max(k, 1):
        return np.zeros(k)
    new = trees.cut(trees.grow(trees.distances_among(values, kept), linkage), k, len(kept))
    overlap = np.bincount(groups[kept] * k + new, minlength=k * k).reshape(k, k)
    return np.asarray((overlap / (sizes[:, None] + overlap.sum(axis=0) - overlap)).max(axis=1))

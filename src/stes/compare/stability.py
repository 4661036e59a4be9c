"""Would other years have given the same clusters?"""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from stes.compare.clusters import Clusters, cluster
from stes.compare.pairwise import similarity
from stes.compare.request import Events, forward_steps
from stes.compare.square import both_ways, first, select
from stes.compare.windows import window_spans
from stes.model import bits, checks
from stes.model.arrays import Floats, Ints
from stes.model.axis import periods
from stes.model.errors import InputError
from stes.model.matrix import EventMatrix
from stes.model.ruler import calendar_months
from stes.model.times import Clock, Duration
from stes.model.work import Client, slices, spread

DISSOLVED = 0.5
"""A cluster whose best match is no better than this has dissolved (Hennig's rule)."""


def cluster_stability(
    events: Events,
    clusters: Clusters,
    *,
    trials: int = 100,
    period: Duration | None = None,
    seed: int = 0,
    client: Client = None,
    **scoring: Any,
) -> pd.DataFrame:
    """How well each cluster comes back when the years of the record are drawn again.

    Each trial draws as many years as there are, with replacement and the same for all sites, and
    clusters again into as many groups. A cluster's match is the highest Jaccard index between its
    sites and those of a new cluster.

    Parameters
    ----------
    events, clusters
        The events, as `stes.similarity` takes them, and what `stes.cluster` found in them.
    trials
        The number of records to draw.
    period
        The piece that is drawn: a calendar period such as "YS-OCT", or a number of steps. By
        default a year; in a record of under four, a month, or else an eighth of the record.
    scoring
        Where `clusters` came from a table, what `stes.similarity` was given for it, such as
        `measure` or `tolerance`. Clusters of events remember their own.
    seed, client
        The seed of the draws, and a Dask client to run the trials on.

    Returns
    -------
    For each cluster: its `sites`; `stability`, the mean match, of which 0.75 and more is stable;
    `low` and `high`, the 5th and 95th percentiles; and `dissolved`, the share of trials with a
    match of 0.5 or less. `attrs["pieces"]` says what was drawn.

    Examples
    --------
    >>> days = np.arange(400)
    >>> events = EventMatrix.from_array([days % 4 == 0] * 3 + [days % 4 == 1] * 2)
    >>> cluster_stability(events, cluster(events), trials=5)
             sites  stability  low  high  dissolved
    cluster
    1            3        1.0  1.0   1.0        0.0
    2            2        1.0  1.0   1.0        0.0
    """
    trials, seed = checks.whole("trials", trials), checks.seed_of(seed)
    period = usual_window(first(events)) if period is None else period
    if not calendar_months(period):
        period = forward_steps(first(events), "period", period, 1)
    _, starts, stops = window_spans(first(events), period, None)
    if len(starts) < 2:
        raise InputError("The record is a single piece, so give a shorter `period=` to draw from.")
    pieces = [np.arange(start, stop) for start, stop in zip(starts, stops, strict=True)]
    scoring = clusters.options | scoring
    # A redrawn record has no dates, so durations become steps first.
    for option in {"lag", "tolerance"} & set(scoring):
        scoring[option] = first(events).steps(option, scoring[option])
    shared = select(events, clusters.labels.index), pieces, clusters, scoring
    tasks = [(seed, trial) for trial in range(trials)]
    found = spread(_matches, tasks, *shared, label="Resampling", client=client)
    matches = np.array(list(found))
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
    """Years or months, where the record has four of ten steps each, and else eighths."""
    steps = events.shape[1]
    if not Clock.of(events.edges).numeric:
        for period in ("YS", "MS"):
            count = len(periods(events.time, period)[0])
            if count >= 4 and steps >= 10 * count:
                return period
    return math.ceil(steps / 8)


def _matches(
    task: tuple[int, int],
    matrices: dict[Any, EventMatrix],
    pieces: list[Ints],
    clusters: Clusters,
    scoring: dict[str, Any],
) -> Floats:
    """Each cluster's best match in one trial. A site that drops out counts against it."""
    drawn = np.random.default_rng(task).integers(len(pieces), size=len(pieces))
    steps = np.concatenate([pieces[piece] for piece in drawn])
    redrawn = {name: _at_steps(matrix, steps) for name, matrix in matrices.items()}
    table = both_ways(similarity(redrawn, **scoring))
    try:
        labels = cluster(table, k=max(clusters.k, 1), linkage=clusters.method).labels
    except InputError:  # Too few sites have events in the drawn years.
        return np.zeros(clusters.k)
    old, new = clusters.labels, labels.reindex(clusters.labels.index, fill_value=0)
    overlap = np.zeros((clusters.k + 1, clusters.k + 1))
    np.add.at(overlap, (old, new), 1)
    union = overlap.sum(axis=1, keepdims=True) + overlap.sum(axis=0) - overlap
    return np.asarray((overlap[1:, 1:] / union[1:, 1:]).max(axis=1, initial=0))


def _at_steps(events: EventMatrix, steps: Ints) -> EventMatrix:
    """A record made of these steps, which may repeat. Its steps are numbered from 0."""
    found, missing, levels = [], [], []
    for rows in slices(events.shape[0], 256) or [slice(0, 0)]:
        is_event = events.is_event(rows)
        drawn = is_event.take(steps, axis=1)
        found.append(bits.pack(drawn))
        missing.append(bits.pack(events.is_missing(rows).take(steps, axis=1)))
        if events.levels is not None:
            cells = np.empty(is_event.shape)
            cells[is_event] = events.levels[events.offsets[rows.start] : events.offsets[rows.stop]]
            at_row, at_step = np.nonzero(drawn)
            levels.append(cells[at_row, steps[at_step]])
    return replace(
        events,
        event_bits=np.concatenate(found),
        missing_bits=np.concatenate(missing),
        levels=np.concatenate(levels) if levels else None,
        edges=pd.RangeIndex(len(steps) + 1, name="time"),
    )

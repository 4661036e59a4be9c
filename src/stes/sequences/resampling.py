"""`resample_sequences`, which mines random subsamples of the links, as Rand-ESMiner does."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stes.follow import FollowGraph
from stes.model import Types, seed_of, share, whole
from stes.runtime import Client, Floats, Words, fits_in_memory, parallel_map, slices
from stes.sequences.options import Participation, Strength, population_of, query_of, search_options
from stes.sequences.results import to_frame
from stes.sequences.search.index_kernels import draw
from stes.sequences.search.levelwise import MAX_SEQUENCES, Search
from stes.sequences.search.versions import VERSIONS_PER_LAYER, Layer, Versions, search_bytes

TRIALS, RATIO = 100, 0.1

_COLUMNS = ("participation", "mean", "median", "low", "high", "found")


def resample_sequences(
    graph: FollowGraph,
    *,
    trials: int = TRIALS,
    ratio: float = RATIO,
    max_length: int | None = 4,
    seed: int = 0,
    min_participation: float | None = None,
    top: int | None = None,
    min_strength: float = 0,
    strongest: float = 1.0,
    participation: Participation = "exact",
    start_with: Types | None = None,
    end_with: Types | None = None,
    contain: Types | None = None,
    closed: bool = False,
    max_sequences: int | None = MAX_SEQUENCES,
    client: Client = None,
) -> pd.DataFrame:
    """Find event sequences without a threshold, by mining random subsamples of the links.

    Each trial keeps all instances and a random share of the links. A sequence is found if it has
    a chain in any trial.

    Parameters
    ----------
    graph
        The linked events, from `follow_points` or `follow_regions`.
    trials
        The number of random subsamples.
    ratio
        The share of the links that a trial draws, without replacement. It keeps at least one.
    seed
        The seed of the random draws.
    min_participation, top, max_length, participation, closed, max_sequences
        As in `mine_sequences`. They apply to the participation index on all links.
    min_strength, strongest, start_with, end_with, contain
        As in `mine_sequences`.
    client
        A Dask client to run on. By default the work runs on this machine's threads.

    Returns
    -------
    pandas.DataFrame
        `sequence`, `length` and `participation` as from `mine_sequences`, and in that order.
        `values` is an array of the index in each trial, with its `mean`, its `median`, and as
        `low` and `high` its 2.5th and 97.5th percentiles. `found` is the share of trials that
        had the sequence. Subsampling lowers the index, so `low` to `high` is no confidence
        interval for `participation`.

    References
    ----------
    Aydin, Boubrahimi, Kucuk, Nezamdoust and Angryk (2020). Spatiotemporal event sequence
    discovery without thresholds. GeoInformatica, doi:10.1007/s10707-020-00427-6. Section 3 and
    Algorithm 2.

    Examples
    --------
    >>> import stes
    >>> table = pd.DataFrame({"type": list("ABAB"), "start": [0, 1, 5, 6], "x": 0, "y": 0})
    >>> graph = stes.follow_points(table, distance=1, within=1)
    >>> resample_sequences(graph, trials=3, ratio=0.5)[["sequence", "participation", "values"]]
      sequence  participation           values
    0   (A, B)            1.0  [0.5, 0.5, 0.5]
    """
    links = Strength.of(graph, min_strength, strongest).kept(graph.arrays)
    population = population_of(graph)
    query = query_of(population.type_names, **search_options(locals()))
    trials, seed = whole("trials", trials), seed_of(seed)
    total = len(links.leaders)
    kept = min(total, max(1, round(share("ratio", ratio, zero=False) * total)))
    size = search_bytes(total) + (total / 8 + 1000) * trials
    advice = "Lower `trials=`, or link over a shorter distance or time."
    fits_in_memory(size, f"{trials:,} trials of {total:,} links", advice)

    # Version 0 is the whole graph, and the trials follow.
    whole_graph = Layer.of(population, links, None, 1)
    spans = slices(1 + trials, VERSIONS_PER_LAYER)
    drawn = parallel_map(_draw, spans, total, kept, seed, label="Drawing trials", client=client)
    layers = [
        replace(whole_graph, masks=masks, versions=span.stop - span.start)
        for masks, span in zip(drawn, spans, strict=True)
    ]
    levels = Search(Versions.of(population, layers), query, _summary).run(client)
    return to_frame(levels, population.type_names, _COLUMNS, top=query.top, rest="values")


def _draw(span: slice, total: int, kept: int, seed: int) -> Words:
    """Draw the trials in `span`, as a bit mask for each link of the trials that keep it."""
    random = np.random.default_rng([seed, span.start])
    masks, count = np.zeros(total, np.uint64), min(kept, total - kept)
    draw(masks, span.stop - span.start, count, random)
    if count < kept:  # It was quicker to draw those that go.
        masks ^= np.uint64(2 ** (span.stop - span.start) - 1)
    if span.start == 0:
        masks |= np.uint64(1)
    return masks


def _summary(index: Floats) -> Floats:
    values = index[:, 1:]
    ordered = np.sort(values, axis=1)
    found = np.count_nonzero(values, axis=1) / values.shape[1]
    quantiles = [_quantile(ordered, level) for level in (0.5, 0.025, 0.975)]
    participation = np.where(found > 0, index[:, 0], 0)
    return np.column_stack([participation, values.mean(axis=1), *quantiles, found, values])


def _quantile(ordered: Floats, level: float) -> Floats:
    """Return a quantile of each sorted row, as `numpy.quantile` does but several times faster."""
    position = level * (ordered.shape[1] - 1)
    below, above = ordered[:, int(position)], ordered[:, int(np.ceil(position))]
    return np.asarray(below + (above - below) * (position % 1))

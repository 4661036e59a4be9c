"""`resample_sequences`: Rand-ESMiner."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stes.follow import FollowGraph
from stes.model import Types, seed_of, share, whole
from stes.runtime import Client, Floats, Words, fits_in_memory, parallel_map, slices
from stes.sequences.options import Participation, Strength, population_of, query_of
from stes.sequences.results import to_frame
from stes.sequences.search.index_kernels import draw
from stes.sequences.search.levelwise import MAX_SEQUENCES, Search
from stes.sequences.search.versions import VERSIONS_PER_LAYER, Layer, Versions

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
    """Find sequences with no threshold: those that any of `trials` thinned graphs still has.

    A trial keeps all instances and a random `ratio` of the links, at least one. The other options
    are those of `mine_sequences`, and apply to the index on all links.

    Returns `sequence`, `length` and `participation` as `mine_sequences` does, and in that order.
    `values` is an array of the index in each trial, with its `mean`, its `median`, and as `low` and
    `high` its 2.5th and 97.5th percentiles. `found` is the share of trials that had the sequence.
    Thinning lowers the index, so `low` to `high` is no confidence interval for `participation`.

    >>> import stes
    >>> table = pd.DataFrame({"type": list("ABAB"), "start": [0, 1, 5, 6], "x": 0, "y": 0})
    >>> graph = stes.follow_points(table, distance=1, within=1)
    >>> resample_sequences(graph, trials=3, ratio=0.5)[["sequence", "participation", "values"]]
      sequence  participation           values
    0   (A, B)            1.0  [0.5, 0.5, 0.5]
    """
    links = Strength.of(graph, min_strength, strongest).kept(graph.arrays)
    population = population_of(graph)
    query = query_of(
        population.type_names,
        min_participation=min_participation,
        top=top,
        max_length=max_length,
        participation=participation,
        start_with=start_with,
        end_with=end_with,
        contain=contain,
        closed=closed,
        max_sequences=max_sequences,
    )
    trials, seed = whole("trials", trials), seed_of(seed)
    total = len(links.leaders)
    kept = min(total, max(1, round(share("ratio", ratio, zero=False) * total)))
    fits_in_memory((total / 8 + 1000) * trials, f"{trials:,} trials", "Lower `trials=`.")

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
    """A mask for each link, with a bit for each version in `span` that keeps it."""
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
    """As `numpy.quantile`, which takes several times as long as sorting short rows does."""
    position = level * (ordered.shape[1] - 1)
    below, above = ordered[:, int(position)], ordered[:, int(np.ceil(position))]
    return np.asarray(below + (above - below) * (position % 1))

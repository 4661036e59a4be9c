"""Compute a pattern's support, expected count and standard error from its supporting graphs."""

import math
from typing import NamedTuple

import numpy as np

from stes.graphs.gspan.code_kernels import FORWARD, Pattern
from stes.graphs.gspan.match_kernels import Matcher
from stes.runtime import Floats, Ints, inlined, subroutine

SUPPORT, COUNT, ERROR, SHARES = range(4)
"""The columns of a pattern's measures. From `SHARES` on, each node has its participation ratio."""


class Weights(NamedTuple):
    """The weight of each distinct event graph, and the possible worlds in which it occurs."""

    participation: bool
    sampled: bool
    graphs: Floats
    """For each graph: what it adds to component support, its expected count, and its drift.

    The drift is the slope of its weight against `scales`, for a graph of a block that was listed
    while others were sampled. The standard error needs it."""
    vertex_weights: Floats
    """For each vertex, the weight of its graph or, for participation, its own weight."""
    firsts: Ints
    """The offset of each graph's entries in `worlds` and `copies`."""
    worlds: Ints
    """The worlds in which each graph occurs."""
    copies: Floats
    """The number of times that the graph occurs in each of those worlds."""
    probabilities: Floats
    """The probability of each world."""
    scales: Floats
    """For each world, 1 over its count of graphs or, for participation, of vertices by type."""


class Tally(NamedTuple):
    """Running sums over the graphs that support one pattern."""

    sums: Floats
    """The sums of the graphs' weights, expected counts and drifts."""
    totals: Floats
    """For each world, the supporting graphs or, for participation, the vertices at each node."""
    images: Ints
    """The number of distinct vertices that match each node in the current graph."""


def blank_tally(weights: Weights, nodes: int) -> Tally:
    """Allocate the support sums for a pattern of up to `nodes` nodes."""
    totals = np.zeros((nodes, len(weights.probabilities)))
    return Tally(np.zeros(3), totals, np.zeros(FORWARD, np.int64))


@subroutine
def clear(tally: Tally, pattern: Pattern) -> None:
    """Reset the support sums to 0 for a new pattern."""
    tally.sums[0] = tally.sums[1] = tally.sums[2] = 0.0
    for node in range(pattern.counts[0]):
        for world in range(tally.totals.shape[1]):
            tally.totals[node, world] = 0.0


@inlined
def _count_images(arena: Ints, first: int, rows: int, nodes: int, seen: Ints, counts: Ints) -> None:
    for node in range(nodes):
        count = 0
        for at in range(first + node, first + rows * nodes, nodes):
            count += 1 - seen[arena[at]]
            seen[arena[at]] = 1
        counts[node] = count
        for at in range(first + node, first + rows * nodes, nodes):
            seen[arena[at]] = 0


@inlined
def add_entry(
    weights: Weights,
    graph: int,
    arena: Ints,
    first: int,
    rows: int,
    pattern: Pattern,
    matcher: Matcher,
    tally: Tally,
) -> None:
    """Add one supporting graph, whose embeddings begin at `arena[first]`, to the support sums."""
    for column in range(3):
        tally.sums[column] += weights.graphs[graph, column]
    nodes, tally.images[0] = 1, 1
    if weights.participation:
        nodes = pattern.counts[0]
        _count_images(arena, first, rows, nodes, matcher.images, tally.images)
    for at in range(weights.firsts[graph], weights.firsts[graph + 1]):
        for node in range(nodes):
            tally.totals[node, weights.worlds[at]] += weights.copies[at] * tally.images[node]


@inlined
def _in_world(weights: Weights, pattern: Pattern, tally: Tally, world: int) -> float:
    """Return a pattern's support in one world, up to a constant that listed blocks add."""
    if not weights.participation:
        return float((tally.totals[0, world] + tally.sums[2]) * weights.scales[world, 0])
    least = 1.0
    for node in range(pattern.counts[0]):
        least = min(least, tally.totals[node, world] * weights.scales[world, pattern.types[node]])
    return least


@subroutine
def measure(weights: Weights, pattern: Pattern, tally: Tally, values: Floats) -> None:
    """Write a pattern's support, expected count, standard error and node shares to `values`."""
    worlds = len(weights.probabilities)
    mean = squares = 0.0
    for world in range(worlds):
        mean += weights.probabilities[world] * _in_world(weights, pattern, tally, world)
    values[SUPPORT] = min(mean if weights.participation else tally.sums[0], 1.0)
    values[COUNT], values[ERROR] = tally.sums[1], 0.0
    if weights.sampled:
        # Differences from one world are exactly 0 where all the worlds agree.
        first, total = _in_world(weights, pattern, tally, worlds - 1), 0.0
        for world in range(worlds):
            difference = _in_world(weights, pattern, tally, world) - first
            total += difference
            squares += difference * difference
        values[ERROR] = math.sqrt(max(squares - total**2 / worlds, 0.0) / (worlds - 1) / worlds)
    for node in range(pattern.counts[0] if weights.participation else 0):
        share = 0.0
        for world in range(worlds):
            scale = weights.scales[world, pattern.types[node]]
            share += weights.probabilities[world] * tally.totals[node, world] * scale
        values[SHARES + node] = min(share, 1.0)

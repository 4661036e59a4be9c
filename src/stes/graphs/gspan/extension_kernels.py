"""Find a pattern's candidate rightmost extensions, and an upper bound on the support of each.

An extension is one more edge, named by its slot and kind (see `code_kernels`).
"""

from typing import NamedTuple

import numpy as np

from stes.graphs.gspan.code_kernels import FORWARD, Pattern, forward_slot
from stes.graphs.gspan.list_kernels import Lists, hint, load_domains
from stes.graphs.gspan.match_kernels import MASK_BITS, Graphs, Matcher, is_linked
from stes.graphs.gspan.row_kernels import GRAPH, HEADER, HINTS, PARTIAL, ROWS
from stes.graphs.gspan.support_kernels import Weights
from stes.runtime import Floats, Ints, inlined, subroutine


class Extensions(NamedTuple):
    """Tables of a pattern's candidate extensions, with a row per slot and a column per kind."""

    bounds: Floats
    """An upper bound on the support of each extension. It is all 0 between uses."""
    stamps: Ints
    """The `visit` that last added to each bound, so that no graph is counted twice."""
    visit: Ints
    """A counter, in an array of one, that rises with each graph that is scanned."""
    taken: Ints
    """The number of edges of each kind that the pattern has at each node. It is 0 between uses."""


def blank_extensions(types: int) -> Extensions:
    """Allocate the tables of candidate extensions for data with `types` event types."""
    shape = 2 * FORWARD, 2 * types
    stamps, taken = np.zeros((2, *shape), np.int64)
    return Extensions(np.zeros(shape), stamps, np.zeros(1, np.int64), taken)


@subroutine
def _least_kinds(pattern: Pattern, least: Ints) -> None:
    """Find the lowest kind of edge that a minimum DFS code can add at each rightmost-path node."""
    node = pattern.counts[0] - 1
    least[node] = 2 * pattern.types[0]
    while node > 0:
        parent = pattern.parents[node]
        least[parent] = 2 * pattern.types[node] + (pattern.leaders[parent] >> node & 1)
        node = parent


@subroutine
def _backward_targets(pattern: Pattern) -> int:
    """Return a bit mask of the nodes that a new backward edge may reach in a valid DFS code."""
    rightmost = pattern.counts[0] - 1
    linked = pattern.leaders[rightmost] | pattern.followers[rightmost]
    nodes, node = 0, pattern.parents[max(pattern.parents[rightmost], 0)]
    while node >= 0 and not linked >> node & 1:
        nodes |= 1 << node
        node = pattern.parents[node]
    return nodes


@inlined
def _bound_from_embeddings(
    graphs: Graphs,
    arena: Ints,
    entry: int,
    pattern: Pattern,
    least: Ints,
    targets: int,
    weight: float,
    extensions: Extensions,
) -> float:
    """Add a graph's weight, once, to the bound of each edge that extends one of its embeddings.

    Returns the highest bound that it met. In a large graph, a neighbour that the embedding already
    uses counts as free, which only loosens the bound.
    """
    bounds, stamps, visit = extensions.bounds, extensions.stamps, extensions.visit[0]
    base, nodes = graphs.bases[arena[entry + GRAPH]], pattern.counts[0]
    is_small = graphs.bases[arena[entry + GRAPH] + 1] - base <= MASK_BITS
    first, hints, highest = entry + HEADER, 0, 0.0
    for row in range(first, first + arena[entry + ROWS] * nodes, nodes):
        held = 0
        for at in range(row, row + nodes * is_small):
            held |= 1 << int(arena[at])
        node, rightmost = nodes - 1, arena[row + nodes - 1]
        while node >= 0:
            vertex, slot = arena[row + node], forward_slot(node)
            for run in range(graphs.runs[base + vertex], graphs.runs[base + vertex + 1]):
                kind = graphs.kinds[run]
                # This is branch-free, since the processor could not predict these tests.
                is_free = (graphs.masks[run] & ~held != 0) & (kind >= least[node])
                bounds[slot, kind] += weight * (is_free & (stamps[slot, kind] != visit))
                stamps[slot, kind] = max(stamps[slot, kind], visit * is_free)
                hints |= hint(slot, kind) * is_free
                highest = max(highest, bounds[slot, kind])
            if targets >> node & 1:
                kind = 2 * pattern.types[node] + (vertex < rightmost)
                if stamps[node, kind] != visit and is_linked(
                    graphs, base + rightmost, kind, vertex
                ):
                    stamps[node, kind] = visit
                    bounds[node, kind] += weight
                    hints |= hint(node, kind)
                    highest = max(highest, bounds[node, kind])
            node = pattern.parents[node]
    arena[entry + HINTS] = hints
    return highest


@subroutine
def _bound_from_domains(
    graphs: Graphs,
    weights: Weights,
    graph: int,
    pattern: Pattern,
    least: Ints,
    targets: int,
    domains: Ints,
    extensions: Extensions,
) -> None:
    """Add one graph to the extensions' bounds, from its nodes' domains instead of embeddings.

    A forward edge counts where a vertex has more neighbours of that kind than the pattern uses.
    """
    bounds, stamps, visit = extensions.bounds, extensions.stamps, extensions.visit[0]
    base, rightmost, taken = graphs.bases[graph], pattern.counts[0] - 1, extensions.taken
    for vertex in range(base, graphs.bases[graph + 1]):
        domain, weight = domains[vertex - base], weights.vertex_weights[vertex]
        for run in range(graphs.runs[vertex], graphs.runs[vertex + 1] if domain else 0):
            kind, node = graphs.kinds[run], rightmost
            degree = graphs.starts[run + 1] - graphs.starts[run]
            while node >= 0:
                adds = domain >> node & 1 and kind >= least[node] and degree > taken[node, kind]
                closes = domain >> rightmost & targets >> node & (kind // 2 == pattern.types[node])
                for slot, is_possible in ((forward_slot(node), adds != 0), (node, closes != 0)):
                    if is_possible and (weights.participation or stamps[slot, kind] != visit):
                        stamps[slot, kind] = visit
                        bounds[slot, kind] += weight
                node = pattern.parents[node]


@inlined
def _count_arcs(pattern: Pattern, taken: Ints, sign: int) -> None:
    for arc in range(2 * pattern.counts[1]):
        taken[pattern.arcs[arc, 0], pattern.arcs[arc, 2]] += sign


@subroutine
def bound_extensions(
    graphs: Graphs,
    weights: Weights,
    lists: Lists,
    pattern: Pattern,
    matcher: Matcher,
    extensions: Extensions,
    spare: float,
) -> None:
    """Bound the support of each rightmost extension of the pattern that was listed last.

    The bounds go to `extensions.bounds`. The pattern's support exceeds the minimum by `spare`, so
    the scan stops once every extension has missed more weight than that.
    """
    arena, nodes, edges = lists.arena, pattern.counts[0], pattern.counts[1]
    least, targets = matcher.row, _backward_targets(pattern)
    _least_kinds(pattern, least)
    _count_arcs(pattern, extensions.taken, 1)
    entry, offered, highest = lists.ends[edges], 0.0, 0.0
    while entry < lists.ends[edges + 1] and offered - highest <= spare:
        graph, rows = arena[entry + GRAPH], arena[entry + ROWS]
        extensions.visit[0] += 1
        if weights.participation or arena[entry + PARTIAL]:
            load_domains(graphs, arena, entry, nodes * weights.participation, pattern, matcher)
            _bound_from_domains(
                graphs, weights, graph, pattern, least, targets, matcher.domains, extensions
            )
            matcher.steps[0] += graphs.bases[graph + 1] - graphs.bases[graph]
        else:
            weight = weights.graphs[graph, 0]
            bound = _bound_from_embeddings(
                graphs, arena, entry, pattern, least, targets, weight, extensions
            )
            offered, highest = offered + weight, max(highest, bound)
        matcher.steps[0] += rows * nodes
        entry += HEADER + rows * nodes
    _count_arcs(pattern, extensions.taken, -1)

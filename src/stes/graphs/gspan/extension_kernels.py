"""Which edges could extend a pattern, and the most support that each could have."""

from typing import NamedTuple

import numpy as np

from stes.graphs.gspan.code_kernels import FORWARD, Pattern, forward_slot
from stes.graphs.gspan.list_kernels import Lists, hint, load_domains
from stes.graphs.gspan.match_kernels import MASK_BITS, Graphs, Matcher, is_linked
from stes.graphs.gspan.row_kernels import CROWDED, GRAPH, HEADER, HINTS, ROWS
from stes.graphs.gspan.support_kernels import Weights
from stes.runtime import Floats, Ints, inlined, subroutine


class Survey(NamedTuple):
    """Tables with a row for each slot, and a column for each kind."""

    bounds: Floats
    """All 0 between uses."""
    stamps: Ints
    """The last visit that added to each bound, so that a graph counts once."""
    visit: Ints
    taken: Ints
    """How many arcs of each kind the pattern has at each node. All 0 between uses."""


def blank_survey(types: int) -> Survey:
    """Room for patterns of `types` types."""
    shape = 2 * FORWARD, 2 * types
    stamps, taken = np.zeros((2, *shape), np.int64)
    return Survey(np.zeros(shape), stamps, np.zeros(1, np.int64), taken)


@subroutine
def _least_kinds(pattern: Pattern, least: Ints) -> None:
    """For each node on the way to the newest, the least kind that a least code can add to it."""
    node = pattern.counts[0] - 1
    least[node] = 2 * pattern.types[0]
    while node > 0:
        parent = pattern.parents[node]
        least[parent] = 2 * pattern.types[node] + (pattern.leaders[parent] >> node & 1)
        node = parent


@subroutine
def _closable(pattern: Pattern) -> int:
    """The nodes that an edge from the newest could still go back to: it takes them in order."""
    newest = pattern.counts[0] - 1
    linked = pattern.leaders[newest] | pattern.followers[newest]
    nodes, node = 0, pattern.parents[max(pattern.parents[newest], 0)]
    while node >= 0 and not linked >> node & 1:
        nodes |= 1 << node
        node = pattern.parents[node]
    return nodes


@inlined
def _survey_rows(
    graphs: Graphs,
    arena: Ints,
    entry: int,
    pattern: Pattern,
    least: Ints,
    closable: int,
    credit: float,
    survey: Survey,
) -> float:
    """Credit a graph, once, to each edge that extends one of its rows; return their highest bound.

    In a large graph, a neighbour that the row already holds is not told from a free one.
    """
    bounds, stamps, visit = survey.bounds, survey.stamps, survey.visit[0]
    base, nodes = graphs.bases[arena[entry + GRAPH]], pattern.counts[0]
    is_small = graphs.bases[arena[entry + GRAPH] + 1] - base <= MASK_BITS
    first, hints, highest = entry + HEADER, 0, 0.0
    for row in range(first, first + arena[entry + ROWS] * nodes, nodes):
        held = 0
        for at in range(row, row + nodes * is_small):
            held |= 1 << int(arena[at])
        node, newest = nodes - 1, arena[row + nodes - 1]
        while node >= 0:
            vertex, slot = arena[row + node], forward_slot(node)
            for run in range(graphs.runs[base + vertex], graphs.runs[base + vertex + 1]):
                kind = graphs.kinds[run]
                # No branch here could be predicted, so there is none.
                is_free = (graphs.masks[run] & ~held != 0) & (kind >= least[node])
                bounds[slot, kind] += credit * (is_free & (stamps[slot, kind] != visit))
                stamps[slot, kind] = max(stamps[slot, kind], visit * is_free)
                hints |= hint(slot, kind) * is_free
                highest = max(highest, bounds[slot, kind])
            if closable >> node & 1:
                kind = 2 * pattern.types[node] + (vertex < newest)
                if stamps[node, kind] != visit and is_linked(graphs, base + newest, kind, vertex):
                    stamps[node, kind] = visit
                    bounds[node, kind] += credit
                    hints |= hint(node, kind)
                    highest = max(highest, bounds[node, kind])
            node = pattern.parents[node]
    arena[entry + HINTS] = hints
    return highest


@subroutine
def _survey_domains(
    graphs: Graphs,
    weights: Weights,
    graph: int,
    pattern: Pattern,
    least: Ints,
    closable: int,
    domains: Ints,
    survey: Survey,
) -> None:
    """Credit each edge of a kind of which a node's vertices have more than the pattern takes."""
    bounds, stamps, visit = survey.bounds, survey.stamps, survey.visit[0]
    base, newest, taken = graphs.bases[graph], pattern.counts[0] - 1, survey.taken
    for vertex in range(base, graphs.bases[graph + 1]):
        domain, credit = domains[vertex - base], weights.credits[vertex]
        for run in range(graphs.runs[vertex], graphs.runs[vertex + 1] if domain else 0):
            kind, node = graphs.kinds[run], newest
            degree = graphs.starts[run + 1] - graphs.starts[run]
            while node >= 0:
                adds = domain >> node & 1 and kind >= least[node] and degree > taken[node, kind]
                closes = domain >> newest & closable >> node & (kind // 2 == pattern.types[node])
                for slot, is_possible in ((forward_slot(node), adds != 0), (node, closes != 0)):
                    if is_possible and (weights.participation or stamps[slot, kind] != visit):
                        stamps[slot, kind] = visit
                        bounds[slot, kind] += credit
                node = pattern.parents[node]


@inlined
def _count_arcs(pattern: Pattern, taken: Ints, sign: int) -> None:
    for arc in range(2 * pattern.counts[1]):
        taken[pattern.arcs[arc, 0], pattern.arcs[arc, 2]] += sign


@subroutine
def survey_list(
    graphs: Graphs,
    weights: Weights,
    lists: Lists,
    pattern: Pattern,
    matcher: Matcher,
    survey: Survey,
    spare: float,
) -> None:
    """Fill `survey.bounds` for the pattern whose list was made last.

    It has `spare` support more than it needs, so the survey ends once every edge has missed that.
    """
    arena, nodes, edges = lists.arena, pattern.counts[0], pattern.counts[1]
    least, closable = matcher.row, _closable(pattern)
    _least_kinds(pattern, least)
    _count_arcs(pattern, survey.taken, 1)
    entry, offered, highest = lists.ends[edges], 0.0, 0.0
    while entry < lists.ends[edges + 1] and offered - highest <= spare:
        graph, rows = arena[entry + GRAPH], arena[entry + ROWS]
        survey.visit[0] += 1
        if weights.participation or arena[entry + CROWDED]:
            load_domains(graphs, arena, entry, nodes * weights.participation, pattern, matcher)
            _survey_domains(
                graphs, weights, graph, pattern, least, closable, matcher.domains, survey
            )
            matcher.steps[0] += graphs.bases[graph + 1] - graphs.bases[graph]
        else:
            credit = weights.graphs[graph, 0]
            bound = _survey_rows(graphs, arena, entry, pattern, least, closable, credit, survey)
            offered, highest = offered + credit, max(highest, bound)
        matcher.steps[0] += rows * nodes
        entry += HEADER + rows * nodes
    _count_arcs(pattern, survey.taken, -1)

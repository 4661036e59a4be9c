"""Subgraph isomorphism by backtracking, for graphs with too many embeddings to list.

Only a few embeddings are needed. One shows that the graph supports the pattern. Participation needs
a *cover*: a set of embeddings in which every vertex appears at every node that it can match. A
node's *domain* is the set of vertices that may still match it, and its *images* are those that have
matched it.
"""

from typing import NamedTuple

import numpy as np

from stes.graphs.gspan.code_kernels import FORWARD, Pattern
from stes.runtime import Ints, inlined, kernel, subroutine

GAVE_UP = -1
"""The status that a search for an embedding returns when it reaches its limit of steps."""
MASK_BITS = 63

MAX_STEPS = 300_000_000
"""The most steps that the backtracking search for one embedding may take."""


class Graphs(NamedTuple):
    """A graph database as adjacency arrays.

    A vertex's neighbours are grouped into *runs* of one kind, that is, of one event type and
    direction. Each array of offsets ends with the total.
    """

    bases: Ints
    """The offset of each graph's first vertex."""
    types: Ints
    runs: Ints
    """The offset of each vertex's first run of neighbours."""
    kinds: Ints
    starts: Ints
    """The offset of each run's first neighbour."""
    neighbors: Ints
    """The neighbours, numbered within their own graph and sorted within each run."""
    masks: Ints
    """Each run's neighbours as a bit mask, valid in graphs of up to `MASK_BITS` vertices."""


class Matcher(NamedTuple):
    """Working arrays for matching a pattern against one graph at a time."""

    domains: Ints
    """For each vertex, a bit mask of the pattern's nodes that it may match."""
    images: Ints
    """For each vertex, a bit mask of the nodes that it has matched. It is 0 between uses."""
    row: Ints
    """The embedding under construction: the vertex at each node, or -1."""
    frames: Ints
    """The backtracking stack: at each depth, the arc followed and its untried neighbours."""
    steps: Ints
    """The number of steps taken so far, in an array of one."""


def blank_matcher(graphs: Graphs) -> Matcher:
    """Allocate a `Matcher` that is large enough for any of `graphs`."""
    domains, images = np.zeros((2, np.diff(graphs.bases).max(initial=0)), np.int64)
    row, frames = np.zeros(FORWARD, np.int64), np.zeros((FORWARD, 3), np.int64)
    return Matcher(domains, images, row, frames, np.zeros(1, np.int64))


@inlined
def run_of(graphs: Graphs, vertex: int, kind: int) -> tuple[int, int]:
    """Return the range in `graphs.neighbors` of a vertex's neighbours of one kind."""
    for run in range(graphs.runs[vertex], graphs.runs[vertex + 1]):
        if graphs.kinds[run] == kind:
            return int(graphs.starts[run]), int(graphs.starts[run + 1])
    return 0, 0


@inlined
def is_linked(graphs: Graphs, vertex: int, kind: int, neighbor: int) -> bool:
    """Tell, by binary search, whether `neighbor` is among a vertex's neighbours of one kind."""
    low, high = run_of(graphs, vertex, kind)
    while low < high:
        middle = (low + high) // 2
        if graphs.neighbors[middle] == neighbor:
            return True
        if graphs.neighbors[middle] < neighbor:
            low = middle + 1
        else:
            high = middle
    return False


@inlined
def _open_frame(graphs: Graphs, base: int, pattern: Pattern, matcher: Matcher, depth: int) -> None:
    """Choose the next edge to match: the one with the fewest candidates, so that hubs come last."""
    arcs, row, frames = pattern.arcs, matcher.row, matcher.frames
    fewest = len(graphs.types)
    for arc in range(2 * pattern.counts[1]):
        if row[arcs[arc, 0]] >= 0 and row[arcs[arc, 1]] < 0:
            start, stop = run_of(graphs, base + row[arcs[arc, 0]], arcs[arc, 2])
            if stop - start < fewest:
                fewest = stop - start
                frames[depth, 0], frames[depth, 1], frames[depth, 2] = arc, start, stop


@inlined
def _fits(graphs: Graphs, base: int, pattern: Pattern, row: Ints, by: int, vertex: int) -> bool:
    """Tell whether a vertex is unused and has every link of the node that arc `by` reaches."""
    for node in range(pattern.counts[0]):
        if row[node] == vertex:
            return False
    if pattern.counts[1] >= pattern.counts[0]:
        arcs = pattern.arcs
        for arc in range(2 * pattern.counts[1]):
            other = row[arcs[arc, 0]]
            must_link = arc != by and arcs[arc, 1] == arcs[by, 1] and other >= 0
            if must_link and not is_linked(graphs, base + other, arcs[arc, 2], vertex):
                return False
    return True


@subroutine
def embed(
    graphs: Graphs, base: int, pattern: Pattern, matcher: Matcher, blind: bool, limit: int
) -> int:
    """Complete, by backtracking, an embedding of which one vertex is fixed.

    Returns 1 on success, 0 if there is none, or `GAVE_UP` at `limit` steps. A `blind` search
    ignores the nodes' domains.
    """
    row, frames = matcher.row, matcher.frames
    depth, is_new = 1, True
    while 0 < depth < pattern.counts[0]:
        if is_new:
            _open_frame(graphs, base, pattern, matcher, depth)
        arc, at, stop = frames[depth, 0], frames[depth, 1], frames[depth, 2]
        node = pattern.arcs[arc, 1]
        row[node], is_new = -1, False
        while at < stop and not is_new:
            vertex = graphs.neighbors[at]
            at += 1
            if blind or matcher.domains[vertex] >> node & 1:
                is_new = _fits(graphs, base, pattern, row, arc, vertex)
        matcher.steps[0] += 4 + at - frames[depth, 1]
        if matcher.steps[0] > limit:
            return GAVE_UP
        frames[depth, 1] = at
        if is_new:
            row[node] = graphs.neighbors[at - 1]
        depth += 1 if is_new else -1
    return int(depth > 0)


@inlined
def pin(row: Ints, nodes: int, node: int, vertex: int) -> None:
    """Begin an embedding that has one vertex at one node, and nothing at the others."""
    for other in range(nodes):
        row[other] = vertex if other == node else -1


@subroutine
def quick_match(graphs: Graphs, graph: int, pattern: Pattern, matcher: Matcher) -> int:
    """Search briefly for one embedding, without domains, which mostly succeeds in a dense graph.

    Returns 1 on success, 0 if there is none, or `GAVE_UP`.
    """
    base, stop = graphs.bases[graph], graphs.bases[graph + 1]
    limit = matcher.steps[0] + 16 * (stop - base)
    rightmost = pattern.counts[0] - 1
    for vertex in range(base, stop):
        if graphs.types[vertex] == pattern.types[rightmost]:
            pin(matcher.row, rightmost + 1, rightmost, vertex - base)
            outcome = embed(graphs, base, pattern, matcher, True, limit)
            if outcome:
                return outcome
    return 0


@subroutine
def open_domains(
    graphs: Graphs, graph: int, pattern: Pattern, matcher: Matcher, known: int
) -> None:
    """Set each node's domain to all vertices of its type, but leave the first `known` empty."""
    base = graphs.bases[graph]
    for vertex in range(graphs.bases[graph + 1] - base):
        domain = 0
        for node in range(known, pattern.counts[0]):
            domain |= int(graphs.types[base + vertex] == pattern.types[node]) << node
        matcher.domains[vertex] = domain


@subroutine
def narrow(graphs: Graphs, graph: int, pattern: Pattern, matcher: Matcher, known: int) -> None:
    """Prune the nodes' domains by arc consistency.

    A vertex leaves a node's domain if it has no suitable neighbour for one of the node's edges. An
    edge is checked only when the domain at its far end has changed. The domains of the first
    `known` nodes come from embeddings, and so already suit all edges but the last.
    """
    arcs, domains, base = pattern.arcs, matcher.domains, graphs.bases[graph]
    size, count = graphs.bases[graph + 1] - base, 2 * pattern.counts[1]
    settled, changed = count - 2 if known else 0, 0
    for _ in range(pattern.counts[0]):
        changed_before, changed = changed, 0
        for arc in range(count - 1, -1, -1):
            near, far, kind = arcs[arc, 0], arcs[arc, 1], arcs[arc, 2]
            if arc < settled and not (changed | changed_before) >> far & 1:
                continue
            needed = 0
            for other in range(count):
                needed += arcs[other, 0] == near and arcs[other, 2] == kind
            for vertex in range(size):
                if domains[vertex] >> near & 1:
                    start, stop = run_of(graphs, base + vertex, kind)
                    at = start
                    while at < stop and not domains[graphs.neighbors[at]] >> far & 1:
                        at += 1
                    matcher.steps[0] += 1 + at - start
                    if at == stop or stop - start < needed:
                        domains[vertex] &= ~(1 << near)
                        changed |= 1 << near
        settled = count
        if not changed:
            break


@subroutine
def cover(
    graphs: Graphs,
    graph: int,
    pattern: Pattern,
    matcher: Matcher,
    one: bool,
    out: Ints,
    at: int,
    rows: int,
) -> int:
    """Add embeddings until every vertex appears at every node it can match, or find just `one`.

    They are written from `out[at]` on, after the `rows` that are there already, which must be
    marked in `matcher.images`. Returns the number of rows in all, or `GAVE_UP`.
    """
    base, nodes = graphs.bases[graph], pattern.counts[0]
    images, row = matcher.images, matcher.row
    size = graphs.bases[graph + 1] - base
    for node in range(nodes - 1, nodes - 2 if one else -1, -1):
        for vertex in range(size):
            if (matcher.domains[vertex] & ~images[vertex]) >> node & 1 and not (one and rows):
                pin(row, nodes, node, vertex)
                outcome = embed(graphs, base, pattern, matcher, False, matcher.steps[0] + MAX_STEPS)
                if outcome == GAVE_UP:
                    return GAVE_UP
                if outcome:
                    for other in range(nodes):
                        images[row[other]] |= 1 << other
                        out[at + rows * nodes + other] = row[other]
                    rows += 1
                else:
                    matcher.domains[vertex] &= ~(1 << node)
    return rows


@kernel
def cover_graph(graphs: Graphs, pattern: Pattern, matcher: Matcher, out: Ints) -> int:
    """Find embeddings in graph 0 that include every vertex at every node that it can match."""
    open_domains(graphs, 0, pattern, matcher, 0)
    narrow(graphs, 0, pattern, matcher, 0)
    return cover(graphs, 0, pattern, matcher, False, out, 0, 0)

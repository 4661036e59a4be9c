"""Build a pattern's embedding list from that of its parent, which has one edge less.

The lists lie end to end in one integer array, the *arena*. A list has an *entry* for each graph
that supports the pattern: a header, and then a *row* for each embedding, with a vertex for each
node. Where a graph has too many embeddings, its entry is *partial*: it holds just one, or a cover
(see `match_kernels`).
"""

from typing import NamedTuple

from stes.graphs.gspan.code_kernels import Pattern, forward_slot
from stes.graphs.gspan.match_kernels import (
    GAVE_UP,
    Graphs,
    Matcher,
    cover,
    narrow,
    open_domains,
    quick_match,
)
from stes.graphs.gspan.row_kernels import GRAPH, HEADER, HINTS, PARTIAL, ROWS, extend, extend_cover
from stes.graphs.gspan.support_kernels import Tally, Weights, add_entry, clear
from stes.runtime import Ints, inlined, subroutine

FULL = -2
"""The status that a kernel returns when the embedding lists outgrow their array."""

_SEARCHED_QUICKLY = 64
"""The graph size past which no more embeddings are listed, since finding one gets no harder."""


class Lists(NamedTuple):
    """The embedding lists of one DFS code and of all its prefixes."""

    arena: Ints
    ends: Ints
    """The list of the prefix with n edges is `arena[ends[n]:ends[n + 1]]`."""
    rows_per_vertex: int
    """The most embeddings that are listed for each vertex of a graph, before its entry becomes
    partial. Twice as many are listed where a cover is wanted, which costs more to search for."""


@inlined
def hint(slot: int, kind: int) -> int:
    """Hash an extension to one bit of the mask that tells which edges may extend a list entry."""
    return 1 << (8 * int(slot) + int(kind)) % 31


@inlined
def _write_header(arena: Ints, entry: int, graph: int, rows: int, is_partial: bool) -> None:
    arena[entry + GRAPH], arena[entry + ROWS] = graph, rows
    arena[entry + PARTIAL], arena[entry + HINTS] = is_partial, -1


@subroutine
def load_domains(
    graphs: Graphs, arena: Ints, entry: int, known: int, pattern: Pattern, matcher: Matcher
) -> None:
    """Limit the domains of the first `known` nodes to the vertices in a list entry's embeddings."""
    open_domains(graphs, arena[entry + GRAPH], pattern, matcher, known)
    for row in range(arena[entry + ROWS]):
        for node in range(known):
            matcher.domains[arena[entry + HEADER + row * known + node]] |= 1 << node


@inlined
def _first_rows(graphs: Graphs, graph: int, wanted: int, arena: Ints, out: int) -> int:
    rows, base = 0, graphs.bases[graph]
    for vertex in range(base, graphs.bases[graph + 1]):
        arena[out + rows] = vertex - base
        rows += graphs.types[vertex] == wanted
    return rows


@subroutine
def _search(
    graphs: Graphs,
    arena: Ints,
    entry: int,
    known: int,
    pattern: Pattern,
    matcher: Matcher,
    one: bool,
    out: int,
) -> int:
    """Search a graph for `one` embedding or for a cover. Return the rows written, or `GAVE_UP`."""
    graph, rows, is_whole = arena[entry + GRAPH], 0, False
    if one:
        outcome = quick_match(graphs, graph, pattern, matcher)
        if outcome != GAVE_UP:
            for node in range(pattern.counts[0]):
                arena[out + node] = matcher.row[node]
            return outcome
        known = 0 if arena[entry + PARTIAL] else known
    else:
        rows, is_whole = extend_cover(graphs, arena, entry, known, pattern, matcher.images, out)
        matcher.steps[0] += arena[entry + ROWS] + rows
    if not is_whole:
        load_domains(graphs, arena, entry, known, pattern, matcher)
        narrow(graphs, graph, pattern, matcher, known)
        rows = cover(graphs, graph, pattern, matcher, one, arena, out, rows)
    for vertex in range(graphs.bases[graph + 1] - graphs.bases[graph]):
        matcher.images[vertex] = 0
    return rows


@subroutine
def start_list(
    graphs: Graphs, weights: Weights, lists: Lists, pattern: Pattern, matcher: Matcher, tally: Tally
) -> int:
    """Build the embedding list of a one-node pattern, sum its support, and return where it ends."""
    arena, free = lists.arena, lists.ends[0]
    clear(tally, pattern)
    for graph in range(len(graphs.bases) - 1):
        rows = _first_rows(graphs, graph, pattern.types[0], arena, free + HEADER)
        if rows:
            _write_header(arena, free, graph, rows, False)
            add_entry(weights, graph, arena, free + HEADER, rows, pattern, matcher, tally)
            free += HEADER + rows
    matcher.steps[0] += len(graphs.types)
    return int(free)


@inlined
def _grow_entry(
    graphs: Graphs,
    lists: Lists,
    entry: int,
    known: int,
    pattern: Pattern,
    matcher: Matcher,
    one: bool,
    is_listed: bool,
    free: int,
) -> int:
    """Extend one graph's entry in the parent's embedding list, and write the result at `free`.

    Returns the number of embeddings written, `FULL` or `GAVE_UP`.
    """
    arena, nodes, out = lists.arena, pattern.counts[0], free + HEADER
    graph, was_partial = arena[entry + GRAPH], arena[entry + PARTIAL]
    size = int(graphs.bases[graph + 1] - graphs.bases[graph])
    most = lists.rows_per_vertex * (min(size, _SEARCHED_QUICKLY) if one else 2 * size)
    if out + (most + nodes * size) * nodes > len(arena):
        return FULL
    # Lists may fill half of the arena. After that, only the few rows of a search are kept.
    if not is_listed or 2 * free > len(arena):
        most = 0
    rows = most + 1
    if not was_partial:
        rows = extend(graphs, arena, entry, known, pattern, out, most)
        matcher.steps[0] += arena[entry + ROWS] + rows
    is_partial = rows > most
    if is_partial and one and not was_partial:
        rows = 1
    elif is_partial:
        rows = _search(graphs, arena, entry, known, pattern, matcher, one, out)
    _write_header(arena, free, graph, rows, is_partial)
    return rows


@subroutine
def grow_list(
    graphs: Graphs,
    weights: Weights,
    lists: Lists,
    pattern: Pattern,
    matcher: Matcher,
    tally: Tally,
    is_last: bool,
    has_children: bool,
) -> int:
    """Build a pattern's embedding list from its parent's, and sum its support in `tally`.

    Returns where the list ends in the arena, `FULL` or `GAVE_UP`. A pattern that `is_last` has the
    most edges allowed, so its embeddings are not kept. `has_children` says that its children's
    lists will be built from this one.
    """
    arena, nodes, edges = lists.arena, pattern.counts[0], pattern.counts[1]
    arc = 2 * edges - 2
    near, far, kind = pattern.arcs[arc, 0], pattern.arcs[arc, 1], pattern.arcs[arc, 2]
    known, wanted = nodes - (far > near), hint(forward_slot(near) if far > near else far, kind)
    entry, free, one = lists.ends[edges - 1], lists.ends[edges], not weights.participation
    # For participation, a cover is enough to bound the extensions.
    is_listed = not is_last and (has_children or one)
    clear(tally, pattern)
    while entry < lists.ends[edges]:
        if arena[entry + HINTS] & wanted:
            rows = _grow_entry(graphs, lists, entry, known, pattern, matcher, one, is_listed, free)
            if rows < 0:
                return rows
            if rows:
                graph = arena[entry + GRAPH]
                add_entry(weights, graph, arena, free + HEADER, rows, pattern, matcher, tally)
                free += 0 if is_last else HEADER + rows * nodes
        entry += HEADER + arena[entry + ROWS] * known
    return int(free)

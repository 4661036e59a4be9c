"""Embedding lists: from a pattern's to that of a pattern with one more edge.

Lists lie end to end in one arena. A list has an entry for each graph that supports the pattern:
the graph, its number of rows, whether it is crowded, and then the rows, with a vertex for each
node. A crowded entry holds not all of the embeddings but the few of `match_kernels`.
"""

from typing import NamedTuple

from stes.graphs.code_kernels import Pattern
from stes.graphs.match_kernels import (
    GAVE_UP,
    Graphs,
    Matcher,
    cover,
    glance,
    is_linked,
    open_domains,
    run_of,
)
from stes.graphs.support_kernels import Tally, Weights, add_entry, clear
from stes.model.arrays import Ints
from stes.model.compiled import inlined, subroutine

HEADER = 3
FULL = -2

_SEARCHED_QUICKLY = 64
"""Past this many vertices, finding one embedding gets no harder, while listing them all does."""


class Lists(NamedTuple):
    """The lists of a code and of all its prefixes."""

    arena: Ints
    ends: Ints
    """The list of the prefix with n edges lies from `ends[n]` to `ends[n + 1]`."""
    rows_per_vertex: int
    """A graph with more embeddings than this for each vertex is crowded."""


@inlined
def _holds(arena: Ints, row: int, nodes: int, vertex: int) -> bool:
    found = False
    for at in range(row, row + nodes):
        found |= arena[at] == vertex
    return found


@subroutine
def load_domains(
    graphs: Graphs, arena: Ints, entry: int, known: int, pattern: Pattern, matcher: Matcher
) -> None:
    """Confine the first `known` nodes to the vertices that an entry's rows have there."""
    open_domains(graphs, arena[entry], pattern, matcher, known)
    for row in range(arena[entry + 1]):
        for node in range(known):
            matcher.domains[arena[entry + HEADER + row * known + node]] |= 1 << node


@inlined
def _first_rows(graphs: Graphs, graph: int, wanted: int, arena: Ints, out: int) -> int:
    rows, base = 0, graphs.bases[graph]
    for vertex in range(base, graphs.bases[graph + 1]):
        arena[out + rows] = vertex - base
        rows += graphs.types[vertex] == wanted
    return rows


@inlined
def _extend(
    graphs: Graphs, arena: Ints, entry: int, known: int, pattern: Pattern, out: int, most: int
) -> int:
    """Extend an entry's rows by the pattern's last edge, and stop once there are over `most`."""
    base, nodes = graphs.bases[arena[entry]], pattern.counts[0]
    arc = 2 * pattern.counts[1] - 2
    near, far, kind = pattern.arcs[arc, 0], pattern.arcs[arc, 1], pattern.arcs[arc, 2]
    rows, first = 0, entry + HEADER
    for row in range(first, first + arena[entry + 1] * known, known):
        if nodes == known:
            start, stop = (
                0,
                int(is_linked(graphs, base + arena[row + near], kind, arena[row + far])),
            )
        else:
            start, stop = run_of(graphs, base + arena[row + near], kind)
        for at in range(start, stop):
            if nodes > known:
                if _holds(arena, row, known, graphs.neighbors[at]):
                    continue
                arena[out + known] = graphs.neighbors[at]
            for node in range(known):
                arena[out + node] = arena[row + node]
            out += nodes
            rows += 1
            if rows > most:
                return rows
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
    """Write `one` embedding or a cover: how many rows, or `GAVE_UP`."""
    graph = arena[entry]
    if one:
        rows = glance(graphs, graph, pattern, matcher)
        if rows != GAVE_UP:
            for node in range(pattern.counts[0]):
                arena[out + node] = matcher.row[node]
            return rows
    load_domains(graphs, arena, entry, 0 if one and arena[entry + 2] else known, pattern, matcher)
    return cover(graphs, graph, pattern, matcher, one, arena, out)


@subroutine
def start_list(
    graphs: Graphs, weights: Weights, lists: Lists, pattern: Pattern, matcher: Matcher, tally: Tally
) -> int:
    """List and tally a pattern of one node."""
    arena, free = lists.arena, lists.ends[0]
    clear(tally, pattern)
    for graph in range(len(graphs.bases) - 1):
        rows = _first_rows(graphs, graph, pattern.types[0], arena, free + HEADER)
        if rows:
            arena[free], arena[free + 1], arena[free + 2] = graph, rows, False
            add_entry(weights, graph, arena, free + HEADER, rows, pattern, matcher, tally)
            free += HEADER + rows
    matcher.steps[0] += len(graphs.types)
    return int(free)


@subroutine
def grow_list(
    graphs: Graphs,
    weights: Weights,
    lists: Lists,
    pattern: Pattern,
    matcher: Matcher,
    tally: Tally,
    is_last: bool,
) -> int:
    """List and tally a pattern from its parent's list: where it ends, `FULL` or `GAVE_UP`.

    A pattern that `is_last` will have no children, so its rows are not kept.
    """
    arena, nodes, edges = lists.arena, pattern.counts[0], pattern.counts[1]
    is_forward = pattern.arcs[2 * edges - 2, 1] > pattern.arcs[2 * edges - 2, 0]
    known, one = nodes - is_forward, not weights.participation
    entry, free = lists.ends[edges - 1], lists.ends[edges]
    clear(tally, pattern)
    while entry < lists.ends[edges]:
        graph, out = arena[entry], free + HEADER
        size = int(graphs.bases[graph + 1] - graphs.bases[graph])
        most = lists.rows_per_vertex * (min(size, _SEARCHED_QUICKLY) if one else size)
        if out + (most + nodes * size) * nodes > len(arena):
            return FULL
        # Lists may fill half of the arena. After that, only the few rows of a search are kept.
        if (is_last and one) or 2 * free > len(arena):
            most = 0
        rows = most + 1
        if not arena[entry + 2]:
            rows = _extend(graphs, arena, entry, known, pattern, out, most)
            matcher.steps[0] += arena[entry + 1] + rows
        is_crowded = rows > most
        if is_crowded and one and not arena[entry + 2]:
            rows = 1
        elif is_crowded:
            rows = _search(graphs, arena, entry, known, pattern, matcher, one, out)
            if rows == GAVE_UP:
                return GAVE_UP
        if rows:
            add_entry(weights, graph, arena, out, rows, pattern, matcher, tally)
            if not is_last:
                arena[free], arena[free + 1], arena[free + 2] = graph, rows, is_crowded
                free = out + rows * nodes
        entry += HEADER + arena[entry + 1] * known
    return int(free)

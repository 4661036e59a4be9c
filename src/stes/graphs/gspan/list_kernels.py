"""Embedding lists: from a pattern's to that of a pattern with one more edge.

Lists lie end to end in one arena. A list has an entry for each graph that supports the pattern:
a header, and then rows with a vertex for each node. A crowded entry holds not all the embeddings
but the few of `match_kernels`.
"""

from typing import NamedTuple

from stes.graphs.gspan.code_kernels import Pattern, forward_slot
from stes.graphs.gspan.match_kernels import (
    GAVE_UP,
    Graphs,
    Matcher,
    cover,
    glance,
    narrow,
    open_domains,
)
from stes.graphs.gspan.row_kernels import CROWDED, GRAPH, HEADER, HINTS, ROWS, extend, skim
from stes.graphs.gspan.support_kernels import Tally, Weights, add_entry, clear
from stes.runtime import Ints, inlined, subroutine

FULL = -2

_SEARCHED_QUICKLY = 64
"""Past this many vertices, finding one embedding gets no harder, while listing them all does."""


class Lists(NamedTuple):
    """The lists of a code and of all its prefixes."""

    arena: Ints
    ends: Ints
    """The list of the prefix with n edges lies from `ends[n]` to `ends[n + 1]`."""
    rows_per_vertex: int
    """A graph with more embeddings than this for each vertex is crowded. Where a cover is
    wanted, which costs more to search for, it takes twice as many."""


@inlined
def hint(slot: int, kind: int) -> int:
    """An edge's bit among an entry's hints, which it shares with a few others."""
    return 1 << (8 * int(slot) + int(kind)) % 31


@inlined
def _write_header(arena: Ints, entry: int, graph: int, rows: int, is_crowded: bool) -> None:
    arena[entry + GRAPH], arena[entry + ROWS] = graph, rows
    arena[entry + CROWDED], arena[entry + HINTS] = is_crowded, -1


@subroutine
def load_domains(
    graphs: Graphs, arena: Ints, entry: int, known: int, pattern: Pattern, matcher: Matcher
) -> None:
    """Confine the first `known` nodes to the vertices that an entry's rows have there."""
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
    """Write `one` embedding or a cover: how many rows, or `GAVE_UP`."""
    graph, rows, is_whole = arena[entry + GRAPH], 0, False
    if one:
        outcome = glance(graphs, graph, pattern, matcher)
        if outcome != GAVE_UP:
            for node in range(pattern.counts[0]):
                arena[out + node] = matcher.row[node]
            return outcome
        known = 0 if arena[entry + CROWDED] else known
    else:
        rows, is_whole = skim(graphs, arena, entry, known, pattern, matcher.images, out)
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
    """List and tally a pattern of one node."""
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
    """Write at `free` the entry that comes of a parent's: its rows, `FULL` or `GAVE_UP`."""
    arena, nodes, out = lists.arena, pattern.counts[0], free + HEADER
    graph, was_crowded = arena[entry + GRAPH], arena[entry + CROWDED]
    size = int(graphs.bases[graph + 1] - graphs.bases[graph])
    most = lists.rows_per_vertex * (min(size, _SEARCHED_QUICKLY) if one else 2 * size)
    if out + (most + nodes * size) * nodes > len(arena):
        return FULL
    # Lists may fill half of the arena. After that, only the few rows of a search are kept.
    if not is_listed or 2 * free > len(arena):
        most = 0
    rows = most + 1
    if not was_crowded:
        rows = extend(graphs, arena, entry, known, pattern, out, most)
        matcher.steps[0] += arena[entry + ROWS] + rows
    is_crowded = rows > most
    if is_crowded and one and not was_crowded:
        rows = 1
    elif is_crowded:
        rows = _search(graphs, arena, entry, known, pattern, matcher, one, out)
    _write_header(arena, free, graph, rows, is_crowded)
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
    has_heirs: bool,
) -> int:
    """List and tally a pattern from its parent's list: where it ends, `FULL` or `GAVE_UP`.

    A pattern that `is_last` will have no children, so its rows are not kept. One that `has_heirs`
    will have its children's lists made from this one.
    """
    arena, nodes, edges = lists.arena, pattern.counts[0], pattern.counts[1]
    arc = 2 * edges - 2
    near, far, kind = pattern.arcs[arc, 0], pattern.arcs[arc, 1], pattern.arcs[arc, 2]
    known, wanted = nodes - (far > near), hint(forward_slot(near) if far > near else far, kind)
    entry, free, one = lists.ends[edges - 1], lists.ends[edges], not weights.participation
    # The survey for participation needs only a cover.
    is_listed = not is_last and (has_heirs or one)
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

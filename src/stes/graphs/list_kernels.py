"""Embedding lists: from a pattern's to that of a pattern with one more edge.

Lists lie end to end in one arena. A list has an entry for each graph that supports the pattern:
a header, and then rows with a vertex for each node. A crowded entry holds not all the embeddings
but the few of `match_kernels`.
"""

from typing import NamedTuple

from stes.graphs.code_kernels import Pattern, forward_slot
from stes.graphs.match_kernels import (
    GAVE_UP,
    Graphs,
    Matcher,
    cover,
    glance,
    is_linked,
    narrow,
    open_domains,
    run_of,
)
from stes.graphs.support_kernels import Tally, Weights, add_entry, clear
from stes.model.arrays import Ints
from stes.model.compiled import inlined, subroutine

GRAPH, ROWS, CROWDED, HINTS, HEADER = range(5)
"""The fields of a header, and its length. An edge can extend the entry only if it has its hint."""

FULL = -2

_SEARCHED_QUICKLY = 64
"""Past this many vertices, finding one embedding gets no harder, while listing them all does."""
_GLIMPSE = 32
"""How many neighbours of a row `_skim` tries, so that a hub costs no more than other vertices."""


class Lists(NamedTuple):
    """The lists of a code and of all its prefixes."""

    arena: Ints
    ends: Ints
    """The list of the prefix with n edges lies from `ends[n]` to `ends[n + 1]`."""
    rows_per_vertex: int
    """A graph with more embeddings than this for each vertex is crowded."""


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


@inlined
def _choices(graphs: Graphs, base: int, arena: Ints, row: int, pattern: Pattern) -> tuple[int, int]:
    """The neighbours by which the last edge may extend a row: 0 or 1 if it closes a cycle."""
    arc = 2 * pattern.counts[1] - 2
    near, far, kind = pattern.arcs[arc, 0], pattern.arcs[arc, 1], pattern.arcs[arc, 2]
    if far < near:
        return 0, int(is_linked(graphs, base + arena[row + near], kind, arena[row + far]))
    return run_of(graphs, base + arena[row + near], kind)


@inlined
def _write_row(arena: Ints, row: int, known: int, vertex: int, out: int) -> bool:
    """Copy a row with a further vertex, and say whether that was free. If not, it is not kept."""
    arena[out + known], is_free = vertex, True
    for node in range(known):
        arena[out + node] = held = arena[row + node]
        is_free &= held != vertex
    return is_free


@inlined
def _extend(
    graphs: Graphs, arena: Ints, entry: int, known: int, pattern: Pattern, out: int, most: int
) -> int:
    """Extend an entry's rows by the pattern's last edge, and stop once there are over `most`."""
    base, nodes = graphs.bases[arena[entry + GRAPH]], pattern.counts[0]
    rows, first = 0, entry + HEADER
    for row in range(first, first + arena[entry + ROWS] * known, known):
        start, stop = _choices(graphs, base, arena, row, pattern)
        for at in range(start, stop):
            vertex = graphs.neighbors[at] if nodes > known else -1
            rows += _write_row(arena, row, known, vertex, out + rows * nodes)
            if rows > most:
                return rows
    return rows


@inlined
def _skim(
    graphs: Graphs, arena: Ints, entry: int, known: int, pattern: Pattern, images: Ints, out: int
) -> tuple[int, bool]:
    """As `_extend`, but only rows that add to `images`; and whether they are a whole cover."""
    base, nodes = graphs.bases[arena[entry + GRAPH]], pattern.counts[0]
    rows, first, is_whole = 0, entry + HEADER, not arena[entry + CROWDED]
    for row in range(first, first + arena[entry + ROWS] * known, known):
        seen = 1
        for node in range(known):
            seen &= images[arena[row + node]] >> node
        start, stop = _choices(graphs, base, arena, row, pattern)
        is_whole &= stop - start <= _GLIMPSE
        for at in range(start, min(stop, start + _GLIMPSE)):
            vertex = graphs.neighbors[at] if nodes > known else -1
            if seen and (nodes == known or images[vertex] >> known & 1):
                continue
            if _write_row(arena, row, known, vertex, out + rows * nodes):
                for node in range(nodes):
                    images[arena[out + rows * nodes + node]] |= 1 << node
                rows, seen = rows + 1, 1
    return rows, is_whole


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
        rows, is_whole = _skim(graphs, arena, entry, known, pattern, matcher.images, out)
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
    is_last: bool,
    free: int,
) -> int:
    """Write at `free` the entry that comes of a parent's: its rows, `FULL` or `GAVE_UP`."""
    arena, nodes, out = lists.arena, pattern.counts[0], free + HEADER
    graph, was_crowded = arena[entry + GRAPH], arena[entry + CROWDED]
    size = int(graphs.bases[graph + 1] - graphs.bases[graph])
    most = lists.rows_per_vertex * (min(size, _SEARCHED_QUICKLY) if one else size)
    if out + (most + nodes * size) * nodes > len(arena):
        return FULL
    # Lists may fill half of the arena. After that, only the few rows of a search are kept.
    if is_last or 2 * free > len(arena):
        most = 0
    rows = most + 1
    if not was_crowded:
        rows = _extend(graphs, arena, entry, known, pattern, out, most)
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
) -> int:
    """List and tally a pattern from its parent's list: where it ends, `FULL` or `GAVE_UP`.

    A pattern that `is_last` will have no children, so its rows are not kept.
    """
    arena, nodes, edges = lists.arena, pattern.counts[0], pattern.counts[1]
    arc = 2 * edges - 2
    near, far, kind = pattern.arcs[arc, 0], pattern.arcs[arc, 1], pattern.arcs[arc, 2]
    known, wanted = nodes - (far > near), hint(forward_slot(near) if far > near else far, kind)
    entry, free, one = lists.ends[edges - 1], lists.ends[edges], not weights.participation
    clear(tally, pattern)
    while entry < lists.ends[edges]:
        if arena[entry + HINTS] & wanted:
            rows = _grow_entry(graphs, lists, entry, known, pattern, matcher, one, is_last, free)
            if rows < 0:
                return rows
            if rows:
                graph = arena[entry + GRAPH]
                add_entry(weights, graph, arena, free + HEADER, rows, pattern, matcher, tally)
                free += 0 if is_last else HEADER + rows * nodes
        entry += HEADER + arena[entry + ROWS] * known
    return int(free)

"""From the rows of one entry of an embedding list to those of a pattern with one more edge."""

from stes.graphs.gspan.code_kernels import Pattern
from stes.graphs.gspan.match_kernels import Graphs, is_linked, run_of
from stes.runtime import Ints, inlined

GRAPH, ROWS, CROWDED, HINTS, HEADER = range(5)
"""The fields of a header, and its length. An edge can extend the entry only if it has its hint."""

_GLIMPSE = 32
"""How many neighbours of a row `skim` tries, so that a hub costs no more than other vertices."""
_SPENT = 62
"""The bit of its images that marks a vertex whose neighbours have no more to add in `skim`."""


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
def extend(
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
def skim(
    graphs: Graphs, arena: Ints, entry: int, known: int, pattern: Pattern, images: Ints, out: int
) -> tuple[int, bool]:
    """As `extend`, but only rows that add to `images`; and whether they are a whole cover."""
    base, nodes = graphs.bases[arena[entry + GRAPH]], pattern.counts[0]
    near = pattern.arcs[2 * pattern.counts[1] - 2, 0]
    rows, first, is_whole = 0, entry + HEADER, not arena[entry + CROWDED]
    for row in range(first, first + arena[entry + ROWS] * known, known):
        seen, anchor, is_spent = 1, arena[row + near], True
        for node in range(known):
            seen &= images[arena[row + node]] >> node
        if seen & images[anchor] >> _SPENT:
            continue
        start, stop = _choices(graphs, base, arena, row, pattern)
        is_whole &= stop - start <= _GLIMPSE
        for at in range(start, min(stop, start + _GLIMPSE)):
            vertex = graphs.neighbors[at] if nodes > known else -1
            if seen and (nodes == known or images[vertex] >> known & 1):
                continue
            is_free = _write_row(arena, row, known, vertex, out + rows * nodes)
            is_spent &= is_free
            if is_free:
                for node in range(nodes):
                    images[arena[out + rows * nodes + node]] |= 1 << node
                rows, seen = rows + 1, 1
        images[anchor] |= int(is_spent) << _SPENT
    return rows, is_whole

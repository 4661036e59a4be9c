"""Extend the embeddings of a pattern in one graph by one more edge.

`known` is the number of nodes in the parent pattern. `list_kernels` gives the layout of a list.
"""

from stes.graphs.gspan.code_kernels import Pattern
from stes.graphs.gspan.match_kernels import Graphs, is_linked, run_of
from stes.runtime import Ints, inlined

GRAPH, ROWS, PARTIAL, HINTS, HEADER = range(5)
"""The header fields of an embedding list's entry, and the header's length. They are the graph, its
number of embeddings, whether those are only some, and a bit mask of possible extensions."""

_NEIGHBORS_TRIED = 32
"""The most neighbours tried for one embedding in `extend_cover`, so that hubs stay cheap."""
_EXHAUSTED = 62
"""The bit of `images` that marks a vertex whose neighbours can add no more to a cover."""


@inlined
def _choices(graphs: Graphs, base: int, arena: Ints, row: int, pattern: Pattern) -> tuple[int, int]:
    """Return the range of neighbours by which the pattern's last edge may extend an embedding.

    For a backward edge, the range has length 1 if the link exists, and else 0.
    """
    arc = 2 * pattern.counts[1] - 2
    near, far, kind = pattern.arcs[arc, 0], pattern.arcs[arc, 1], pattern.arcs[arc, 2]
    if far < near:
        return 0, int(is_linked(graphs, base + arena[row + near], kind, arena[row + far]))
    return run_of(graphs, base + arena[row + near], kind)


@inlined
def _write_row(arena: Ints, row: int, known: int, vertex: int, out: int) -> bool:
    """Copy an embedding with one more vertex, and return False if it already uses that vertex."""
    arena[out + known], is_free = vertex, True
    for node in range(known):
        arena[out + node] = held = arena[row + node]
        is_free &= held != vertex
    return is_free


@inlined
def extend(
    graphs: Graphs, arena: Ints, entry: int, known: int, pattern: Pattern, out: int, most: int
) -> int:
    """Extend one graph's embeddings by the pattern's last edge, and return how many result.

    It stops as soon as there are more than `most`.
    """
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
def extend_cover(
    graphs: Graphs, arena: Ints, entry: int, known: int, pattern: Pattern, images: Ints, out: int
) -> tuple[int, bool]:
    """Extend one graph's embeddings, keeping only those that match a vertex to a new node.

    Returns their number, and whether they are sure to include every possible such match.
    """
    base, nodes = graphs.bases[arena[entry + GRAPH]], pattern.counts[0]
    near = pattern.arcs[2 * pattern.counts[1] - 2, 0]
    rows, first, is_whole = 0, entry + HEADER, not arena[entry + PARTIAL]
    for row in range(first, first + arena[entry + ROWS] * known, known):
        seen, anchor, is_exhausted = 1, arena[row + near], True
        for node in range(known):
            seen &= images[arena[row + node]] >> node
        if seen & images[anchor] >> _EXHAUSTED:
            continue
        start, stop = _choices(graphs, base, arena, row, pattern)
        is_whole &= stop - start <= _NEIGHBORS_TRIED
        for at in range(start, min(stop, start + _NEIGHBORS_TRIED)):
            vertex = graphs.neighbors[at] if nodes > known else -1
            if seen and (nodes == known or images[vertex] >> known & 1):
                continue
            is_free = _write_row(arena, row, known, vertex, out + rows * nodes)
            is_exhausted &= is_free
            if is_free:
                for node in range(nodes):
                    images[arena[out + rows * nodes + node]] |= 1 << node
                rows, seen = rows + 1, 1
        images[anchor] |= int(is_exhausted) << _EXHAUSTED
    return rows, is_whole

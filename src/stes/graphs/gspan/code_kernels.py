"""DFS codes, of which the minimum is a pattern's canonical form (gSpan, with directed edges).

A *DFS code* lists a pattern's edges in the order of a depth-first search. Here it is the type of
node 0, then an integer *key* for each edge, then `END`. The *rightmost node* is the one visited
last, and the *rightmost path* leads to it from node 0.

A key packs a slot and a kind. The *kind* is twice the type at the edge's far end, plus 1 if that
end is the leader. A *slot* below `FORWARD` is a backward edge, from the rightmost node to the node
of that number. Any other slot is a forward edge, which adds a node: the deeper its parent, the
lower the slot. So the order of keys is gSpan's order of edges.
"""

from typing import NamedTuple

import numpy as np

from stes.runtime import Bools, Ints, inlined, kernel, subroutine

MAX_EDGES = 60
"""The most edges in a pattern, since a set of its nodes must fit in the bits of an int64."""

FORWARD = 64
KIND_BITS = 22
END = 1 << 30


class Pattern(NamedTuple):
    """Reusable arrays that hold one pattern, decoded from its DFS code."""

    counts: Ints
    """The number of nodes and the number of edges."""
    types: Ints
    parents: Ints
    """Each node's parent in the DFS tree, or -1 for the root."""
    leaders: Ints
    """For each node, a bit mask of the nodes with an edge to it."""
    followers: Ints
    """For each node, a bit mask of the nodes that it has an edge to."""
    arcs: Ints
    """Two rows of (near node, far node, kind) for each edge, one seen from either end."""
    walk: Ints
    """The stack of the depth-first search in `minimise`."""


def blank_pattern() -> Pattern:
    """Allocate a `Pattern` that can hold up to `MAX_EDGES` edges."""
    counts, types, parents, leaders, followers = np.zeros((5, FORWARD), np.int64)
    arcs, walk = np.zeros((2 * FORWARD, 3), np.int64), np.zeros((FORWARD, 4), np.int64)
    return Pattern(counts, types, parents, leaders, followers, arcs, walk)


@inlined
def forward_slot(node: int) -> int:
    """Return the slot of a forward edge from `node`. The function is its own inverse."""
    return 2 * FORWARD - 1 - node


@inlined
def key_of(slot: int, kind: int) -> int:
    """Pack an edge's slot and kind into the integer that stands for it in a DFS code."""
    return slot << KIND_BITS | kind


@subroutine
def edge_count(code: Ints) -> int:
    """Count the edges of one DFS code."""
    edges = 0
    while edges + 1 < len(code) and code[edges + 1] != END:
        edges += 1
    return edges


@subroutine
def decode(code: Ints, edges: int, pattern: Pattern) -> None:
    """Fill `pattern` with the graph that the first `edges` edges of a DFS code describe."""
    types, leaders, followers, arcs = (
        pattern.types,
        pattern.leaders,
        pattern.followers,
        pattern.arcs,
    )
    types[0], pattern.parents[0], leaders[0], followers[0] = code[0], -1, 0, 0
    nodes = 1
    for edge in range(edges):
        slot, kind = divmod(int(code[edge + 1]), 1 << KIND_BITS)
        near, far = nodes - 1, slot
        if slot >= FORWARD:
            near, far = forward_slot(slot), nodes
            types[far], pattern.parents[far], leaders[far], followers[far] = kind // 2, near, 0, 0
            nodes += 1
        leader, follower = (far, near) if kind % 2 else (near, far)
        followers[leader] |= 1 << follower
        leaders[follower] |= 1 << leader
        arcs[2 * edge, 0], arcs[2 * edge, 1], arcs[2 * edge, 2] = near, far, kind
        arcs[2 * edge + 1, 0], arcs[2 * edge + 1, 1] = far, near
        arcs[2 * edge + 1, 2] = 2 * types[near] + 1 - kind % 2
    pattern.counts[0], pattern.counts[1] = nodes, edges


@inlined
def _kind(pattern: Pattern, near: int, far: int) -> int:
    return int(2 * pattern.types[far] + (pattern.leaders[near] >> far & 1))


@inlined
def _least_kind(pattern: Pattern, near: int, among: int) -> tuple[int, int]:
    """Return the lowest kind of edge from `near` to the nodes `among`, and the nodes it reaches."""
    least, chosen = END, 0
    for far in range(pattern.counts[0]):
        if among >> far & 1:
            kind = _kind(pattern, near, far)
            if kind < least:
                least, chosen = kind, 0
            if kind == least:
                chosen |= 1 << far
    return least, chosen


@inlined
def _take_twins(pattern: Pattern, among: int) -> tuple[int, int]:
    """Pop the first node of a bit mask, and drop the nodes that have just the same neighbours."""
    first = 0
    while not among >> first & 1:
        first += 1
    leaders, followers = pattern.leaders, pattern.followers
    for node in range(first, pattern.counts[0]):
        if leaders[node] == leaders[first] and followers[node] == followers[first]:
            among &= ~(1 << node)
    return first, among


@inlined
def _lower(code: Ints, step: int, key: int) -> int:
    """Compare `key` with the DFS code's key at `step`, and return -1, 0 or 1.

    If `key` is smaller, it takes that place and the code is cut off after it.
    """
    if key >= code[step]:
        return int(key > code[step])
    code[step] = key
    for later in range(step + 1, len(code)):
        code[later] = END
    return -1


@subroutine
def minimise(pattern: Pattern, roots: int, code: Ints, only_test: bool) -> bool:
    """Overwrite `code` with the pattern's minimum DFS code.

    `roots` is a bit mask of the nodes that have the code's first type. With `only_test`, return
    False as soon as the given code proves not to be the minimum.
    """
    leaders, followers, walk = pattern.leaders, pattern.followers, pattern.walk
    # At each depth of a walk: its node, the nodes left to try, its step of the code, its parent.
    walk[0, 1], walk[0, 2], walk[0, 3] = roots, 1, -1
    depth = 0
    while depth >= 0:
        if walk[depth, 1] == 0:
            depth -= 1
            continue
        node, walk[depth, 1] = _take_twins(pattern, walk[depth, 1])
        walk[depth, 0] = node
        step, order, visited = walk[depth, 2], 0, 1 << node
        for back in range(depth):
            other = walk[back, 0]
            visited |= 1 << other
            is_linked = (leaders[node] | followers[node]) >> other & 1
            if is_linked and back != walk[depth, 3] and order <= 0:
                order = _lower(code, step, key_of(back, _kind(pattern, node, other)))
                if order < 0 and only_test:
                    return False
                step += 1
        parent, unvisited = depth + 1, 0
        while order <= 0 and parent > 0 and not unvisited:
            parent -= 1
            unvisited = (leaders[walk[parent, 0]] | followers[walk[parent, 0]]) & ~visited
        if unvisited:
            kind, chosen = _least_kind(pattern, walk[parent, 0], unvisited)
            order = _lower(code, step, key_of(forward_slot(parent), kind))
            if order < 0 and only_test:
                return False
            if order <= 0:
                depth += 1
                walk[depth, 1], walk[depth, 2], walk[depth, 3] = chosen, step + 1, parent
    return True


@inlined
def nodes_of_type(pattern: Pattern, wanted: int) -> int:
    """Return a bit mask of the pattern's nodes that have one event type."""
    nodes = 0
    for node in range(pattern.counts[0]):
        nodes |= int(pattern.types[node] == wanted) << node
    return nodes


@subroutine
def topological_sort(pattern: Pattern, order: Ints) -> bool:
    """Fill `order` with the nodes in topological order. Return False if there is a cycle."""
    placed = 0
    for place in range(pattern.counts[0]):
        node = 0
        while placed >> node & 1 or pattern.leaders[node] & ~placed:
            node += 1
            if node == pattern.counts[0]:
                return False
        order[place] = node
        placed |= 1 << node
    return True


@kernel
def decode_all(codes: Ints, pattern: Pattern, order: Ints, types: Ints, links: Ints) -> None:
    """Decode DFS codes into node types, in topological order, and sorted edges.

    Each edge is written to `links` as 64 * leader + follower.
    """
    for row in range(len(codes)):
        decode(codes[row], edge_count(codes[row]), pattern)
        topological_sort(pattern, order[row])
        link = 0
        for place in range(pattern.counts[0]):
            types[row, place] = pattern.types[order[row, place]]
            followers = pattern.followers[order[row, place]]
            for later in range(place + 1, pattern.counts[0]):
                if followers >> order[row, later] & 1:
                    links[row, link] = FORWARD * place + later
                    link += 1


@kernel
def remove_edge(codes: Ints, edge: int, pattern: Pattern, smaller: Ints, valid: Bools) -> None:
    """Write the minimum DFS code of each pattern without its edge number `edge`.

    A node that loses its only edge is dropped. `valid` tells where the rest is still connected.
    """
    for row in range(len(codes)):
        edges = edge_count(codes[row])
        decode(codes[row], edges, pattern)
        for end in range(2):
            node, other = pattern.arcs[2 * edge + end, 0], pattern.arcs[2 * edge + end, 1]
            pattern.leaders[node] &= ~(1 << other)
            pattern.followers[node] &= ~(1 << other)
        linked, least = 0, END
        for node in range(pattern.counts[0]):
            if pattern.leaders[node] | pattern.followers[node]:
                linked |= 1 << node
                least = min(least, pattern.types[node])
        _lower(smaller[row], 0, least)
        minimise(pattern, nodes_of_type(pattern, least) & linked, smaller[row], False)
        valid[row] = edge_count(smaller[row]) == edges - 1

"""Patterns as depth-first codes, of which the least is canonical (gSpan, with directed edges).

A code is the type of node 0, then a key for each edge, then `END`. A key is a slot and a kind. The
kind is twice the type at the edge's far end, plus 1 if that end leads. A slot below `FORWARD` joins
the newest node back to the node of that number. Any other adds a node, and the deeper the node
that it hangs from, the lower the slot. So the order of keys is gSpan's order of edges.
"""

from typing import NamedTuple

import numpy as np

from stes.runtime import Bools, Ints, inlined, kernel, subroutine

MAX_EDGES = 60
"""A set of nodes must fit in the bits of an int64."""

FORWARD = 64
KIND_BITS = 22
END = 1 << 30


class Pattern(NamedTuple):
    """Room for one decoded pattern. Sets of nodes are bit masks."""

    counts: Ints
    """Of nodes and of edges."""
    types: Ints
    parents: Ints
    leaders: Ints
    followers: Ints
    arcs: Ints
    """Each edge twice, as (node, far node, kind), once from either end."""
    walk: Ints
    """Scratch for `minimise`."""


def blank_pattern() -> Pattern:
    """Room for the largest pattern."""
    counts, types, parents, leaders, followers = np.zeros((5, FORWARD), np.int64)
    arcs, walk = np.zeros((2 * FORWARD, 3), np.int64), np.zeros((FORWARD, 4), np.int64)
    return Pattern(counts, types, parents, leaders, followers, arcs, walk)


@inlined
def forward_slot(node: int) -> int:
    """The slot of an edge from `node` to a new node. Given that slot, it returns the node."""
    return 2 * FORWARD - 1 - node


@inlined
def key_of(slot: int, kind: int) -> int:
    return slot << KIND_BITS | kind


@subroutine
def edge_count(code: Ints) -> int:
    edges = 0
    while edges + 1 < len(code) and code[edges + 1] != END:
        edges += 1
    return edges


@subroutine
def decode(code: Ints, edges: int, pattern: Pattern) -> None:
    """Fill `pattern` from the first `edges` keys of a code."""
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
    """The least kind among some neighbours, and those of that kind."""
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
    """The first of some nodes, and the rest without those that have the same neighbours."""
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
    """Compare a key with the code's: -1 if it is less, and then the code ends with it."""
    if key >= code[step]:
        return int(key > code[step])
    code[step] = key
    for later in range(step + 1, len(code)):
        code[later] = END
    return -1


@subroutine
def minimise(pattern: Pattern, roots: int, code: Ints, only_test: bool) -> bool:
    """Lower `code` to the pattern's least. `roots` are the nodes of the code's first type.

    With `only_test`, return False as soon as the code proves not to be the least.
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
    nodes = 0
    for node in range(pattern.counts[0]):
        nodes |= int(pattern.types[node] == wanted) << node
    return nodes


@subroutine
def arrange(pattern: Pattern, order: Ints) -> bool:
    """Fill `order` with the nodes, leaders first. False if a cycle makes that impossible."""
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
def spell(codes: Ints, pattern: Pattern, order: Ints, types: Ints, links: Ints) -> None:
    """Write each code's types, leaders first, and its sorted links as 64 * leader + follower."""
    for row in range(len(codes)):
        decode(codes[row], edge_count(codes[row]), pattern)
        arrange(pattern, order[row])
        link = 0
        for place in range(pattern.counts[0]):
            types[row, place] = pattern.types[order[row, place]]
            followers = pattern.followers[order[row, place]]
            for later in range(place + 1, pattern.counts[0]):
                if followers >> order[row, later] & 1:
                    links[row, link] = FORWARD * place + later
                    link += 1


@kernel
def shrink(codes: Ints, edge: int, pattern: Pattern, smaller: Ints, valid: Bools) -> None:
    """The least code of each pattern without one edge, where the rest of it holds together."""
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

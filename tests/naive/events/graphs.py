"""Frequent event graphs by listing every world, and every connected set of links in it."""

import itertools
import math
from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache

from naive.events.points import point_links


@cache
def canonical(nodes, edges):
    """The least way to write a pattern, over all orders of its nodes."""
    return min(
        (
            tuple(nodes[node] for node in order),
            tuple(sorted((order.index(a), order.index(b)) for a, b in edges)),
        )
        for order in itertools.permutations(range(len(nodes)))
    )


@cache
def _orders(nodes, edges):
    """Every order of the nodes that writes the pattern in its least way."""
    least = canonical(nodes, edges)
    return [
        order
        for order in itertools.permutations(range(len(nodes)))
        if tuple(nodes[node] for node in order) == least[0]
        and tuple(sorted((order.index(a), order.index(b)) for a, b in edges)) == least[1]
    ]


def embeddings(types, links, max_edges):
    """For each pattern, its embeddings: tuples with a vertex for each node."""
    found = defaultdict(set)
    for vertex, name in enumerate(types):
        found[(name,), ()].add((vertex,))
    level = {frozenset([link]) for link in links}
    for size in range(1, max_edges + 1):
        larger = set()
        for chosen in level:
            vertices = sorted({vertex for link in chosen for vertex in link})
            nodes = tuple(types[vertex] for vertex in vertices)
            edges = tuple(sorted((vertices.index(a), vertices.index(b)) for a, b in chosen))
            for order in _orders(nodes, edges):
                found[canonical(nodes, edges)].add(tuple(vertices[node] for node in order))
            if size < max_edges:
                touching = (link for link in links - chosen if set(link) & set(vertices))
                larger |= {chosen | {link} for link in touching}
        level = larger
    return found


def components(count, links):
    """A label for each vertex, shared by those that are connected."""
    labels = list(range(count))
    for a, b in links:
        old, new = labels[a], labels[b]
        labels = [new if label == old else label for label in labels]
    return labels


def _mean(places):
    return tuple(sum(map(Fraction, axis)) / len(places) for axis in zip(*places, strict=True))


def alternatives(rows, merge=None):
    """For each id, its (microcluster, type, (time, x, y), probability).

    `rows` are (id, type, x, y, time, probability), and `merge` is (distance, within).
    """
    rows = sorted(rows, key=lambda row: (row[4], row[2], row[3], row[0]))
    cluster = {}
    for first, row in enumerate(rows):
        if first in cluster:
            continue
        cluster[first] = first
        for number, other in enumerate(rows if merge else []):
            is_near = math.dist(row[2:4], other[2:4]) <= merge[0]
            if other[1] == row[1] and is_near and abs(other[4] - row[4]) <= merge[1]:
                cluster.setdefault(number, first)
    groups = defaultdict(list)
    for number, row in enumerate(rows):
        groups[row[0], cluster[number]].append(row)
    result = defaultdict(list)
    for (name, number), members in groups.items():
        place = _mean([(row[4], row[2], row[3]) for row in members])
        result[name].append((number, members[0][1], place, sum(row[5] for row in members)))
    return result


def worlds(rows, distance, within, merge=None):
    """Each world's probability, vertex types, links, and the ids in each vertex."""
    options = alternatives(rows, merge)
    for picks in itertools.product(*options.values()):
        members = defaultdict(list)
        for name, (cluster, kind, place, _) in zip(options, picks, strict=True):
            members[cluster, kind].append((name, place))
        means = [_mean([place for _, place in group]) for group in members.values()]
        places, times = [mean[1:] for mean in means], [mean[0] for mean in means]
        links = point_links(places, times, distance + 1e-9, within)
        ids = [[name for name, _ in group] for group in members.values()]
        yield math.prod(pick[3] for pick in picks), [kind for _, kind in members], links, ids


def expected_supports(rows, distance, within, max_edges, merge=None):
    """For each pattern, its expected `count`, `component` support and `participation`."""
    totals = defaultdict(Counter)
    for chance, types, links, _ in worlds(rows, distance, within, merge):
        labels = components(len(types), links)
        for pattern, found in embeddings(types, links, max_edges).items():
            count = len({labels[embedding[0]] for embedding in found})
            shares = [
                len({embedding[node] for embedding in found}) / types.count(name)
                for node, name in enumerate(pattern[0])
            ]
            totals[pattern]["count"] += chance * count
            totals[pattern]["component"] += chance * count / len(set(labels))
            totals[pattern]["participation"] += chance * min(shares)
    return totals


def is_part(small, large):
    """Whether a pattern is a subgraph of another."""
    return small in embeddings(large[0], set(large[1]), len(small[1]))

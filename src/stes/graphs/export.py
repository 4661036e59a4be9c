"""Convert graph patterns to text and to NetworkX graphs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from stes.runtime import uncollected

if TYPE_CHECKING:
    import networkx as nx


def describe_graph(nodes: Sequence[str], edges: Sequence[tuple[int, int]]) -> str:
    """Write a graph pattern as text, in chains of arrows.

    Parameters
    ----------
    nodes
        The event type of each node.
    edges
        The (leader, follower) pairs, as positions in `nodes`.

    Returns
    -------
    str
        The chains, separated by semicolons. If there are several, numbers tell nodes of one type
        apart.

    Examples
    --------
    >>> describe_graph(["A", "A", "B"], [(0, 1), (1, 2)])
    'A → A → B'
    >>> describe_graph(["A", "B", "C", "C"], [(0, 2), (1, 2), (2, 3)])
    'A → C #1 → C #2; B → C #1'
    """
    nodes = tuple(nodes)
    chains: list[list[int]] = []
    for leader, follower in edges:
        chain = next((chain for chain in chains if chain[-1] == leader), None)
        if chain is None:
            chains.append([leader, follower])
        else:
            chain.append(follower)
    names = [
        f"{name} #{nodes[: place + 1].count(name)}"
        if len(chains) > 1 and nodes.count(name) > 1
        else name
        for place, name in enumerate(nodes)
    ]
    return "; ".join(" → ".join(names[node] for node in chain) for chain in chains or [[0]])


@uncollected()
def graphs_to_networkx(patterns: pd.DataFrame) -> "nx.DiGraph":
    """Convert graph patterns to one NetworkX graph, in which each pattern is a component.

    Parameters
    ----------
    patterns
        The result of `mine_graphs`, or some of its rows.

    Returns
    -------
    networkx.DiGraph
        Each node carries its `type`, its `pattern` (the row's label), and that pattern's `support`,
        `expected_count` and `error`. `networkx.write_graphml` saves it for Gephi or igraph.

    Examples
    --------
    >>> patterns = pd.DataFrame({"nodes": [("A", "B")], "edges": [((0, 1),)], "support": [0.5]})
    >>> graph = graphs_to_networkx(patterns)
    >>> graph.nodes[1], list(graph.edges)
    ({'type': 'B', 'pattern': 0, 'support': 0.5}, [(0, 1)])
    """
    import networkx as nx

    graph = nx.DiGraph()
    for label, row in zip(patterns.index, patterns.to_dict("records"), strict=True):
        first = len(graph)
        values = {name: row[name] for name in ("support", "expected_count", "error") if name in row}
        for node, name in enumerate(row["nodes"], first):
            graph.add_node(node, type=name, pattern=label, **values)
        graph.add_edges_from(
            (first + int(leader), first + int(other)) for leader, other in row["edges"]
        )
    return graph

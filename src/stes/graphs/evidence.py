"""The events behind a pattern."""

from typing import Any

import numpy as np
import pandas as pd

from stes.follow import Ensemble, World
from stes.graphs.gspan.code_kernels import MAX_EDGES, blank_pattern
from stes.graphs.gspan.match_kernels import GAVE_UP, blank_matcher, cover_graph
from stes.graphs.gspan.search import TOO_TANGLED
from stes.graphs.worlds.components import adjacency
from stes.graphs.worlds.scene import Scene
from stes.model import label_components, seed_of, type_codes
from stes.model.space import Distance
from stes.model.time import Duration
from stes.runtime import Client, Floats, InputError, Ints, LimitError, parallel_map


def graph_events(
    table: pd.DataFrame,
    pattern: Any,
    *,
    distance: Distance,
    within: Duration,
    worlds: int | None = None,
    seed: int = 0,
    client: Client = None,
    **merging: Any,
) -> pd.DataFrame:
    """The events that may stand in a pattern, likeliest first.

    `pattern` is a row of `mine_graphs`, or a pair (nodes, edges). The options, including those that
    begin with `merge_`, are those of `mine_graphs`. Up to 4,096 worlds are listed, and otherwise
    200 are sampled, or as many as `worlds` says.

    Each row has an event's `id` (or row label), a `node` of the pattern, the `probability` that
    the event stands there, and its `type`, `start` and place as its earliest row states them.

    >>> table = pd.DataFrame({"id": [1, 2, 2], "type": list("ABB"), "start": [0, 1, 1]})
    >>> table = table.assign(x=[0, 1, 9], y=0, probability=[1, 0.8, 0.2])
    >>> graph_events(table, (["A", "B"], [(0, 1)]), distance=2, within=1)
       id  node  probability type  start    x    y
    0   1     0          0.8    A    0.0  0.0  0.0
    1   2     1          0.8    B    1.0  1.0  0.0
    """
    scene = Scene.of(table, distance, within, **merging)
    shape = _shape(pattern, scene.rows.type_names)
    ensemble, locations = scene.worlds.ensemble(worlds, seed), scene.worlds.locations
    spans = ensemble.tasks(ensemble.size)
    sums = parallel_map(_chances, spans, ensemble, shape, label="Finding the events", client=client)
    chances = np.round(sum(sums), 12)
    instance, node = np.nonzero(chances)
    first = locations.firsts[instance]
    stated = scene.describe(locations.types[first], locations.points[first], locations.times[first])
    events = {"id": scene.ids(first), "node": node, "probability": chances[instance, node]}
    return pd.DataFrame(events | stated).sort_values(
        "probability", ascending=False, kind="stable", ignore_index=True
    )


def graph_cascades(
    table: pd.DataFrame,
    pattern: Any,
    *,
    distance: Distance,
    within: Duration,
    seed: int = 0,
    **merging: Any,
) -> pd.DataFrame:
    """Occurrences of a pattern in one world, which `seed` draws.

    The arguments are those of `graph_events`. Dense events hold too many occurrences to list, so
    these are enough to show each event at each node where it can stand.

    Each occurrence has a row for each node: its `cascade` (the event graph), `occurrence`, `node`,
    the `ids` of the event or microcluster, and its `type`, `start` and place in that world.

    >>> table = pd.DataFrame({"type": list("ABB"), "start": [0, 1, 1], "x": [0, 1, 9], "y": 0})
    >>> graph_cascades(table, (["A", "B"], [(0, 1)]), distance=2, within=1)
       cascade  occurrence  node   ids type  start    x    y
    0        1           1     0  (0,)    A    0.0  0.0  0.0
    1        1           1     1  (1,)    B    1.0  1.0  0.0
    """
    scene = Scene.of(table, distance, within, **merging)
    types, edges = _shape(pattern, scene.rows.type_names)
    world = scene.worlds.sample(scene.worlds.instances, seed_of(seed), 0)
    found = _cover(world, types, edges)
    component = label_components(len(world.types), world.links.leaders, world.links.followers)
    found = found[np.lexsort([*found.T[::-1], component[found[:, 0]]])]
    occurrence, node = np.divmod(np.arange(found.size), len(types))
    cascade = pd.factorize(component[found.ravel()])[0]
    numbers = pd.DataFrame({"cascade": cascade + 1, "occurrence": occurrence + 1, "node": node})
    result = numbers.join(scene.vertices([world]).iloc[found.ravel()].reset_index(drop=True))
    result.attrs["types"] = scene.rows.type_names
    return result


def nodes_and_edges(pattern: Any) -> tuple[tuple[str, ...], Ints]:
    """A pattern's types, and its edges as rows of (leader, follower)."""
    try:
        nodes, pairs = (pattern.nodes, pattern.edges) if hasattr(pattern, "nodes") else pattern
        nodes, edges = tuple(nodes), np.array(sorted(set(map(tuple, pairs))), int).reshape(-1, 2)
        is_pattern = len(edges) <= MAX_EDGES and max(label_components(len(nodes), *edges.T)) == 0
    except (TypeError, ValueError):
        is_pattern = False
    if not is_pattern or (edges[:, 0] == edges[:, 1]).any():
        raise InputError(
            "A pattern is one row of mine_graphs, such as result.iloc[5], or the types and edges "
            'of a connected graph, such as (["A", "B"], [(0, 1)]).'
        )
    return nodes, edges


def _shape(pattern: Any, type_names: tuple[str, ...]) -> tuple[Ints, Ints]:
    nodes, edges = nodes_and_edges(pattern)
    return np.array(type_codes("The pattern", nodes, type_names)), edges


def _cover(world: World, types: Ints, edges: Ints) -> Ints:
    """Rows of a vertex for each node, among which is every vertex that can stand there."""
    graphs = adjacency(np.array([0, len(world.types)]), world.types, *world.links[:2])
    pattern, ends = blank_pattern(), np.concatenate([edges, edges[:, ::-1]])
    pattern.counts[:2], pattern.types[: len(types)] = (len(types), len(edges)), types
    kinds = 2 * types[ends[:, 1]] + np.repeat([0, 1], len(edges))
    pattern.arcs[: len(ends)] = np.column_stack([ends, kinds])
    rows = np.empty((len(types) * len(world.types), len(types)), np.int32)
    count = cover_graph(graphs, pattern, blank_matcher(graphs), rows.ravel())
    if count == GAVE_UP:
        raise LimitError(TOO_TANGLED)
    return rows[:count]


def _chances(span: slice, ensemble: Ensemble, shape: tuple[Ints, Ints]) -> Floats:
    """For each instance and node, the probability of those worlds in which it stands there."""
    nodes = np.arange(len(shape[0]))
    chances = np.zeros((len(ensemble.instances), len(nodes)))
    for number, weight in enumerate(ensemble.weights()[span], span.start):
        world = ensemble.world(number)
        stands = np.zeros((len(world.types), len(nodes)), bool)
        stands[_cover(world, *shape), nodes] = True
        chances += weight * stands[world.vertex]
    return chances

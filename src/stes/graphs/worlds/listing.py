"""`list_worlds`: every possible world of a small table, spelled out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stes.follow import MAX_LISTED
from stes.graphs.worlds.components import side_by_side
from stes.graphs.worlds.scene import Scene
from stes.model import label_components
from stes.model.space import Distance
from stes.model.time import Duration
from stes.runtime import LimitError, fits_in_memory

_BYTES_PER_ROW = 400


@dataclass(frozen=True)
class WorldList:
    """The result of `list_worlds`. Worlds, microclusters and graphs are numbered from 1."""

    microclusters: pd.DataFrame
    """A row for each instance in each: microcluster, id, probability, type, start and place."""
    worlds: pd.DataFrame
    """world, probability, and its number of event `graphs`."""
    vertices: pd.DataFrame
    """The microclustering indexes: world, graph, microcluster, ids, type, mean start and place."""
    links: pd.DataFrame
    """world, graph, and the microclusters `leader` and `follower`."""


def list_worlds(
    table: pd.DataFrame, *, distance: Distance, within: Duration, **merging: Any
) -> WorldList:
    """List the worlds of a table that has at most 4,096, with their event graphs.

    The options, including those that begin with `merge_`, are those of `mine_graphs`.

    >>> table = pd.DataFrame({"id": [1, 2, 2], "type": list("ABB"), "start": [0, 1, 1]})
    >>> table = table.assign(x=[0, 1, 9], y=0, probability=[1, 0.8, 0.2])
    >>> list_worlds(table, distance=2, within=1).worlds
       world  probability  graphs
    0      1          0.8       1
    1      2          0.2       2
    """
    scene = Scene.of(table, distance, within, **merging)
    if scene.worlds.count > MAX_LISTED:
        raise LimitError(
            f"The table has more than {MAX_LISTED:,} possible worlds, which is too many to list. "
            "List those of a few events; mining needs no list."
        )
    ensemble, locations = scene.worlds.ensemble(None, 0), scene.worlds.locations
    rows = ensemble.size * (len(ensemble.instances) + len(ensemble.world(0).links.leaders))
    fits_in_memory(rows * _BYTES_PER_ROW, "The list of worlds", "List those of fewer events.")
    every = np.arange(len(locations.row))
    clusters = 1 + (every if scene.worlds.clusters is None else scene.worlds.clusters)
    members = pd.DataFrame(
        {
            "microcluster": clusters,
            "id": scene.ids(every),
            "probability": locations.probability,
            **scene.describe(locations.types, locations.points, locations.times),
        }
    )

    worlds = [ensemble.world(number) for number in range(ensemble.size)]
    bases, leaders, followers = side_by_side(worlds)
    world = np.repeat(np.arange(len(worlds)), np.diff(bases))
    component = label_components(bases[-1], leaders, followers)
    graph = 1 + component - component[bases[world]]
    cluster = np.empty(bases[-1], np.int64)
    for base, each in zip(bases, worlds, strict=False):
        cluster[base + each.vertex] = clusters[each.chosen]
    index = pd.DataFrame({"world": world + 1, "graph": graph, "microcluster": cluster})
    links = index.iloc[leaders, :2].assign(leader=cluster[leaders], follower=cluster[followers])
    summary = index.groupby("world", as_index=False).agg(graphs=("graph", "max"))
    summary.insert(1, "probability", ensemble.weights())
    frames = members, summary, index.join(scene.vertices(worlds)), links
    keys = ["microcluster"], ["world"], list(index), list(links)
    return WorldList(
        *(
            frame.sort_values(key, kind="stable", ignore_index=True)
            for frame, key in zip(frames, keys, strict=True)
        )
    )

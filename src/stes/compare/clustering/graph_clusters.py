"""Clusters of more sites than a square matrix can hold, from the graph of their neighbours."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from stes.compare.clustering.clusters import Grouping, cluster, explained
from stes.compare.clustering.trees import by_size
from stes.compare.engine.request import Events, id_order
from stes.compare.network import link_positions
from stes.compare.pairwise import similarity
from stes.compare.square import MIN_UNION, both_ways, first, select
from stes.model import checks, label_components
from stes.runtime import Client, Floats, Ints

MAX_SITES = 2_000
_VOTES = 8


def cluster_neighbors(
    events: Events,
    neighbors: pd.DataFrame,
    *,
    k: int | None = None,
    linkage: str = "ward",
    max_sites: int | None = MAX_SITES,
    min_union: int = MIN_UNION,
    client: Client = None,
    **scoring: Any,
) -> Grouping:
    """Cluster a grid of any size, in time and memory that grow with its number of links.

    Sites merge along their strongest links into `max_sites` patches. Each patch's best linked site
    stands for it in `stes.cluster`. Then the borders are drawn finely: each other site takes the
    cluster in which its neighbours' similarities sum highest. With no more than `max_sites` sites,
    the result is that of `stes.cluster`.

    Parameters
    ----------
    events, neighbors
        The events, and what `stes.neighbors` found in them.
    k, linkage
        As in `stes.cluster`.
    min_union, client, scoring
        As in `stes.similarity`. Give the same `measure` as to `stes.neighbors`.

    Returns
    -------
    The clusters, without a tree. `typicality` and `silhouettes` are NaN but for the sites that
    stand for a patch.

    Examples
    --------
    >>> from stes import EventMatrix, neighbors
    >>> days = np.arange(60)
    >>> events = EventMatrix.from_array([days % 3 == 0] * 5 + [days % 3 == 1] * 4)
    >>> cluster_neighbors(events, neighbors(events, k=2), k=2, max_sites=4).labels.tolist()
    [1, 1, 1, 1, 1, 2, 2, 2, 2]
    """
    sites = first(events).sites

    def clustered(chosen: pd.Index) -> Grouping:
        table = similarity(select(events, chosen), min_union=min_union, client=client, **scoring)
        return cluster(both_ways(table), k=k, linkage=linkage)

    if max_sites is None or len(sites) <= checks.whole("max_sites", max_sites, least=2):
        return explained(clustered(sites), events)
    ids = sites[id_order(sites)]
    graph = _graph(neighbors, ids)
    patches = _patches(graph, max_sites)
    envoys = _envoys(graph, patches, max_sites)
    core = clustered(ids[envoys])
    of_patch = np.zeros(patches.max() + 1, np.int64)
    of_patch[patches[envoys]] = core.labels.reindex(ids[envoys], fill_value=0)
    groups = _vote(graph, of_patch[patches], fixed=ids.get_indexer(core.labels.index))

    labels = pd.Series(by_size(groups[groups > 0]) + 1, ids[groups > 0], name="cluster")
    inside = sites.isin(labels.index)
    reason = "no chain of neighbours joins it to a cluster"
    found = Grouping(
        labels=labels[sites[inside]],
        excluded=pd.Series(reason, sites[~inside], str, "reason"),
        typicality=core.typicality.reindex(sites[inside]),
        silhouettes=core.silhouettes.reindex(sites[inside]),
    )
    return explained(found, events)


def _graph(neighbors: pd.DataFrame, ids: pd.Index) -> Any:
    """The symmetric sparse matrix of the links with any similarity at all."""
    links = neighbors[neighbors["similarity"] > 0]
    _, rows, columns = link_positions(links, ids)
    graph = sparse.csr_array((links["similarity"], (rows, columns)), (len(ids), len(ids)))
    return graph.maximum(graph.T)


def _patches(graph: Any, wanted: int) -> Ints:
    """Each site's patch. In each round, patches join the one they are most densely linked with."""
    patches = np.arange(graph.shape[0])
    unlinked = int((graph.sum(axis=1) == 0).sum())
    while (surplus := patches.max() + 1 - unlinked - wanted) > 0:
        members, sizes = _members(patches), np.bincount(patches)
        links = (members.T @ graph @ members).tocoo()
        links.data *= (links.row != links.col) / (sizes[links.row] * sizes[links.col])
        partners, densities = _strongest(links)
        # Only the densest joins are made, which keeps the patches small and of like size.
        joining = np.argsort(-densities, kind="stable")[: min(surplus, len(sizes) // 2)]
        joining = joining[densities[joining] > 0]
        if not len(joining):
            break
        patches = label_components(len(sizes), joining, partners[joining])[patches]
    return patches


def _envoys(graph: Any, patches: Ints, most: int) -> Ints:
    """The best linked site of each patch, or of the `most` largest where islands make more."""
    strengths = pd.Series(graph.sum(axis=1))
    by_patch = strengths[strengths > 0].groupby(patches[strengths > 0])
    return np.asarray(by_patch.idxmax()[by_patch.size().nlargest(most).index], np.int64)


def _vote(graph: Any, groups: Ints, fixed: Ints) -> Ints:
    """Let sites take their neighbours' group. Group 0 is none, and has no vote."""
    for _ in range(_VOTES):
        votes = (graph @ _members(groups)).tocoo()
        votes.data[votes.col == 0] = 0
        chosen, _ = _strongest(votes)
        chosen[fixed] = groups[fixed]
        groups = chosen
    return groups


def _strongest(entries: Any) -> tuple[Ints, Floats]:
    """The column and value of each row's largest entry. SciPy's argmax loops in Python."""
    values = np.zeros(entries.shape[0])
    np.maximum.at(values, entries.row, entries.data)
    columns = np.zeros(len(values), np.int64)
    best = entries.data == values[entries.row]
    np.maximum.at(columns, entries.row[best], entries.col[best].astype(np.int64))
    return columns, values


def _members(groups: Ints) -> Any:
    """The sparse site-by-group matrix with a 1 at each site's group."""
    return sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))

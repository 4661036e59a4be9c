"""Groups of sites that behave alike, by hierarchical clustering."""

import operator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from stes.compare.request import Events, id_order, pool
from stes.compare.square import MIN_UNION, are_events, square
from stes.model import checks
from stes.model.arrays import Bools, Floats, Ints
from stes.model.errors import InputError, counted
from stes.model.work import Client

Grouped = TypeVar("Grouped", bound="Grouping")

LINKAGES = ("ward", "average", "complete", "single")
MOST_CLUSTERS = 10
"""The largest number of clusters that is tried where `k` is not given."""


@dataclass(frozen=True, eq=False, repr=False)
class Grouping:
    """Sites in clusters, which are numbered from 1, largest first."""

    labels: pd.Series
    """The cluster of each site that is not excluded."""
    excluded: pd.Series
    """For each site that was left out, the reason."""
    typicality: pd.Series
    """Each site's mean similarity to the others of its cluster; NaN for a site on its own."""
    silhouettes: pd.Series
    """For each site, from -1 to 1, how much better it fits its own cluster than the next best."""

    @property
    def k(self) -> int:
        """The number of clusters."""
        return int(self.labels.nunique())

    @property
    def silhouette(self) -> float:
        """The mean of `silhouettes`; NaN for a single cluster."""
        return float(self.silhouettes.mean())

    @property
    def typical(self) -> pd.Series:
        """Each cluster's most typical site, the one to keep sampling; the first id among equals."""
        ordered = self.typicality.iloc[id_order(self.labels.index)].fillna(-1).round(12)
        return ordered.groupby(self.labels).idxmax().rename("site")

    def summary(self) -> pd.DataFrame:
        """For each cluster: `sites`, `typical` site, mean `similarity` within, and `silhouette`."""
        columns = {
            "sites": self.labels.groupby(self.labels).size(),
            "typical": self.typical,
            "similarity": self.typicality.groupby(self.labels).mean(),
            "silhouette": self.silhouettes.groupby(self.labels).mean(),
        }
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        return (
            f"<Clusters: {counted(len(self.labels), 'site')} in {counted(self.k, 'cluster')}, "
            f"{len(self.excluded):,} excluded, silhouette {self.silhouette:.2f}>"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Clusters(Grouping):
    """What `cluster` found: a `Grouping`, and the tree from which it was cut."""

    linkage: Floats
    """The tree in SciPy's form, whose leaves are positions in `labels`."""
    method: str
    """The name of the linkage."""
    options: dict[str, Any]
    """How the events were compared, which `cluster_stability` repeats."""


def cluster(
    similarity: Any,
    *,
    k: int | None = None,
    linkage: str = "ward",
    min_union: int = MIN_UNION,
    client: Client = None,
    **options: Any,
) -> Clusters:
    """Group sites by hierarchical clustering of 1 - similarity.

    No value is invented for an unknown similarity. Sites with no event are left out, and then, one
    at a time, the site with the most unknown similarities, until none is unknown.

    Parameters
    ----------
    similarity
        An `EventMatrix`, or several to pool. Or a symmetric site-by-site table, which is taken as
        it is: make it with `stes.similarity(events, min_union=5)`.
    k
        The number of clusters. By default, the number from 2 to 10 with the best silhouette.
    linkage
        "ward" (R's `ward.D2`), "average", "complete" or "single".
    min_union, client, **options
        For events, as in `stes.similarity`, with its `measure`, `lag`, `tolerance` and `weights`.
        Short overlaps score 1 by luck, so by default a pair counts only with 5 or more event steps
        between its sites. With a lag, each pair takes its better direction.

    Examples
    --------
    >>> from stes import EventMatrix
    >>> rain = [[1, 1, 1, 0, 0], [1, 1, 0, 0, 0], [0, 0, 0, 1, 1], [0, 0, 1, 1, 1], [0] * 5]
    >>> clusters = cluster(EventMatrix.from_array(rain, sites=list("abcde")), min_union=1)
    >>> clusters.labels.to_dict()
    {'a': 1, 'b': 1, 'c': 2, 'd': 2}
    >>> clusters.excluded.to_dict()
    {'e': 'it has no event'}
    """
    linkage = checks.choice("linkage", linkage, LINKAGES)
    k = checks.whole_or_none("k", k)
    values, sites = square(similarity, min_union=min_union, client=client, **options)
    advice = "For so many sites, use `neighbors` and `cluster_neighbors`."
    checks.fits_in_memory(3 * values.nbytes, f"Clustering {len(sites):,} sites", advice)
    # SciPy breaks ties by position, so the sites are put in an order that is their own.
    order = id_order(sites)
    reasons = _exclusions(values, order)
    kept = order[~np.isin(order, list(reasons))]
    if k is not None and 0 < len(kept) < k:
        raise InputError(
            f"Only {counted(len(kept), 'site')} can be clustered: ask for fewer groups."
        )

    distances = values[np.ix_(kept, kept)]
    np.subtract(1, distances, out=distances)
    np.fill_diagonal(distances, 0)
    tree = np.empty((0, 4))
    if len(kept) > 1:
        tree = hierarchy.linkage(squareform(distances, checks=False), linkage)
    groups = _best_cut(tree, distances) if k is None else _cut(tree, k, len(kept))
    within, silhouettes = _fit(distances, groups)

    back = np.argsort(kept)
    index = sites[kept[back]]
    left_out = sorted(reasons)
    found = Clusters(
        labels=pd.Series(groups[back] + 1, index, name="cluster"),
        linkage=_with_leaves(tree, np.argsort(back)),
        excluded=pd.Series([reasons[row] for row in left_out], sites[left_out], str, "reason"),
        typicality=pd.Series(1 - within[back], index, name="typicality"),
        silhouettes=pd.Series(silhouettes[back], index, name="silhouette"),
        method=linkage,
        options={"min_union": min_union, **options},
    )
    return explained(found, similarity) if are_events(similarity) else found


def explained(clusters: Grouped, events: Events) -> Grouped:
    """The same clusters, with the plainer reasons for exclusion that the events themselves give."""
    coverage = total_coverage(events).loc[clusters.excluded.index]
    reasons = clusters.excluded.mask(coverage["events"] == 0, "it has no event")
    reasons = reasons.mask(coverage["observed"] == 0, "all its values are missing")
    return replace(clusters, excluded=reasons)


def total_coverage(events: Events) -> pd.DataFrame:
    """`EventMatrix.coverage`, summed over the variables."""
    return reduce(operator.add, (matrix.coverage() for matrix in pool(events).values()))


def by_size(groups: Ints) -> Ints:
    """Number groups from 0, largest first, and then in order of appearance."""
    codes, _ = pd.factorize(groups)
    return np.asarray(np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes])


def _exclusions(values: Floats, order: Ints) -> dict[int, str]:
    """The position of each site to leave out, and the reason."""
    unknown = np.isnan(values)
    idle = unknown.diagonal() & ~(values > 0).any(axis=1)
    reasons = dict.fromkeys(np.flatnonzero(idle).tolist(), "it has too few events to compare")
    np.fill_diagonal(unknown, False)
    kept = _without_gaps(unknown, ~idle, order)
    for row in np.flatnonzero(~kept & ~idle).tolist():
        others = counted(int(unknown[row, kept].sum()), "other site")
        reasons[row] = f"its similarity to {others} is unknown: too few events while both observed"
    return reasons


def _without_gaps(unknown: Bools, candidates: Bools, order: Ints) -> Bools:
    """A large set of the candidates, among which no pair is unknown."""
    kept = candidates.copy()
    gaps = unknown[kept].sum(axis=0)
    last_first, dropped = order[::-1], []
    while gaps[kept].any():
        worst = last_first[(gaps * kept)[last_first].argmax()]
        kept[worst] = False
        gaps -= unknown[worst]
        dropped.append(worst)
    # A site dropped early may have clashed only with sites that were dropped after it.
    for site in reversed(dropped):
        kept[site] = not unknown[site, kept].any()
    return kept


def _cut(tree: Floats, k: int, sites: int) -> Ints:
    """Exactly k groups: the merges' ranks stand in for their heights, which may tie."""
    if sites < 2:
        return np.zeros(sites, np.int64)
    ranked = tree.copy()
    ranked[:, 2] = np.arange(1, sites)
    return by_size(hierarchy.fcluster(ranked, sites - k, "distance"))


def _best_cut(tree: Floats, distances: Floats) -> Ints:
    sites = len(distances)
    if sites < 3 or not distances.any():
        return _cut(tree, 1, sites)
    cuts = [_cut(tree, k, sites) for k in range(2, min(MOST_CLUSTERS, sites - 1) + 1)]
    return max(cuts, key=lambda groups: round(_fit(distances, groups)[1].mean(), 12))


def _fit(distances: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Each site's mean distance to the others of its group, and its silhouette.

    One matrix product gives both, in less time than scikit-learn takes to import.
    """
    sizes = np.bincount(groups, minlength=1)
    members = groups[:, None] == np.arange(len(sizes))
    totals = distances @ members.astype(np.float64)
    with np.errstate(invalid="ignore"):
        own = totals[members] / (sizes[groups] - 1)
        if len(sizes) < 2:
            return own, np.full(len(groups), np.nan)
        nearest = np.where(members, np.inf, totals / sizes).min(axis=1)
        return own, np.nan_to_num((nearest - own) / np.maximum(nearest, own))


def _with_leaves(tree: Floats, names: Ints) -> Floats:
    """The same tree, in which leaf i is called `names[i]`."""
    nodes = np.concatenate([names, len(names) + np.arange(len(tree))])
    return np.column_stack([nodes[tree[:, :2].astype(np.int64)], tree[:, 2:]])

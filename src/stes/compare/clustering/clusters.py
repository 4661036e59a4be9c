"""Groups of sites that behave alike, by hierarchical clustering."""

import operator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from stes.compare.clustering import trees
from stes.compare.engine.request import Events, id_order, pool
from stes.compare.square import MIN_UNION, are_events, square
from stes.model import checks
from stes.runtime import Bools, Client, Floats, InputError, counted, fits_in_memory

Grouped = TypeVar("Grouped", bound="Grouping")

LINKAGES = ("ward", "average", "complete", "single")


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
    fits_in_memory(3 * values.nbytes, f"Clustering {len(sites):,} sites", advice)
    # SciPy breaks ties by position, so the sites are put in an order that is their own.
    order = id_order(sites)
    is_kept, idle = trees.comparable(values, order)
    kept = order[is_kept[order]]
    if k is not None and 0 < len(kept) < k:
        raise InputError(
            f"Only {counted(len(kept), 'site')} can be clustered: ask for fewer groups."
        )

    distances = trees.distances_among(values, kept)
    tree = trees.grow(distances, linkage)
    groups, within, silhouettes = trees.best_cut(tree, distances, k)

    back = np.argsort(kept)
    index = sites[kept[back]]
    found = Clusters(
        labels=pd.Series(groups[back] + 1, index, name="cluster"),
        linkage=trees.with_leaves(tree, np.argsort(back)),
        excluded=pd.Series(_reasons(values, is_kept, idle), sites[~is_kept], str, "reason"),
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


def _reasons(values: Floats, kept: Bools, idle: Bools) -> list[str]:
    """Why each site that is not kept is left out."""
    gaps = np.isnan(values[np.ix_(~kept, kept)]).sum(axis=1).tolist()
    return [
        "it has too few events to compare"
        if is_idle
        else f"its similarity to {counted(count, 'other site')} is unknown: "
        "too few events while both observed"
        for is_idle, count in zip(idle[~kept], gaps, strict=True)
    ]

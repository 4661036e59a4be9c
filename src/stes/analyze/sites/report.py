"""The words, facts and sections that all reports about sites share."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from stes import plot
from stes.compare import Grouping, Places, total_coverage
from stes.model.matrix import EventMatrix
from stes.model.space import place_columns
from stes.model.time import time_text
from stes.report import Section, picture
from stes.runtime import counted

_STRENGTHS = ((0.5, "well separated"), (0.25, "distinct"), (0.05, "loose"))


def site_names(events: EventMatrix, sites: Iterable[Any]) -> list[str]:
    """Each site's id, after its name where it has one. A grid's cell is named by its position."""
    table = events.site_table
    spot = place_columns(table)
    names = []
    for site in sites:
        name = table.at[site, "name"] if "name" in table else None
        if pd.isna(name) and table.index.dtype.kind == "i":
            name = ", ".join(f"{axis} {table.at[site, axis]:.6g}" for axis in spot) or None
        names.append(str(site) if pd.isna(name) else f"{name} ({site})")
    return names


def rule(matrices: Sequence[EventMatrix]) -> str:
    """What the events are."""
    return " and ".join(f"“{matrix.name}”" for matrix in matrices)


def record_facts(matrices: Sequence[EventMatrix]) -> dict[str, object]:
    """The size of the record, and of what was found in it."""
    sites, steps = matrices[0].shape
    totals = total_coverage(matrices).sum()
    first, last = map(time_text, matrices[0].time[[0, -1]])
    missing = totals["missing"] / (sites * steps * len(matrices))
    return {
        "Sites": sites,
        "Record": f"{first} to {last}",
        "Events, in site-steps": int(totals["events"]),
        "Missing": f"{100 * missing:.2g}%" if missing < 0.1 else f"{missing:.0%}",
    }


def grouping(clusters: Grouping) -> str:
    """How the sites group, as the start of a sentence."""
    count, total = len(clusters.labels), len(clusters.labels) + len(clusters.excluded)
    sites = f"The {total:,} sites" if count == total else f"Of {total:,} sites, {count:,}"
    if clusters.k == 1:
        return f"{sites} form one cluster"
    words = (word for least, word in _STRENGTHS if clusters.silhouette >= least)
    lone = int((clusters.labels.value_counts() == 1).sum())
    singles = f" ({lone} of a single site)" if lone else ""
    return f"{sites} fall into {clusters.k} {next(words, 'barely distinct')} clusters{singles}"


def cluster_section(events: EventMatrix, clusters: Grouping, method: str) -> Section:
    """The map of the clusters, and each one's most typical site."""
    summary = clusters.summary()
    table = {
        "Cluster": summary.index,
        "Sites": summary["sites"],
        "Most typical site": site_names(events, summary["typical"]),
        "Similarity within": summary["similarity"],
    }
    text = [
        "Sites in one cluster tend to have their events at the same time. If only one site of a "
        "cluster can be kept, keep its most typical: the one most like the others.",
        method,
    ]
    if clusters.k > 1:
        text.append(
            f"The mean silhouette is {clusters.silhouette:.2f}. Above 0.5, clusters are well "
            "separated; under 0.25, they shade into one another."
        )
    pictures = []
    if places := Places.of(events):
        unplaced = len(events.sites) - len(places.x)
        caption = "The sites by cluster. A ring marks each cluster’s most typical site."
        caption += f" Not shown, for want of a position: {unplaced:,}." if unplaced else ""
        pictures.append(picture(caption, plot.cluster_map, clusters, events))
    else:
        text.append("The sites have no positions, so there is no map. Give them with `sites=`.")
    return Section("Clusters, and the site to keep in each", text, pictures, pd.DataFrame(table))


def excluded_section(events: EventMatrix, clusters: Grouping) -> Section:
    """The sites that are in no cluster, and why."""
    shown = clusters.excluded.head(20)
    return Section(
        f"{counted(len(clusters.excluded), 'site')} left out of the clusters",
        "Where a similarity is unknown, none is invented. So no other site is known to stand for "
        "these, and nothing here speaks for dropping them. site_summary.csv lists them all.",
        table=pd.DataFrame({"Site": site_names(events, shown.index), "Why": list(shown)}),
        most_rows=len(shown),
    )

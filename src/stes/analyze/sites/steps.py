"""The steps that the analyses of sites share."""

from collections.abc import Sequence

import pandas as pd

from stes.analyze.core.run import Run
from stes.compare import Grouping
from stes.model.matrix import EventMatrix
from stes.runtime import counted


def what_was_read(matrices: Sequence[EventMatrix]) -> str:
    """Describe the size of the record and the number of its events, in one line."""
    sites, steps = matrices[0].shape
    rules = "; ".join(
        f"{counted(int(matrix.offsets[-1]), 'cell')} with {matrix.name}" for matrix in matrices
    )
    return f"Read {counted(sites, 'site')} by {counted(steps, 'step')}: {rules}."


def add_cluster_tables(
    run: Run, events: EventMatrix, clusters: Grouping, more: pd.DataFrame | None = None
) -> None:
    """Add the table of clusters, and the site summary with all that is known of each site."""
    run.table("clusters.csv", clusters.labels.reset_index())
    found = events.coverage().assign(
        cluster=clusters.labels.astype("Int64"),
        typical=events.sites.isin(clusters.typical),
        typicality=clusters.typicality,
        silhouette=clusters.silhouettes,
        excluded=clusters.excluded,
    )
    found = found if more is None else found.join(more)
    given = events.site_table.rename(columns={name: f"{name}_given" for name in found})
    summary = given.join(found)
    run.table("site_summary.csv", summary.rename_axis("site"), index=True)

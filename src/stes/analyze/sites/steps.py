"""The steps that the analyses of sites share."""

from collections.abc import Sequence

import pandas as pd

from stes.analyze.core.run import Run
from stes.analyze.sites.maps import add_grid_file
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
    add_site_table(
        run, "site_summary", events, found if more is None else found.join(more), ["excluded"]
    )


def add_site_table(
    run: Run, stem: str, events: EventMatrix, found: pd.DataFrame, ungridded: Sequence[str] = ()
) -> None:
    """Add what was found for each site, after its attributes.

    A grid also gets it as NetCDF, without the `ungridded` columns of free text.
    """
    given = events.site_table.rename(columns={name: f"{name}_given" for name in found})
    run.table(f"{stem}.csv", given.join(found).rename_axis("site"), index=True)
    add_grid_file(run, f"{stem}.nc", events, found.drop(columns=list(ungridded)))

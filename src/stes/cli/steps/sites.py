"""The steps that the commands about sites share."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stes.compare import Grouping
from stes.io import write_table
from stes.model.matrix import EventMatrix
from stes.runtime import counted


def what_was_read(matrices: Sequence[EventMatrix]) -> str:
    """A line about the record and its events."""
    sites, steps = matrices[0].shape
    rules = "; ".join(
        f"{counted(int(matrix.offsets[-1]), 'cell')} with {matrix.name}" for matrix in matrices
    )
    return f"Read {counted(sites, 'site')} by {counted(steps, 'step')}: {rules}."


def write_clusters(
    folder: Path, events: EventMatrix, clusters: Grouping, more: pd.DataFrame | None = None
) -> None:
    """Write clusters.csv, and site_summary.csv with all that is known of each site."""
    write_table(clusters.labels.reset_index(), folder / "clusters.csv")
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
    write_table(summary.rename_axis("site"), folder / "site_summary.csv", index=True)

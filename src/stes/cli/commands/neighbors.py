"""`stes neighbors`: each site's most similar sites, for grids of any size."""

from pathlib import Path
from typing import Annotated, Any

import typer

import stes
from stes.cli.job import Output, Scheduler, job
from stes.cli.options.comparing import ClusterCount, Linkage, Measure, MinUnion, Weights
from stes.cli.options.detecting import DetectOptions, read_matrices
from stes.cli.options.groups import option
from stes.cli.options.reading import SeriesOptions
from stes.cli.talk import say


def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series of many sites, or a grid.")
    ],
    detecting: DetectOptions,
    reading: SeriesOptions,
    k: Annotated[
        int | None,
        option("Neighbours", "N", "For each site: 10, or all with --min-similarity.", min=1),
    ] = None,
    min_similarity: Annotated[
        float | None, option("Neighbours", "SHARE", "Keep only pairs this alike.", min=0, max=1)
    ] = None,
    measure: Measure = "binary",
    weights: Weights = None,
    min_union: MinUnion = 5,
    clusters: ClusterCount = None,
    linkage: Linkage = "ward",
    output: Output = Path("stes-neighbors"),
    scheduler: Scheduler = None,
) -> None:
    """Find each site's most similar sites, and clusters, in grids too large to compare in full.

    For example: stes neighbors grid.nc --when "> p95" -o out
    """
    from stes.cli.steps.sites import what_was_read, write_clusters
    from stes.compare import LINKAGES, hub_degrees
    from stes.io import write_table
    from stes.model import choice
    from stes.report import neighbors as report

    choice("linkage", linkage, LINKAGES)
    k = 10 if k is None and min_similarity is None else k
    scoring: dict[str, Any] = {"measure": measure, "weights": weights, "min_union": min_union}
    asked = {"k": k, "min_similarity": min_similarity, "clusters": clusters, "linkage": linkage}
    options = scoring | asked | {"scheduler": scheduler}
    with job("neighbors", files, output, detecting, reading, **options) as run:
        matrices = read_matrices(files, reading, detecting, run.client, measure)
        say(what_was_read(matrices))
        shared = {**scoring, "client": run.client}
        pairs = stes.neighbors(matrices, k=k, min_similarity=min_similarity, **shared)
        write_table(pairs, run.folder / "neighbors.csv")
        groups = stes.cluster_neighbors(matrices, pairs, k=clusters, linkage=linkage, **shared)
        degrees, least = hub_degrees(matrices, pairs, k, **shared)
        measures = report.site_measures(degrees, pairs)
        write_clusters(run.folder, matrices[0], groups, measures)
        page = report.page(matrices, pairs, measures, least, groups)
        say(page.finding)
        run.report(page)

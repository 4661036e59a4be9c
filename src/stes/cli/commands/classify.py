"""`stes classify`: labels for new sites, from labelled ones."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import stes
from stes.cli.job import Output, Scheduler, job
from stes.cli.options.comparing import Measure, MinUnion, Weights
from stes.cli.options.detecting import DetectOptions, read_matrices
from stes.cli.options.groups import option
from stes.cli.options.reading import SeriesOptions
from stes.cli.talk import say
from stes.runtime import InputError, listing

if TYPE_CHECKING:
    import pandas as pd


def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series of the labelled and new sites.")
    ],
    detecting: DetectOptions,
    reading: SeriesOptions,
    labels: Annotated[
        Path | None,
        option("Labels", "FILE", "A table of sites and their labels. By default, that of --sites."),
    ] = None,
    label: Annotated[
        str | None,
        option("Labels", "COLUMN", "The column of labels, blank for new sites, if not evident."),
    ] = None,
    k: Annotated[int, option("Labels", "N", "How many labelled sites vote.", min=1)] = 1,
    measure: Measure = "binary",
    weights: Weights = None,
    min_union: MinUnion = 5,
    output: Output = Path("stes-classify"),
    scheduler: Scheduler = None,
) -> None:
    """Label new sites by their most similar labelled sites, and say how often that is right.

    For example: stes classify rain.csv --when ">= 25" --labels regions.csv -o out
    """
    from stes.cli.steps.sites import what_was_read
    from stes.io import Spelling, read_labels, write_table
    from stes.report import classify as report

    scoring: dict[str, Any] = {
        "k": k,
        "measure": measure,
        "weights": weights,
        "min_union": min_union,
    }
    options = {"labels": labels, "label": label, **scoring, "scheduler": scheduler}
    with job("classify", files, output, detecting, reading, **options) as run:
        matrices = read_matrices(files, reading, detecting, run.client, measure)
        say(what_was_read(matrices))
        table = (
            matrices[0].site_table
            if labels is None
            else read_labels(labels, matrices[0].sites, Spelling(encoding=reading.encoding))
        )
        found = stes.classify(matrices, _labels(table, label), **scoring, client=run.client)
        write_table(found, run.folder / "predictions.csv", index=True)
        page = report.page(matrices, found)
        say(page.finding)
        run.report(page)


def _labels(table: "pd.DataFrame", column: str | None) -> "pd.Series":
    """The named column, or else the one called label or class, or the only one that could be."""
    from stes.model import meant
    from stes.model.space import PLACE_COLUMNS

    table = table.rename(columns=str)
    others = [name for name in table if name not in (*PLACE_COLUMNS, "name")]
    wanted = [column] if column else ["label", "class", *(others if len(others) == 1 else [])]
    for name in wanted:
        if found := meant(name, table.columns):
            return table[found[0]]
    if not others:
        raise InputError("The sites have no labels. Give `labels=`, a table of sites and labels.")
    raise InputError(f"Name the column of labels with `label=`: one of {listing(others, 12)}.")

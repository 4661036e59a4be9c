"""`stes compare`: which sites behave alike?"""

from pathlib import Path
from typing import Annotated

import typer

from stes.cli.job import Output, Scheduler, Seed, job
from stes.cli.options.comparing import CompareOptions, SimilarityOptions
from stes.cli.options.detecting import DetectOptions, read_matrices
from stes.cli.options.reading import SeriesOptions


def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series of one or more sites.")
    ],
    detecting: DetectOptions,
    reading: SeriesOptions,
    scoring: SimilarityOptions,
    asked: CompareOptions,
    output: Output = Path("stes-compare"),
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Tell which sites behave alike: similarities, clusters and a report.

    For example: stes compare rain.csv --when ">= 25" --sites gauges.csv -o out
    """
    from stes.cli.steps.compare import Study

    groups = detecting, reading, scoring, asked
    with job("compare", files, output, *groups, seed=seed, scheduler=scheduler) as run:
        matrices = read_matrices(files, reading, detecting, run.client, scoring.measure)
        run.report(Study(matrices, scoring, asked, seed, run).page())

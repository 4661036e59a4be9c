"""`stes compare`: which sites behave alike?"""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from stes.cli.comparing import Linkage, MinUnion, SimilarityOptions
from stes.cli.detecting import DetectOptions, read_matrices
from stes.cli.groups import option
from stes.cli.job import Output, Scheduler, Seed, job
from stes.cli.reading import SeriesOptions

_FURTHER = "Further questions"


@dataclasses.dataclass(frozen=True)
class CompareOptions:
    """How to cluster, and what else to ask."""

    min_union: MinUnion = 5
    k: Annotated[
        int | None, option("Clusters", "N", "How many. By default, the best of 2 to 10.", min=1)
    ] = None
    linkage: Linkage = "ward"
    window: Annotated[
        str | None,
        option(
            _FURTHER,
            "PERIOD",
            "Write the similarity within each window, such as YS, MS or 90 (steps).",
        ),
    ] = None
    stride: Annotated[
        str | None, option(_FURTHER, "PERIOD", "Start a window this often, so that they overlap.")
    ] = None
    stability: Annotated[
        bool, option(_FURTHER, None, "Would other years give the same clusters?", "--stability")
    ] = False
    trials: Annotated[int, option(_FURTHER, "N", "The resamples of --stability.", min=1)] = 100
    significance: Annotated[
        bool,
        option(
            _FURTHER,
            None,
            "Which pairs are more alike than chance? Also writes them as a network.",
            "--significance",
        ),
    ] = False
    surrogates: Annotated[
        int, option(_FURTHER, "N", "The least surrogates of --significance.", min=1)
    ] = 999
    max_q: Annotated[
        float, option(_FURTHER, "SHARE", "The network's false discovery rate.", min=0, max=1)
    ] = 0.05
    period: Annotated[
        str | None,
        option(
            _FURTHER, "STEPS", "The year of --stability and --significance, if times are no dates."
        ),
    ] = None
    lags: Annotated[
        str | None,
        option(_FURTHER, "STEPS", "Who leads? Find each pair's best lag, up to this either way."),
    ] = None
    within: Annotated[
        str | None,
        option(
            _FURTHER,
            "STEPS",
            "Find the coincidence rates and synchronisation of events at most this far apart.",
        ),
    ] = None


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
    from stes.cli.compare_steps import Study

    settings = vars(detecting) | vars(reading) | vars(scoring) | vars(asked) | {"seed": seed}
    inputs = [*files, *filter(None, [reading.sites])]
    with job("compare", inputs, output, **settings, scheduler=scheduler) as run:
        matrices = read_matrices(files, reading, detecting, run.client, scoring.measure)
        page = Study(matrices, scoring, asked, seed, run).page()
        run.report(page)

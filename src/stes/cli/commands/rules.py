"""`stes rules`: which arrangements of events recur, and what do they predict?"""

from pathlib import Path
from typing import Annotated

import typer

from stes.cli.job import Output, Scheduler, job
from stes.cli.options.cases import CaseOptions
from stes.cli.options.detecting import DetectOptions
from stes.cli.options.reading import AnyOptions
from stes.cli.options.rules import CuttingOptions, MiningOptions


def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILES", help="ARFF, event tables, a file of intervals, or series."),
    ],
    mining: MiningOptions,
    cutting: CuttingOptions,
    detecting: DetectOptions,
    cases: CaseOptions,
    reading: AnyOptions,
    output: Output = Path("stes-rules"),
    scheduler: Scheduler = None,
) -> None:
    """Mine which arrangements of events recur, and what they predict: patterns, rules, a report.

    From a table: stes rules patients.csv --min-support 0.2 --max-gap 30D -o out

    From series: stes rules daily.csv --when "wet: prcp >= 10" --shape "peak in flow" --period MS
    """
    from stes.cli.steps.rules import in_cases, mine
    from stes.report.rules import page

    groups = mining, cutting, detecting, cases, reading
    with job("rules", files, output, *groups, scheduler=scheduler) as run:
        table = in_cases(cases.read(files, reading, detecting, run.client), cutting)
        run.report(page(mine(table, mining, run)))

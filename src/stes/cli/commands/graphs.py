"""`stes graphs`: which cascades recur, when place and time are uncertain?"""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from stes.cli.job import Output, Scheduler, Seed, job
from stes.cli.options.graphs import DEFAULT_TOP, FurtherOptions, LinkOptions, SearchOptions
from stes.cli.options.reading import EventOptions


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILES", help="Event tables.")],
    links: LinkOptions,
    search: SearchOptions,
    further: FurtherOptions,
    reading: EventOptions,
    output: Output = Path("stes-graphs"),
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Mine the cascades that recur among uncertain events: patterns and a report.

    For example: stes graphs quakes.csv --distance 5km --within 1h --min-support 0.01 -o out
    """
    from stes.cli.steps.graphs import Study

    if search.min_support is None and search.top is None:
        search = dataclasses.replace(search, top=DEFAULT_TOP)
    groups = links, search, further, reading
    with job("graphs", files, output, *groups, seed=seed, scheduler=scheduler) as run:
        run.report(Study(reading.read(files), links, search, seed, run).page(further))

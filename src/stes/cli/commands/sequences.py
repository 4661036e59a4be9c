"""`stes sequences`: what follows what, nearby?"""

from pathlib import Path
from typing import Annotated

import typer

from stes.cli.job import Output, Scheduler, Seed, job
from stes.cli.options.reading import EventOptions
from stes.cli.options.sequences import (
    FurtherOptions,
    PointOptions,
    RegionOptions,
    SearchOptions,
    StrengthOptions,
    TrialOptions,
    Worlds,
)


def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Event tables, or one saved graph.")
    ],
    points: PointOptions,
    regions: RegionOptions,
    strength: StrengthOptions,
    search: SearchOptions,
    thinning: TrialOptions,
    further: FurtherOptions,
    reading: EventOptions,
    worlds: Worlds = None,
    output: Output = Path("stes-sequences"),
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Mine which event types follow which, nearby: sequences, links and a report.

    For points: stes sequences storms.csv --distance 30km --within 1h -o out

    For regions: stes sequences warnings.csv --buffer 10km --tail-validity 30min -o out
    """
    from stes.cli.steps.links import link
    from stes.cli.steps.sequences import Study

    groups = points, regions, strength, search, thinning, further, reading
    options = {"worlds": worlds, "seed": seed, "scheduler": scheduler}
    with job("sequences", files, output, *groups, **options) as run:
        linked = link(files, reading, points, regions, worlds, seed, run.client)
        run.report(Study(strength, search, thinning, further, seed, run).page(linked))

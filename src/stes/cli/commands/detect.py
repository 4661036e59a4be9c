"""`stes detect`: series into an event table, or into saved events."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stes.cli.detecting import DetectOptions, read_matrices
from stes.cli.job import Scheduler, connected, keep_inputs, noting
from stes.cli.reading import SeriesOptions
from stes.cli.talk import say
from stes.model.errors import counted

if TYPE_CHECKING:
    from stes.model.matrix import EventMatrix


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILES", help="Series or saved events.")],
    reading: SeriesOptions,
    detecting: DetectOptions,
    output: Annotated[
        Path,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="The event table (.csv, .tsv, .parquet, .geojson, .gpkg, or - for standard "
            "output). With .nc, the packed events, which the other commands open without --when.",
        ),
    ] = Path("-"),
    scheduler: Scheduler = None,
) -> None:
    """Find the events in series, and write a row for each."""
    import pandas as pd

    from stes.io.write import check_table_path, write_table
    from stes.model.matrix_storage import save_matrices

    packed = output.suffix.lower() == ".nc"
    if not packed:
        check_table_path(output)
    keep_inputs([*files, *filter(None, [reading.sites])], [output])
    with noting(), connected(scheduler) as client:
        matrices = read_matrices(files, reading, detecting, client)
        for events in matrices:
            say(_summary(events))
        if packed:
            save_matrices(matrices, output)
        else:
            tables = [events.to_table() for events in matrices]
            write_table(pd.concat(tables, ignore_index=True), output)
    if str(output) != "-":
        say(f"Wrote {output}")


def _summary(events: "EventMatrix") -> str:
    from stes.model import bits, runs
    from stes.model.axis import ruler_of

    sites, steps = events.shape
    cells = events.coverage()
    found = bits.count(runs.starts(events.event_bits)).sum()
    return (
        f'"{events.name}": {counted(found, "event")} over '
        f"{counted(cells['events'].sum(), 'cell')}, "
        f"at {(cells['events'] > 0).sum():,} of {counted(sites, 'site')}, in "
        f"{counted(steps, 'step')} of {ruler_of(events.edges)} from "
        f"{str(events.edges[0]).removesuffix(' 00:00:00')}; "
        f"{cells['missing'].sum() / (sites * steps):.1%} of cells are missing."
    )

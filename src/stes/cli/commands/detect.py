"""`stes detect`: series into an event table, or into saved events."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stes.cli.job import Scheduler, connected, keep_inputs, noting
from stes.cli.options.cases import CaseOptions
from stes.cli.options.detecting import DetectOptions, read_matrices
from stes.cli.options.reading import AnyOptions, SeriesOptions
from stes.cli.talk import say
from stes.runtime import InputError, counted

if TYPE_CHECKING:
    import pandas as pd

    from stes.model.matrix import EventMatrix


def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series, ARFF or saved events.")
    ],
    detecting: DetectOptions,
    reading: SeriesOptions,
    cases: CaseOptions,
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

    from stes.io import check_table_path, write_table
    from stes.model.matrix import save_matrices

    packed = output.suffix.lower() == ".nc"
    if not packed:
        check_table_path(output)
    keep_inputs(output, files, reading, detecting, cases)
    with noting(), connected(scheduler) as client:
        found = _find(files, reading, detecting, cases, client)
        if isinstance(found, list):
            for events in found:
                say(_summary(events))
            if packed:
                save_matrices(found, output)
            else:
                write_table(pd.concat([e.to_table() for e in found], ignore_index=True), output)
        elif packed:
            raise InputError("Only the events of series can be saved as .nc. Write a table.")
        else:
            say(f"{counted(len(found), 'event')} of {counted(found['type'].nunique(), 'type')}.")
            write_table(found, output)
    if str(output) != "-":
        say(f"Wrote {output}")


def _find(
    files: list[Path],
    reading: SeriesOptions,
    detecting: DetectOptions,
    cases: CaseOptions,
    client: Any,
) -> "pd.DataFrame | list[EventMatrix]":
    from stes.io import suffix

    if all(suffix(path) == ".arff" for path in files):
        return cases.read(
            files, AnyOptions(**vars(reading), bins=detecting.bins), detecting, client
        )
    return read_matrices(files, reading, detecting, client)


def _summary(events: "EventMatrix") -> str:
    from stes.model.matrix import bits, runs
    from stes.model.time import time_grid_of, time_text

    sites, steps = events.shape
    cells = events.coverage()
    found = bits.count(runs.starts(events.event_bits)).sum()
    return (
        f'"{events.name}": {counted(found, "event")} over '
        f"{counted(cells['events'].sum(), 'cell')}, "
        f"at {(cells['events'] > 0).sum():,} of {counted(sites, 'site')}, in "
        f"{counted(steps, 'step')} of {time_grid_of(events.edges)} from "
        f"{time_text(events.edges[0])}; "
        f"{cells['missing'].sum() / (sites * steps):.1%} of cells are missing."
    )

"""`stes track`: a grid, or untracked reports, into an event table of evolving regions."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import EventsFile, write_events


@options_of(analyze.track)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="A grid (NetCDF or Zarr), or reports.")
    ],
    output: EventsFile = Path("-"),
    **options: Any,
) -> None:
    """Follow the regions of a grid, or reports of regions, through time."""
    result = analyze.track(files, **options)
    following = ". Next: stes sequences, with a --buffer and a --tail-validity."
    write_events(result, output, following if len(result.table) else ".")

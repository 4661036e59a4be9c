"""`stes detect`: series into an event table, or into saved events."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import EventsFile, write_events


@options_of(analyze.detect)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series, ARFF or saved events.")
    ],
    output: EventsFile = Path("-"),
    **options: Any,
) -> None:
    """Find the events in series, and write a row for each."""
    write_events(analyze.detect(files, **options), output)

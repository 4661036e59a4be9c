"""This module checks the option -o before any long work, and writes a result there."""

from pathlib import Path
from typing import Annotated

import typer

from stes.analyze import EventsResult, Result
from stes.analyze.core import check_folder
from stes.cli.talk import say


def _check_events_path(path: Path) -> Path:
    from stes.io import check_table_path

    if path.suffix.lower() != ".nc":
        check_table_path(path)
    return path


Folder = Annotated[
    Path,
    typer.Option(
        "-o", "--output", metavar="DIR", help="The folder to write to.", callback=check_folder
    ),
]
EventsFile = Annotated[
    Path,
    typer.Option(
        "-o",
        "--output",
        metavar="FILE",
        help="The event table: .csv, .tsv, .parquet, .geojson, .gpkg, or - for standard output. "
        "With .nc, the packed events of series, which the other commands open without --when.",
        callback=_check_events_path,
    ),
]


def write_folder(result: Result, folder: Path) -> None:
    """Write an analysis's files, and name them."""
    *names, last = result.write(folder)
    say(f"Wrote {', '.join(names)} and {last} in {folder}")


def write_events(result: EventsResult, path: Path, advice: str = "") -> None:
    """Write events and, unless they went to standard output, name the file."""
    result.write(path)
    if str(path) != "-":
        say(f"Wrote {path}{advice}")

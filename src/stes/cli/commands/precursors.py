"""`stes precursors`: whether one kind of event comes before another."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.precursors)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series with both variables, or a grid.")
    ],
    output: Folder = Path("stes-precursors"),
    **options: Any,
) -> None:
    """Test whether one kind of event begins shortly before another. Give the leader first.

    For example: stes precursors river.csv --when "rain > p99" --when "flow > p99" --within 3D
    """
    write_folder(analyze.precursors(files, **options), output)

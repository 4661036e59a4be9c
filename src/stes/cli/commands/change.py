"""`stes change`: did the events change?"""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.change)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series of one or more sites, or a grid.")
    ],
    output: Folder = Path("stes-change"),
    **options: Any,
) -> None:
    """Test whether events changed between two periods, or differ between two sources.

    For example: stes change rain.csv --when ">= 25" --split 1991 -o out
    """
    write_folder(analyze.change(files, **options), output)

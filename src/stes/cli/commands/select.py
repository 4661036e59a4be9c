"""`stes select`: which sites should be kept, and what is lost?"""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.select)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series of the network's sites.")
    ],
    output: Folder = Path("stes-select"),
    **options: Any,
) -> None:
    """Choose the sites to keep, and say what is lost without the others.

    For example: stes select rain.csv --when ">= 25" --sites gauges.csv --keep 10 -o out
    """
    write_folder(analyze.select(files, **options), output)

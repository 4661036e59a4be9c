"""`stes compare`: which sites behave alike?"""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.compare)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series of one or more sites.")
    ],
    output: Folder = Path("stes-compare"),
    **options: Any,
) -> None:
    """Tell which sites behave alike: similarities, clusters and a report.

    For example: stes compare rain.csv --when ">= 25" --sites gauges.csv -o out
    """
    write_folder(analyze.compare(files, **options), output)

"""`stes neighbors`: each site's most similar sites, for grids of any size."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.neighbors)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series of many sites, or a grid.")
    ],
    output: Folder = Path("stes-neighbors"),
    **options: Any,
) -> None:
    """Find each site's most similar sites, and clusters, in grids too large to compare in full.

    For example: stes neighbors grid.nc --when "> p95" -o out
    """
    write_folder(analyze.neighbors(files, **options), output)

"""`stes network`: the sites whose events begin together, for grids of any size."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.network)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="A grid, or series of many sites.")
    ],
    output: Folder = Path("stes-network"),
    **options: Any,
) -> None:
    """Link the sites whose events begin together more often than chance, testing every pair.

    For example: stes network grid.nc --when "> p95" --within 3D -o out
    """
    write_folder(analyze.network(files, **options), output)

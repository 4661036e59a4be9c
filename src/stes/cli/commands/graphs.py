"""`stes graphs`: which cascades recur, when place and time are uncertain?"""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.graphs)
def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILES", help="Event tables.")],
    output: Folder = Path("stes-graphs"),
    **options: Any,
) -> None:
    """Mine the cascades that recur among uncertain events, and test them against chance.

    For example: stes graphs quakes.csv --distance 5km --within 1h -o out
    """
    write_folder(analyze.graphs(files, **options), output)

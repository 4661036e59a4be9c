"""`stes scales`: at what distance and delay do events follow one another?"""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.scales)
def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILES", help="Event tables.")],
    output: Folder = Path("stes-scales"),
    **options: Any,
) -> None:
    """Find at what distance and delay events follow one another: the near-repeat table.

    For example: stes scales thefts.csv -o out

    To score a warning: stes scales storms.csv --leader Hail --follower Tornado -o out
    """
    write_folder(analyze.scales(files, **options), output)

"""`stes sequences`: what follows what, nearby?"""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.sequences)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Event tables, or one saved graph.")
    ],
    output: Folder = Path("stes-sequences"),
    **options: Any,
) -> None:
    """Mine which event types follow which, nearby: sequences, links and a report.

    For points: stes sequences storms.csv -o out, or with --distance 30km --within 1h

    For regions: stes sequences warnings.csv --buffer 10km --tail-validity 30min -o out
    """
    write_folder(analyze.sequences(files, **options), output)

"""`stes classify`: labels for new sites, from labelled ones."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.classify)
def command(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILES", help="Series of the labelled and new sites.")
    ],
    output: Folder = Path("stes-classify"),
    **options: Any,
) -> None:
    """Label new sites by their most similar labelled sites, and say how often that is right.

    For example: stes classify rain.csv --when ">= 25" --labels regions.csv -o out
    """
    write_folder(analyze.classify(files, **options), output)

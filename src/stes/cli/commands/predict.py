"""`stes predict`: which cases will have the outcome?"""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.outputs import Folder, write_folder


@options_of(analyze.predict)
def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILES", help="Event tables with cases, or series."),
    ],
    output: Folder = Path("stes-predict"),
    **options: Any,
) -> None:
    """Predict which cases will have an outcome, by a few tested rules; or score new cases.

    To fit: stes predict log.csv --outcome "Admission IC" --at 3h --items Age -o fitted

    To score: stes predict new.csv --model fitted/model.json -o scored
    """
    write_folder(analyze.predict(files, **options), output)

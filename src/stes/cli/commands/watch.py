"""`stes watch` writes alerts, events and similarities for rows as they arrive."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.talk import say


@options_of(analyze.watch)
def command(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The rows, if not on standard input.")
    ] = None,
    **options: Any,
) -> None:
    """Follow rows on standard input, and write alerts, events and similarities as JSON lines.

    The input is a wide or long table in time order, under a header.
    An event's onset is written as soon as it is certain, and the event once it is over.
    """
    say(analyze.watch(file, **options))

"""`stes inspect`: what stes makes of some files, and what to try next."""

import sys
from contextlib import redirect_stderr
from pathlib import Path
from typing import Annotated, Any

import typer

from stes import analyze
from stes.cli.options import options_of
from stes.cli.talk import say

_INDENT = 11


@options_of(analyze.inspect)
def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILES", help="Series, grids or events.")],
    **options: Any,
) -> None:
    """Show what is understood of some files, and a command to try next."""
    facts = analyze.inspect(files, **options)
    with redirect_stderr(sys.stdout):  # here the talk is the result
        for heading, text in facts.items():
            say(heading.ljust(_INDENT) + text.replace("\n", "\n" + " " * _INDENT))

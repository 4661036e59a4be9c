"""`stes watch`: events and similarities from rows as they arrive."""

import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from stes.cli.job import keep_inputs
from stes.cli.options.groups import option
from stes.cli.options.watching import RowOptions, StreamOptions
from stes.cli.talk import say
from stes.runtime import InputError


def command(
    options: StreamOptions,
    reading: RowOptions,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The rows, if not on standard input.")
    ] = None,
    checkpoint: Annotated[
        Path | None, option(None, "FILE", "Save the state here, and resume from it.")
    ] = None,
    output: Annotated[
        Path | None,
        option(
            None,
            "FILE",
            "Add the lines to this file. With a checkpoint, none comes twice.",
            "-o",
            "--output",
        ),
    ] = None,
    every: Annotated[
        float,
        typer.Option(
            metavar="SECONDS", min=0, help="How often to write the similarities and save."
        ),
    ] = 1.0,
    final: Annotated[
        bool, option(None, None, "No more data will come: write the open events too.", "--final")
    ] = False,
    skip_invalid: Annotated[
        bool, option("Reading", None, "Pass over rows that cannot be read.", "--skip-invalid")
    ] = False,
) -> None:
    """Follow rows on standard input, and write events and similarities as JSON lines.

    The input is a wide or long table in time order, under a header.
    Each event is written once later rows cannot change it.
    """
    from stes.cli.steps.watching import Watch, appending, noting_each_kind, resumed

    if file is None and sys.stdin.isatty():
        raise InputError('Pipe the rows in, as in: stes watch --when ">= 1" < rain.csv')
    output = None if str(output) == "-" else output
    if output is not None:
        keep_inputs(output, [file or Path("/dev/stdin"), *filter(None, [checkpoint])], options)
    with noting_each_kind(), tempfile.TemporaryDirectory(prefix="stes-") as scratch:
        stream = resumed(options.stream(reading), checkpoint)
        with (
            file.open("rb") if file else nullcontext(sys.stdin) as rows,
            appending(output, stream.attrs) as lines,
        ):
            watch = Watch(stream, reading.reader(Path(scratch)), lines, checkpoint, skip_invalid)
            watch.follow(rows.fileno(), every, final=final)
    say(watch.summary())

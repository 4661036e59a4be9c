"""`stes inspect`: what stes makes of some files, and what to try next."""

import dataclasses
import shlex
import sys
from contextlib import redirect_stderr
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from stes.cli.job import noting
from stes.cli.options.groups import given
from stes.cli.options.reading import AnyOptions, EventOptions, SeriesOptions
from stes.cli.talk import flag, say
from stes.runtime import InputError, counted, listing, warn

if TYPE_CHECKING:
    from stes.cli.steps.describing import Description

_INDENT = 11


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILES", help="Series, grids or events.")],
    reading: AnyOptions,
    kind: Annotated[
        str | None,
        typer.Option("--as", metavar="KIND", help="series or events, if a table is taken wrongly."),
    ] = None,
) -> None:
    """Show what is understood of some files, and a command to try next."""
    with noting():
        found, used = _describe(files, reading, _kind(files, reading, kind))
    facts = dict(found.facts)
    if found.command:
        arguments = shlex.join([*map(str, files), *_typed(used)])
        facts["Try"] = f"stes {found.command} {arguments} {found.options}"
    with redirect_stderr(sys.stdout):  # here the talk is the result
        for heading, text in facts.items():
            if text:
                say(heading.ljust(_INDENT) + text.replace("\n", "\n" + " " * _INDENT))


def _kind(files: list[Path], reading: AnyOptions, named: str | None) -> str:
    from stes.io import Spelling, kind_of
    from stes.model import choice

    shared = set(vars(SeriesOptions())) & set(vars(EventOptions()))
    groups = {"series": reading.series, "events": reading.events}
    kinds = {name for name, group in groups.items() if given(group).keys() - shared}
    kinds |= {choice("as", named, groups)} if named else set()
    if len(kinds) > 1:
        raise InputError(
            "Some of these options are for series and others for events. Give one kind."
        )
    if kinds:
        return kinds.pop()
    return kind_of(files, Spelling(encoding=reading.encoding, sheet=reading.sheet))


def _describe(
    files: list[Path], reading: AnyOptions, kind: str
) -> tuple["Description", SeriesOptions | EventOptions | None]:
    """A description, and the options with which the files could be read."""
    from stes.cli.steps.describing import describe_events, describe_series
    from stes.io import DuplicatesError

    if kind == "series":
        options = reading.series
        try:
            return describe_series(options.read(files)), options
        except DuplicatesError as error:
            warn(str(error))
            options = dataclasses.replace(options, duplicates="first")
            return describe_series(options.read(files)), options
    if kind == "events":
        try:
            return describe_events(reading.events.read(files)), reading.events
        except InputError as error:
            if "`skip_invalid=" not in str(error):
                raise
            lenient = dataclasses.replace(reading.events, skip_invalid=True)
            return describe_events(lenient.read(files)), lenient
    if len(files) > 1:
        raise InputError(f"Inspect {files[0]} by itself: files of its kind are not read together.")
    return _describe_other(files[0], reading, kind), None


def _describe_other(path: Path, reading: AnyOptions, kind: str) -> "Description":
    from stes.cli.steps.describing import Description, describe_events

    if kind == "intervals":
        from stes.io import read_intervals

        events = read_intervals(path, skip_invalid=True)
        events.attrs["layout"] = "intervals by case"
        return describe_events(events)
    if kind == "arff":
        from stes.io import read_arff

        frame = read_arff(path)
        attributes = f"{len(frame.columns):,}: {listing(frame.columns, 12)}"
        facts = {"Layout": "ARFF", "Cases": f"{len(frame):,}", "Attributes": attributes}
        facts["Missing"] = f"{frame.isna().to_numpy().mean():.1%} of cells" if frame.size else ""
        return Description(facts, "rules", "--min-support 0.5 --max-size 3 -o out")
    if kind == "matrices":
        from stes.model.matrix import EventMatrix, stored_fields

        matrices = [repr(EventMatrix(**fields)).strip("<>") for fields in stored_fields(path)]
        return Description(
            {"Layout": "saved events", "Holds": "\n".join(matrices)}, "compare", "-o out"
        )

    from stes.io import Spelling, site_tables

    table = site_tables(path, Spelling(encoding=reading.encoding))[0]
    use = f"as --sites {shlex.quote(str(path))}, beside files of observations"
    facts = {
        "Layout": f"a table of {counted(len(table), 'site')}",
        "Columns": listing(table.columns, 12),
    }
    return Description(facts | {"Use": use})


def _typed(options: SeriesOptions | EventOptions | None) -> list[str]:
    """Options as they are typed."""
    words: list[str] = []
    for name, value in given(options).items() if options else ():
        for item in value if isinstance(value, list) else [value]:
            words += [flag(name)] if item is True else [flag(name), str(item)]
    return words

"""`stes watch`: events and similarities from rows as they arrive."""

import dataclasses
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stes.cli import detecting
from stes.cli.job import keep_inputs
from stes.cli.reading import FileOptions, SeriesOptions
from stes.cli.talk import say
from stes.model.errors import InputError

if TYPE_CHECKING:
    from stes.compare.stream import SimilarityStream
    from stes.io.rows import RowReader


def _option(metavar: str | None, help: str, panel: str | None = "Stream", *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel)


@dataclasses.dataclass(frozen=True)
class RowOptions(FileOptions):
    """The options of `read_series` that make sense for rows as they come."""

    site: Annotated[str | None, _option("COLUMN", "The column of site ids.", "Reading")] = None
    time: Annotated[str | None, _option("COLUMN", "The column of times.", "Reading")] = None
    layout: Annotated[str | None, _option("NAME", "long or wide.", "Reading")] = None
    keep_sentinels: Annotated[
        bool, _option(None, "Keep an undeclared -9999 as a value.", "Reading", "--keep-sentinels")
    ] = False

    def reader(self, scratch: Path) -> "RowReader":
        """A reader that may use this folder."""
        from stes.io.rows import RowReader

        return RowReader.of(scratch, **self._arguments(RowOptions))


@dataclasses.dataclass(frozen=True)
class StreamOptions:
    """The options of `SimilarityStream`."""

    when: Annotated[
        str, _option("RULE", 'What an event is, such as ">= 25.4" or "wet: prcp >= 1".', "Events")
    ]
    min_duration: detecting.MinDuration = "1"
    join_gap: detecting.JoinGap = "0"
    bins: detecting.Bins = None
    level: detecting.Level = "value"
    measure: Annotated[
        str, _option("NAME", "binary, ratio, ratio-reciprocal, ordinal or nominal.")
    ] = "binary"
    window: Annotated[
        str | None, _option("LENGTH", "Compare only the latest steps, such as 365 or 30D.")
    ] = None
    min_union: Annotated[
        int, _option("STEPS", "A pair with fewer steps with an event at either site is null.")
    ] = 1
    max_delay: Annotated[
        str, _option("LENGTH", "Take rows this far behind the latest time, such as 2h.")
    ] = "0"
    step: detecting.Step = None
    how: detecting.How = None
    day_start: detecting.DayStart = None
    min_coverage: detecting.MinCoverage = 1.0
    baseline: Annotated[
        Path | None, _option("FILE", "Earlier observations, to freeze them from.", "Percentiles")
    ] = None
    day_window: detecting.DayWindow = None
    among: detecting.Among = None

    def stream(self, reading: RowOptions) -> "SimilarityStream":
        """A new stream."""
        from stes.compare.stream import SimilarityStream

        ((name, rule),) = detecting.named_rules([self.when]).items()
        parsed = {
            "when": rule,
            "bins": detecting.edges(self.bins),
            "how": detecting.ways(self.how),
            "baseline": self.baseline and SeriesOptions(**vars(reading)).read([self.baseline]),
        }
        options: dict[str, Any] = vars(self) | parsed
        return SimilarityStream(name=name, keep_events=True, **options)


def command(
    options: StreamOptions,
    reading: RowOptions,
    checkpoint: Annotated[
        Path | None, _option("FILE", "Save the state here, and resume from it.", None)
    ] = None,
    output: Annotated[
        Path | None,
        _option(
            "FILE",
            "Add the lines to this file. With a checkpoint, none comes twice.",
            None,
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
        bool, _option(None, "No more data will come: write the open events too.", None, "--final")
    ] = False,
    skip_invalid: Annotated[
        bool, _option(None, "Pass over rows that cannot be read.", "Reading", "--skip-invalid")
    ] = False,
) -> None:
    """Follow rows on standard input, and write events and similarities as JSON lines.

    The input is a wide or long table in time order, under a header.
    Each event is written once later rows cannot change it.
    """
    from stes.cli.watching import Watch, appending, noting_each_kind, resumed

    if sys.stdin.isatty():
        raise InputError('Pipe the rows in, as in: stes watch --when ">= 1" < rain.csv')
    output = None if str(output) == "-" else output
    keep_inputs([*filter(None, [options.baseline, checkpoint])], [*filter(None, [output])])
    with noting_each_kind(), tempfile.TemporaryDirectory(prefix="stes-") as scratch:
        stream = resumed(options.stream(reading), checkpoint)
        with appending(output, stream.attrs) as file:
            watch = Watch(stream, reading.reader(Path(scratch)), file, checkpoint, skip_invalid)
            watch.follow(every, final=final)
    say(watch.summary())

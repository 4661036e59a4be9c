"""`stes watch`: events and similarities from rows as they arrive."""

import dataclasses
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from stes.cli import detecting
from stes.cli.groups import option
from stes.cli.job import keep_inputs
from stes.cli.reading import FileOptions, SeriesOptions
from stes.cli.talk import say
from stes.model.errors import InputError

if TYPE_CHECKING:
    from stes.compare.stream import SimilarityStream
    from stes.io.rows import RowReader


@dataclasses.dataclass(frozen=True)
class RowOptions(FileOptions):
    """The options of `read_series` that make sense for rows as they come."""

    site: Annotated[str | None, option("Reading", "COLUMN", "The column of site ids.")] = None
    time: Annotated[str | None, option("Reading", "COLUMN", "The column of times.")] = None
    layout: Annotated[str | None, option("Reading", "NAME", "long or wide.")] = None
    keep_sentinels: Annotated[
        bool, option("Reading", None, "Keep an undeclared -9999 as a value.", "--keep-sentinels")
    ] = False

    def reader(self, scratch: Path) -> "RowReader":
        """A reader that may use this folder."""
        from stes.io.rows import RowReader

        return RowReader.of(scratch, **self._arguments(RowOptions))


@dataclasses.dataclass(frozen=True)
class StreamOptions:
    """The options of `SimilarityStream`."""

    when: Annotated[
        str, option("Events", "RULE", 'What an event is, such as ">= 25.4" or "wet: prcp >= 1".')
    ]
    min_duration: detecting.MinDuration = "1"
    join_gap: detecting.JoinGap = "0"
    bins: detecting.Bins = None
    level: detecting.Level = "value"
    measure: Annotated[
        str, option("Stream", "NAME", "binary, ratio, ratio-reciprocal, ordinal or nominal.")
    ] = "binary"
    window: Annotated[
        str | None, option("Stream", "LENGTH", "Compare only the latest steps, such as 365 or 30D.")
    ] = None
    min_union: Annotated[
        int,
        option("Stream", "STEPS", "A pair with fewer steps with an event at either site is null."),
    ] = 1
    max_delay: Annotated[
        str, option("Stream", "LENGTH", "Take rows this far behind the latest time, such as 2h.")
    ] = "0"
    step: detecting.Step = None
    how: detecting.How = None
    day_start: detecting.DayStart = None
    min_coverage: detecting.MinCoverage = 1.0
    baseline: Annotated[
        Path | None, option("Percentiles", "FILE", "Earlier observations, to freeze them from.")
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

"""This module declares the options of `stes watch`."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from stes.analyze.core.declaration import option
from stes.analyze.options import detecting
from stes.analyze.options.comparing import Measure
from stes.analyze.options.reading import (
    FileOptions,
    KeepSentinels,
    SeriesOptions,
    Site,
    Time,
    edges,
)

if TYPE_CHECKING:
    from stes.compare import SimilarityStream
    from stes.io import RowReader


@dataclasses.dataclass(frozen=True)
class RowOptions(FileOptions):
    """These are the options of `read_series` that make sense for rows as they come."""

    site: Site = None
    time: Time = None
    layout: Annotated[str | None, option("Reading", "NAME", "long or wide.")] = None
    keep_sentinels: KeepSentinels = False

    def reader(self, scratch: Path) -> "RowReader":
        """Create a reader of rows that may use the folder `scratch`."""
        from stes.io import RowReader

        return RowReader.of(scratch, **self._arguments(RowOptions))


@dataclasses.dataclass(frozen=True)
class StreamOptions:
    """These are the options of `SimilarityStream`."""

    when: Annotated[
        str, option("Events", "RULE", 'What an event is, such as ">= 25.4" or "wet: prcp >= 1".')
    ]
    min_duration: detecting.MinDuration = 1
    join_gap: detecting.JoinGap = 0
    bins: detecting.Bins = None
    level: detecting.Level = "value"
    measure: Measure = "binary"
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
        """Create an empty stream with these options."""
        from stes.compare import SimilarityStream

        ((name, rule),) = detecting.named_rules([self.when]).items()
        parsed = {
            "when": rule,
            "bins": edges(self.bins),
            "how": detecting.aggregation(self.how),
            "baseline": self.baseline and SeriesOptions(**vars(reading)).read([self.baseline]),
        }
        options: dict[str, Any] = vars(self) | parsed
        return SimilarityStream(name=name, keep_events=True, **options)


@dataclasses.dataclass(frozen=True)
class WatchOptions:
    """These options say which lines are written, and where and when they and the state go."""

    alerts: Annotated[
        str,
        option("Lines", "KINDS", "all, none, or some of onset,escalation,silent,disagreement."),
    ] = "all"
    silent_after: Annotated[
        str | None,
        option(
            "Lines",
            "LENGTH",
            "A site is silent after this long without a value, such as 6 or 2D. By default three "
            "of its own intervals.",
        ),
    ] = None
    similarity: Annotated[
        str, option("Lines", "PAIRS", "Write it for all pairs, each site's nearest, or none.")
    ] = "all"
    checkpoint: Annotated[
        Path | None, option(None, "FILE", "Save the state here, and resume from it.")
    ] = None
    output: Annotated[
        Path | None,
        option(
            None,
            "FILE",
            "Add the lines to this file. With a checkpoint, none comes twice.",
            flags=("-o", "--output"),
        ),
    ] = None
    every: Annotated[
        float, option(None, "SECONDS", "How often to write the similarities and save.", min=0)
    ] = 1.0
    final: Annotated[
        bool,
        option(
            None,
            None,
            "No more data will come: write the open events too, and read a last line that has no "
            "line break.",
        ),
    ] = False
    skip_invalid: Annotated[
        bool, option("Reading", None, "Pass over rows that cannot be read.")
    ] = False

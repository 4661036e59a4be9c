"""The options that turn series into events, shared by the commands that take series."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from stes.cli.options.groups import given, option
from stes.cli.options.reading import SeriesOptions, edges
from stes.runtime import InputError

if TYPE_CHECKING:
    from stes.model.matrix import EventMatrix


_STEPS, _PERCENTILES = "Coarser steps", "Percentiles"

When = Annotated[
    list[str] | None,
    option(
        "Events",
        "RULE",
        """What an event is: ">= 25.4", "< p10", "== 'fog'", "prcp >= 1 and not tmax > p90". """
        'Repeat it for several types of event, and name them if you like: "wet: prcp >= 1".',
    ),
]
MinDuration = Annotated[
    str, option("Events", "LENGTH", "The shortest run that is an event, in steps or such as 5D.")
]
JoinGap = Annotated[
    str, option("Events", "LENGTH", "Join events at most this far apart, in steps or such as 6h.")
]
Bins = Annotated[
    str | None,
    option("Events", "EDGES", "Ordinal levels: the lower edges of the classes, such as 1,2,4."),
]
Level = Annotated[
    str,
    option(
        "Events",
        "NAME",
        "An event's level: its value (the default), log, log1p, share of the site's maximum, "
        "label, or none to save memory.",
    ),
]
Combine = Annotated[
    list[str] | None,
    option(
        "Events",
        "RULE",
        'Use complex events made of the named ones: "wet and not hot", "wet then hot within 3".',
    ),
]
Step = Annotated[
    str | None,
    option(_STEPS, "LENGTH", "Gather samples into steps first: 6h, 1D, W, MS or YS-OCT."),
]
How = Annotated[
    list[str] | None,
    option(
        _STEPS,
        "WAY",
        "By sum, mean, min, max, median, first, last or mode. For each variable: prcp=sum.",
    ),
]
DayStart = Annotated[
    str | None, option(_STEPS, "TIME", "When in the day a step begins, such as 09:00.")
]
MinCoverage = Annotated[
    float, option(_STEPS, "SHARE", "The share of its samples that a step needs (all).")
]
Baseline = Annotated[
    str | None,
    option(_PERCENTILES, "FIRST,LAST", "Take them from this period, such as 1991,2020."),
]
DayWindow = Annotated[
    str | None,
    option(_PERCENTILES, "DAYS", "Take them from this many days around the day of the year."),
]
Among = Annotated[
    str | None,
    option(_PERCENTILES, "RULE", 'Take them among the values that meet this, such as ">= 1".'),
]


@dataclass(frozen=True)
class DetectOptions:
    """The options of `stes.detect`."""

    when: When = None
    shape: Annotated[
        list[str] | None,
        option(
            "Events",
            "SHAPE",
            "A shape to find: increase, decrease, sustain, peak, trough or template, as in "
            '"peak in flow prominence=2". Repeatable.',
        ),
    ] = None
    detector: Annotated[
        list[str] | None,
        option(
            "Events",
            "NAME",
            'Find events without a threshold: "anomaly", or a scikit-learn outlier detector or '
            'classifier, as in "IsolationForest in flow window=5 contamination=0.01". Repeatable.',
        ),
    ] = None
    known_events: Annotated[
        Path | None,
        option("Events", "FILE", "Saved events (.nc), to train a classifier in --detector."),
    ] = None
    min_duration: MinDuration = "1"
    join_gap: JoinGap = "0"
    bins: Bins = None
    level: Level = "value"
    combine: Combine = None
    step: Step = None
    how: How = None
    day_start: DayStart = None
    min_coverage: MinCoverage = 1.0
    baseline: Baseline = None
    day_window: DayWindow = None
    among: Among = None

    def check(self) -> None:
        """Refuse, before any file is read, options that define no event."""
        if not (self.when or self.shape or self.detector):
            raise InputError('Say what an event is, for example with --when ">= 1".')

    def detect(self, series: Any, client: Any = None) -> list["EventMatrix"]:
        """The events of each rule, shape and detector, or of each `--combine` if there is any."""
        return self.combined(self._simple(series, client))

    def combined(self, matrices: list["EventMatrix"]) -> list["EventMatrix"]:
        """The complex events of `--combine`, or the matrices themselves without it."""
        from stes.detection import combine

        if not self.combine:
            return matrices
        return [combine(text, matrices, name) for name, text in named_rules(self.combine).items()]

    def _simple(self, series: Any, client: Any) -> list["EventMatrix"]:
        from stes.detection import check_percentile_options, detect

        self.check()
        rules: dict[str, Any] = named_rules(self.when or ())
        rules |= self._shapes(series) | self._detectors()
        relative = [name for name in rules if check_percentile_options(rules[name])] or rules
        percentiles: dict[str, Any] = {
            "baseline": self.baseline and re.split(r"\s*(?:,|/|\.\.)\s*", self.baseline),
            "day_window": self.day_window,
            "among": self.among,
        }
        return [
            detect(
                series,
                rule,
                min_duration=self.min_duration,
                join_gap=self.join_gap,
                bins=edges(self.bins),
                level=self.level,
                step=self.step,
                how=ways(self.how),
                day_start=self.day_start,
                min_coverage=self.min_coverage,
                name=name,
                client=client,
                **(percentiles if name in relative else {}),
            )
            for name, rule in rules.items()
        ]

    def _shapes(self, series: Any) -> dict[str, Any]:
        """A shape that names no variable is sought in each that holds numbers."""
        from stes.detection import Shape

        numeric = [str(name) for name in series.data_vars if series[name].dtype.kind == "f"]
        found: dict[str, Any] = {}
        for text in self.shape or ():
            shape = Shape.parse(text)
            for variable in [shape.variable] if shape.variable or len(numeric) < 2 else numeric:
                name = shape.type_in(variable)
                found[f"{name} ({text})" if name in found else name] = replace(
                    shape, variable=variable
                )
        return found

    def _detectors(self) -> dict[str, Any]:
        from stes.detection import parse_detector
        from stes.model.matrix import EventMatrix

        if self.known_events and not self.detector:
            raise InputError("--known-events trains a classifier, which --detector must name.")
        known = EventMatrix.load(self.known_events) if self.known_events else None
        texts = named_rules(self.detector or ())
        return {name: parse_detector(text, known) for name, text in texts.items()}


def read_matrices(
    files: Sequence[Path],
    reading: SeriesOptions,
    detecting: DetectOptions,
    client: Any = None,
    measure: str | None = None,
) -> list["EventMatrix"]:
    """The events in some files: a matrix for each `--when`, or those that `stes detect` saved.

    Levels take most of a matrix's memory, so they are not kept for a `measure` that ignores them.
    """
    from stes.model.matrix import EventMatrix, holds_matrices, stored_fields

    saved = [path for path in files if holds_matrices(path)]
    if not saved:
        detecting.check()
        if measure == "binary" and detecting.level == "value" and detecting.bins is None:
            detecting = replace(detecting, level="none")
        return detecting.detect(reading.read(files), client)
    unused = given(reading, detecting).keys() - {"combine"}
    if unused or len(saved) < len(files):
        raise InputError(
            f"{saved[0]} holds events that are already detected. Give it without series, --when "
            "and the other options for reading and detecting."
        )
    matrices = [EventMatrix(**fields) for path in saved for fields in stored_fields(path)]
    return detecting.combined(matrices)


def named_rules(when: Sequence[str]) -> dict[str, str]:
    """Each rule by its name, which is the rule itself unless it has one.

    >>> named_rules(["wet: prcp >= 1", "sky == 'a:b'"])
    {'wet': 'prcp >= 1', "sky == 'a:b'": "sky == 'a:b'"}
    """
    rules: dict[str, str] = {}
    for text in when:
        named = re.fullmatch(r"""([^:<>=!`'"]+):(.*)""", text, re.DOTALL)
        name, rule = (part.strip() for part in (named.groups() if named else (text, text)))
        if rules.setdefault(name, rule) != rule:
            raise InputError(f"Two rules are named {name}. Give each its own name.")
    return rules


def ways(how: Sequence[str] | None) -> str | dict[str, str] | None:
    """`--how`, as `detect` takes it."""
    parts = [way.rpartition("=") for way in how or ()]
    if all(name for name, _, _ in parts):
        return {name.strip(): way.strip() for name, _, way in parts} or None
    if len(parts) > 1:
        raise InputError("Give --how once, or once for each variable, as in --how prcp=sum.")
    return parts[0][2]

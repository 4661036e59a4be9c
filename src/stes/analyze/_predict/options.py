"""The options of `stes predict`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from stes.analyze.core.declaration import option

_WHAT, _RULES = "What to predict", "Rules"


@dataclass(frozen=True)
class OutcomeOptions:
    """These are the options of `fit_outcome`."""

    outcome: Annotated[str | None, option(_WHAT, "TYPE", "The type of event to predict.")] = None
    at: Annotated[
        str | None,
        option(
            _WHAT,
            "LENGTH",
            "How long after a case's first event to predict. With `every=`, how far back to look.",
        ),
    ] = None
    horizon: Annotated[
        str | None, option(_WHAT, "LENGTH", "How soon the outcome must follow. By default, ever.")
    ] = None
    every: Annotated[
        str | None,
        option(_WHAT, "LENGTH", "For monitoring records: predict again at this interval."),
    ] = None
    min_support: Annotated[
        float | None,
        option(_RULES, "SHARE", "The share of the cases that must have a pattern; about 0.02."),
    ] = None
    max_size: Annotated[
        int | None,
        option(
            _RULES, "N", "The most events plus items in a rule. By default 3, or 2 in large data."
        ),
    ] = None
    max_gap: Annotated[
        str | None,
        option(_RULES, "LENGTH", "How long after its first end an occurrence may still begin."),
    ] = None
    max_rules: Annotated[int, option(_RULES, "N", "The most rules to keep.", min=1)] = 20
    surrogates: Annotated[
        int, option(_RULES, "N", "Permute the outcomes this often, to test the rules.", min=1)
    ] = 999


@dataclass(frozen=True)
class ScoringOptions:
    """This option scores cases by a model, in place of fitting one."""

    model: Annotated[
        Path | Any | None,
        option(_WHAT, "FILE", "Score the cases by this model.json. Python also takes a model."),
    ] = None

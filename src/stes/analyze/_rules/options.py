"""The options of `stes rules`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from stes.analyze.core.declaration import limit, option

_CASES, _PATTERNS, _RULES, _FURTHER = "Cases", "Patterns", "Rules", "Further questions"
_CHANCE = "Testing against chance"


@dataclass(frozen=True)
class CuttingOptions:
    """These options cut long records into cases, and put real time into the types."""

    period: Annotated[
        str | None, option(_CASES, "PERIOD", "Make a case of each site and YS, YS-OCT, MS or W.")
    ] = None
    window: Annotated[
        str | None, option(_CASES, "LENGTH", "Or of each site and window, such as 10D.")
    ] = None
    min_case_coverage: Annotated[
        float, option(_CASES, "SHARE", "For series: the share of a case that must be observed.")
    ] = 0
    own_spans: Annotated[
        bool,
        option(
            _CASES,
            None,
            "For tables: a record lasts from its first event to its last.",
        ),
    ] = False
    duration_bins: Annotated[
        str | int | Sequence[Any] | None,
        option(_CASES, "EDGES", 'Split each type at lengths, such as 6h,2D, or into "3 classes".'),
    ] = None
    gap_bins: Annotated[
        str | int | Sequence[Any] | None,
        option(_CASES, "EDGES", "Add the waits between a type's events, split in the same way."),
    ] = None


@dataclass(frozen=True)
class MiningOptions:
    """These are the options of `mine_rules` and `rule_chance`, and further questions."""

    min_support: Annotated[
        float | None,
        option(
            _PATTERNS,
            "SHARE",
            "The share of the cases that must have a pattern. Without it, this and `max_size=` are "
            "chosen for a quick first look, from 0.1 and 3.",
        ),
    ] = None
    max_size: Annotated[
        int | None, option(_PATTERNS, "N", "The most events plus items in a pattern.")
    ] = None
    max_gap: Annotated[
        str | None,
        option(_PATTERNS, "LENGTH", "How long after its first end an occurrence may still begin."),
    ] = None
    closed: Annotated[
        bool,
        option(_PATTERNS, None, "Drop a pattern if a larger one has the same cases."),
    ] = False
    max_patterns: Annotated[int | None, limit(_PATTERNS, "Refuse a search that finds more")] = (
        1_000_000
    )
    min_confidence: Annotated[
        float, option(_RULES, "SHARE", "How often the consequent must come with the antecedent.")
    ] = 0.7
    predictive: Annotated[
        bool,
        option(_RULES, None, "Only rules whose antecedent is over when the consequent begins."),
    ] = False
    concludes: Annotated[
        list[str] | None,
        option(
            _RULES, "NAME", "Only rules that conclude this type, item or attribute. Repeatable."
        ),
    ] = None
    max_rules: Annotated[int | None, limit(_RULES, "Refuse a search that finds more")] = 2_000_000
    surrogates: Annotated[
        int,
        option(
            _CHANCE,
            "N",
            "Permute the items among the cases this often; 0 tests no rule at all.",
            min=0,
        ),
    ] = 999
    confirm_after: Annotated[
        str | Any | None,
        option(_CHANCE, "TIME", "Mine the data before this time, and test the rules on the rest."),
    ] = None
    label: Annotated[
        str | None,
        option(
            _FURTHER, "NAME", "Which patterns differ between this attribute's or column's groups?"
        ),
    ] = None
    occurrences: Annotated[
        str | None,
        option(_FURTHER, "RULE", "Write the events behind this rule, as rules.csv spells it."),
    ] = None

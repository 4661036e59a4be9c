"""The steps of `stes rules`."""

import math
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import stes
from stes.analyze._rules.options import CuttingOptions, MiningOptions
from stes.analyze._rules.report import Findings, finding
from stes.analyze.core.declaration import listed
from stes.analyze.core.run import Run
from stes.rules import (
    Bins,
    Cases,
    Frequent,
    Source,
    case_table,
    pattern_frame,
    rule_frame,
    search,
    spelled,
    wanted_rules,
)
from stes.runtime import InputError, LimitError, counted, warn

_FIRST_LOOKS = ((0.1, 3), (0.2, 3), (0.1, 2), (0.2, 2), (0.5, 2), (0.8, 2))
"""Without `min_support=`: the supports and sizes to try, until one gives few enough patterns."""
_FEW_PATTERNS = 50_000
_LEAST_CASES = 3


def in_cases(source: Source, asked: CuttingOptions) -> pd.DataFrame:
    """The table to mine: cut into cases, and with real time in its types, as asked."""
    if asked.period or asked.window:
        source = stes.cut_cases(
            source,
            period=asked.period,
            window=asked.window,
            min_case_coverage=asked.min_case_coverage,
            own_spans=asked.own_spans,
        )
    elif asked.min_case_coverage or asked.own_spans:
        raise InputError("`min_case_coverage=` and `own_spans=` need a `period=` or a `window=`.")
    table = case_table(source)
    _note_open_ends(table)
    types = table["type"][table["start"].notna()].unique().tolist()
    if asked.gap_bins:
        table = stes.gap_bins(table, _bins(asked.gap_bins))
    if asked.duration_bins:
        table = stes.duration_bins(table, _bins(asked.duration_bins), types=types)
    return table


def _note_open_ends(table: pd.DataFrame) -> None:
    """Where other events of its type last, a blank end may well mean one that goes on."""
    lasting = table["type"].isin(table["type"][table["end"].notna()].unique())
    if count := int((lasting & table["start"].notna() & table["end"].isna()).sum()):
        warn(
            f"Took {counted(count, 'event')} with no end as instants, which patterns tell apart "
            "from events that last. For one that still goes on, fill in the end of the record."
        )


def _bins(text: str | Bins) -> Bins:
    """Parse edges, or a number of classes. In text a bare number is an edge, not a count."""
    if not isinstance(text, str):
        return text
    classes = re.fullmatch(r"(\d+)\s*classes", text.strip())
    return int(classes[1]) if classes else listed(text) or []


def mine(table: pd.DataFrame, asked: MiningOptions, run: Run) -> Findings:
    """Search once, and add the patterns, the rules and whatever else was asked for."""
    cases = Cases.of_table(table, asked.max_gap)
    events = int(np.count_nonzero(cases.events["type"] >= cases.items))
    _say_what_was_read(cases, events, int(table["start"].count()), run)
    wanted = wanted_rules(
        cases,
        asked.min_confidence,
        asked.predictive,
        asked.concludes,
        asked.closed,
        asked.max_rules,
    )
    frequent, min_support, max_size = _search(cases, asked, run)
    found = Findings(
        cases=len(cases),
        events=events,
        min_support=min_support,
        min_confidence=asked.min_confidence,
        max_size=max_size,
        max_gap=asked.max_gap,
        patterns=pattern_frame(frequent, asked.closed),
        rules=rule_frame(frequent, cases, wanted, run.client),
        contrasts=_contrasts(table, replace(asked, max_size=max_size), min_support, run),
    )
    for name in ("patterns", "rules", "contrasts"):
        if (result := getattr(found, name)) is not None:
            run.table(f"{name}.csv", spelled(result))
    if asked.occurrences:
        behind = _occurrences(table, found.rules, asked.occurrences, asked.max_gap)
        run.table("occurrences.csv", behind)
    run.say(finding(found))
    return found


def _say_what_was_read(cases: Cases, events: int, rows: int, run: Run) -> None:
    types = counted(len(cases.names) - cases.items, "type")
    held = [f"{counted(events, 'event')} of {types}"] if events or not cases.items else []
    held += [counted(cases.items, "distinct item")] if cases.items else []
    run.say(f"Read {counted(len(cases), 'case')}, with {' and '.join(held)}.")
    if rows > events:
        warn(f"Left out {counted(rows - events, 'event')} identical to another in its case.")
    if len(cases) == 1:
        warn(
            "There is one case, so every support is 1. Cut it with `period=` or `window=`, or name "
            'the column of cases with `columns={"case": "NAME"}`.'
        )


def _search(cases: Cases, asked: MiningOptions, run: Run) -> tuple[Frequent, float, int | None]:
    """The frequent patterns, with the support and the size that they were found at."""
    find = partial(search, cases, client=run.client)
    if asked.min_support is not None:
        frequent = find(asked.min_support, asked.max_size, asked.max_patterns)
        return frequent, asked.min_support, asked.max_size
    least = min(1, math.floor(1000 * _LEAST_CASES / max(1, len(cases))) / 1000)
    looks = [(max(support, least), asked.max_size or size) for support, size in _FIRST_LOOKS]
    for support, size in dict.fromkeys(looks):
        with suppress(LimitError):
            frequent = find(support, size, min(_FEW_PATTERNS, asked.max_patterns or _FEW_PATTERNS))
            break
    else:
        frequent = find(support, size, asked.max_patterns)
    warn(f"For a first look, this used `min_support={support:g}` and `max_size={size}`.")
    return frequent, support, size


def _contrasts(
    table: pd.DataFrame, asked: MiningOptions, min_support: float, run: Run
) -> pd.DataFrame | None:
    if asked.label is None:
        return None
    return stes.contrast_patterns(
        table,
        label=asked.label,
        min_support=min_support,
        max_size=asked.max_size,
        max_gap=asked.max_gap,
        closed=asked.closed,
        max_patterns=asked.max_patterns,
        client=run.client,
    )


def _occurrences(
    table: pd.DataFrame, rules: pd.DataFrame, text: str, max_gap: str | None
) -> pd.DataFrame:
    chosen = rules[rules["rule"] == text.strip()]
    if chosen.empty:
        raise InputError(
            f"`occurrences=` names {text!r}, which is not among the rules. Copy one from the "
            "column rule of rules.csv, and keep the other options as they were."
        )
    return stes.find_occurrences(table, chosen.iloc[0], max_gap=max_gap)

"""The report of `stes rules`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stes import plot
from stes.report import Methods, Page, Section, picture
from stes.rules import describe_rules, leading_rules, spelled
from stes.runtime import counted

_DRAWN, _LISTED = 5, 12

_OF_OCCURRENCES = (
    "Confidence is the share of the “if” side’s occurrences that have the “then” side in its "
    "place. The bars show only the order of the begins and ends, and the delay is the median real "
    "time from one side’s begin to the other’s."
)
_OF_CASES = "Confidence is the share of the cases with the “if” side that have the “then” side too."
_CHOICE = (
    "Lift is how many times as often the two sides share a case as they would if unrelated. Shown "
    "are the rules that beat that chance most for their size, without mere variations. Many rules "
    "were tried, so confirm one on other cases before you rely on it."
)


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What `stes rules` found."""

    cases: int
    events: int
    min_support: float
    min_confidence: float
    max_size: int | None
    max_gap: str | None
    patterns: pd.DataFrame
    rules: pd.DataFrame
    contrasts: pd.DataFrame | None

    @cached_property
    def kinds(self) -> list[tuple[str, str, int, pd.DataFrame]]:
        """For each kind of rule found: a title, what its confidence is, how many, and the best."""
        given, follows = (self.rules[side].astype(bool) for side in ("antecedent", "consequent"))
        kinds = [
            ("Which events tell what a case is?", _OF_CASES, given & ~follows),
            ("What follows what?", _OF_OCCURRENCES, given & follows),
            ("Which events do such cases have?", _OF_CASES, ~given & follows),
            ("Which items go together?", _OF_CASES, ~given & ~follows),
        ]
        return [
            (title, text, int(chosen.sum()), leading_rules(self.rules[chosen], _LISTED))
            for title, text, chosen in kinds
            if chosen.any()
        ]

    @cached_property
    def leading(self) -> pd.DataFrame:
        """The one rule to say first: of the first two kinds' best, that with the higher lift."""
        return pd.concat([best.head(1) for *_, best in self.kinds[:2]]).nlargest(1, "lift")


def finding(found: Findings) -> str:
    """What was found, in a sentence."""
    if found.patterns.empty:
        return f"Nothing is in {found.min_support:.1%} of the cases. Try a lower `min_support=`."
    if found.rules.empty:
        return (
            f"Found {counted(len(found.patterns), 'frequent pattern')}, but no rule of the kind "
            f"asked for with a confidence of {found.min_confidence:.0%}. Try a lower "
            "`min_confidence=` or `min_support=`."
        )
    rule = found.leading.iloc[0]
    return (
        f"Of {counted(len(found.rules), 'rule')} in {counted(len(found.patterns), 'pattern')}, "
        "this leads: "
        f"{describe_rules(found.leading).iloc[0]} (confidence {rule['confidence']:.0%}, in "
        f"{rule['support']:.0%} of the cases)."
    )


def page(found: Findings) -> Page:
    """The whole report."""
    facts = {
        "Cases": found.cases,
        "Events": found.events,
        "Frequent patterns": len(found.patterns),
        "Rules": len(found.rules),
    }
    sections = [*_rule_sections(found), *_contrast_sections(found), *_pattern_sections(found)]
    return Page(
        "Which arrangements of events recur?", finding(found), facts, sections, _methods(found)
    )


def _methods(found: Findings) -> Methods:
    size = f" of up to {found.max_size} events and items" if found.max_size else ""
    gap = f"An occurrence’s events all began within {found.max_gap} of its first end."
    return Methods(
        [
            f"Frequent patterns{size} were mined from {counted(found.cases, 'case')}, as "
            "arrangements of intervals on a relative time line (Pray and Ruiz 2005), at a minimum "
            f"support of {found.min_support:.3g}.",
            gap if found.max_gap is not None else "",
            f"Rules were kept at a confidence of at least {found.min_confidence:.3g}.",
        ]
    )


def _rule_sections(found: Findings) -> Iterator[Section]:
    for number, (title, confidence, count, best) in enumerate(found.kinds):
        table = {
            "Rule": describe_rules(best),
            "Support": best["support"],
            "Confidence": best["confidence"],
            "Lift": best["lift"],
        }
        caption = "The leading rules, each on its relative time line. A diamond is an instant."
        has_events = any(best["antecedent"]) or any(best["consequent"])
        yield Section(
            title,
            [f"{counted(count, 'rule')} of this kind. {confidence}", "" if number else _CHOICE],
            [picture(caption, plot.rule_bars, best, top=_DRAWN)] if has_events else [],
            pd.DataFrame(table).iloc[_DRAWN if has_events else 0 :],
        )
    if len(found.rules):
        text = (
            f"Every rule has a support of at least {found.min_support:.3g} and a confidence of at "
            f"least {found.min_confidence:.3g}. One with a lift near 1 may hold only because its "
            "“then” side is in nearly every case."
        )
        if found.events:
            text += " In long cases almost anything follows anything, unless `max_gap=` is given."
        drawn = picture("All rules.", plot.support_confidence, found.rules)
        links = {"All rules": "rules.csv"}
        yield Section("How common, and how sure?", text, [drawn], links=links)


def _contrast_sections(found: Findings) -> Iterator[Section]:
    if found.contrasts is None:
        return
    best = found.contrasts.drop_duplicates("group")
    text = (
        f"{counted(len(found.contrasts), 'pattern')} are frequent in one group and rarer in the "
        "others. Drawn is each group’s pattern with the largest difference in support."
    )
    caption = "The pattern that best marks each group."
    drawn = [picture(caption, plot.pattern_bars, best, top=8)] if len(best) else []
    links = {"All differences": "contrasts.csv"}
    yield Section("How do the groups differ?", text, drawn, links=links)


def _pattern_sections(found: Findings) -> Iterator[Section]:
    if found.patterns.empty:
        return
    sizes = np.bincount(found.patterns["size"])
    by_size = ", ".join(f"{count:,} of size {size}" for size, count in enumerate(sizes) if count)
    larger = found.patterns[found.patterns["size"] >= min(2, len(sizes) - 1)].head(_LISTED)
    words = spelled(larger)
    table = {
        "Pattern": (words["events"] + " " + words["items"]).str.strip(),
        "Support": larger["support"],
        "Cases": larger["cases"],
        "Occurrences": larger["occurrences"],
    }
    text = f"There are {by_size}."
    if found.events:
        text += (
            " In rain[0,2] flood[1,3], the numbers put the begins and ends in order, and equal "
            "times share a number."
        )
    links = {"All patterns": "patterns.csv"}
    yield Section("Which patterns are commonest?", text, table=pd.DataFrame(table), links=links)

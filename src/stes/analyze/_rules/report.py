"""The report of `stes rules`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stes import plot
from stes.analyze._rules.findings import LISTED, Findings
from stes.chance import ALPHA
from stes.report import Methods, Page, Section, picture
from stes.rules import describe_rules, spelled
from stes.runtime import counted

_DRAWN = 5

_CHOICE = (
    "q is the chance that the whole search gives so strong a rule where nothing is related. Shown "
    f"are rules with a q of at most {ALPHA} that beat each of their simpler forms. A rule tells "
    "what goes together, which need not be cause and effect."
)


def page(found: Findings) -> Page:
    """Build the whole report."""
    facts = {
        "Cases": found.cases,
        "Events": found.events,
        "Frequent patterns": len(found.patterns),
        "Rules": len(found.rules),
    }
    if "q" in found.rules:
        facts["More than chance, and not redundant"] = len(found.productive)
    sections = [*_rule_sections(found), *_contrast_sections(found), *_pattern_sections(found)]
    return Page(
        "Which arrangements of events recur?", found.summary, facts, sections, _methods(found)
    )


def _methods(found: Findings) -> Methods:
    asked, tested = found.asked, found.tested
    size = f" of up to {asked.max_size} events and items" if asked.max_size else ""
    sentences = [
        f"Frequent patterns{size} were mined from {counted(found.cases, 'case')}, as "
        "arrangements of intervals on a relative time line (Pray and Ruiz 2005), at a minimum "
        f"support of {asked.min_support:.3g}."
    ]
    if asked.max_gap is not None:
        sentences += [f"An occurrence’s events all began within {asked.max_gap} of its first end."]
    sentences += [f"Rules were kept at a confidence of at least {asked.min_confidence:.3g}."]
    if asked.predictive:
        sentences += ["Their antecedents had to be over when their consequents began."]
    if asked.confirm_after is not None:
        sentences += [f"They were mined before {asked.confirm_after}, and tested on later data."]
    if tested.shifts:
        family = "every possible pattern (Webb 2008)"
        sentences += [
            "A rule between events was tested by shifting each of its events in turn against the "
            f"others, within each case, and taking the largest p. {tested.shifts} A saddlepoint "
            "approximation gave p over all shifts, and Bonferroni’s bound corrected it for "
            f"{family if asked.confirm_after is None else 'the number of patterns tested'}."
        ]
    if tested.permutations:
        sentences += [
            f"Items were tested by permuting them among the cases {tested.permutations:,} times, "
            "with the largest G statistic over all frequent patterns (Westfall and Young 1993), so "
            f"their p is at least {1 / (tested.permutations + 1):.2g}."
        ]
    if tested.shifts and tested.permutations:
        sentences += ["Each q was doubled, since there were two kinds of test."]
    if tested.shifts or tested.permutations:
        sentences += [
            f"A rule was reported if its q was at most {ALPHA} and it significantly improved on "
            "each of its simpler forms (Webb 2007)."
        ]
    if found.contrasts is not None:
        sentences += [
            "Differences between groups were corrected for the search (Westfall and Young 1993)."
        ]
    return Methods(sentences)


def _rule_sections(found: Findings) -> Iterator[Section]:
    for number, kind in enumerate(found.kinds):
        best = kind.best
        # With `confirm_after`, what is shown is what the later data gave.
        best = best.assign(confidence=best.get("held_out_confidence", best["confidence"]))
        table = {
            "Rule": describe_rules(best),
            "Support": best["support"],
            "Confidence": best["confidence"],
            "By chance": best["expected"],
            "q": best["q"],
        }
        caption = "The leading rules, each on its relative time line. A diamond is an instant."
        has_events = any(best["antecedent"]) or any(best["consequent"])
        text = f"This kind has {counted(kind.count, 'finding')}. {kind.confidence}"
        listed = pd.DataFrame(table).iloc[_DRAWN if has_events else 0 :]
        yield Section(
            kind.title,
            [text, "" if number else _CHOICE],
            [picture(caption, plot.rule_bars, best, top=_DRAWN)] if has_events else [],
            listed,
        )
    if len(found.rules):
        text = (
            f"Every rule has a support of at least {found.asked.min_support:.3g} and a confidence "
            f"of at least {found.asked.min_confidence:.3g}. That alone is no evidence: a rule may "
            "hold only because its “then” side is common."
        )
        if found.events and found.asked.max_gap is None:
            text += " In long cases almost anything follows anything, unless `max_gap=` is given."
        drawn = picture("All rules, whether findings or not.", plot.support_confidence, found.rules)
        links = {"All rules": "rules.csv"}
        yield Section("Which rules were tried?", text, [drawn], links=links)


def _contrast_sections(found: Findings) -> Iterator[Section]:
    if found.contrasts is None:
        return
    best = found.differences.drop_duplicates("group")
    text = found.difference_summary
    if len(best):
        text += " Drawn is each group’s pattern with the largest difference in support."
    caption = "The pattern that best marks each group."
    drawn = [picture(caption, plot.pattern_bars, best, top=8)] if len(best) else []
    links = {"All differences": "contrasts.csv"}
    yield Section("How do the groups differ?", text, drawn, links=links)


def _pattern_sections(found: Findings) -> Iterator[Section]:
    if found.patterns.empty:
        return
    sizes = np.bincount(found.patterns["size"])
    by_size = ", ".join(f"{count:,} of size {size}" for size, count in enumerate(sizes) if count)
    larger = found.patterns[found.patterns["size"] >= min(2, len(sizes) - 1)].head(LISTED)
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

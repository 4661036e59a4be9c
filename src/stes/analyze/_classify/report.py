"""The report of `stes classify`."""

from collections.abc import Sequence

import pandas as pd

from stes import plot
from stes.analyze.sites import report as sites
from stes.compare import Places
from stes.model.matrix import EventMatrix
from stes.report import Methods, Page, Section, picture
from stes.runtime import counted


def page(matrices: Sequence[EventMatrix], found: pd.DataFrame, methods: Methods) -> Page:
    """The whole report, from the result of `classify`."""
    events = matrices[0]
    new, known = found[found["given"].isna()], found[found["given"].notna()]
    wrong = known[known["predicted"].astype(str) != known["given"].astype(str)]
    right = len(known) - len(wrong)
    finding = f"{right:,} of {counted(len(known), 'labelled site')} get their own label back."
    sections = [_test_section(events, known, wrong)]
    if len(new):
        named = f"{new['predicted'].count():,} of {counted(len(new), 'new site')}"
        finding = f"Labelled {named}; left out in turn, {finding}"
        sections.insert(0, _new_section(events, found, new))
    else:
        finding = f"No site is new; left out in turn, {finding}"
    facts = sites.record_facts(matrices) | {"Right when left out": f"{right / len(known):.0%}"}
    title = f"Which label does each site have? Events of {sites.rule(matrices)}"
    return Page(title, finding, facts, sections, methods)


def _new_section(events: EventMatrix, found: pd.DataFrame, new: pd.DataFrame) -> Section:
    text = [
        "Each new site takes the label of the labelled sites whose events are most like its own. "
        "A low similarity means that even the best match is poor.",
    ]
    if unnamed := int(new["predicted"].isna().sum()):
        text.append(
            "Without a label, since too few events are shared with any labelled site: "
            f"{counted(unnamed, 'site')}."
        )
    pictures = []
    if Places.of(events):
        caption = "The sites by label. Rings mark the new ones."
        pictures.append(picture(caption, plot.label_map, found, events))
    table = _table(events, new.sort_values("similarity", ascending=False, kind="stable"))
    return Section("The new sites", text, pictures, table, most_rows=30)


def _test_section(events: EventMatrix, known: pd.DataFrame, wrong: pd.DataFrame) -> Section:
    commonest = known["given"].value_counts(normalize=True).max()
    text = [
        f"Each labelled site was labelled again from the others: {1 - len(wrong) / len(known):.0%} "
        f"came out right. Always choosing the commonest label would give {commonest:.0%}.",
        "The table has those that did not." if len(wrong) else "",
    ]
    caption = "Sites by their label and by the one that others give. Shades are shares of a row."
    table = _table(events, wrong)
    table.insert(1, "Given", wrong["given"].astype(str))
    drawn = picture(caption, plot.confusion, known)
    return Section("How often is it right?", text, [drawn], table)


def _table(events: EventMatrix, rows: pd.DataFrame) -> pd.DataFrame:
    neighbors = rows["neighbor"].dropna()
    table = {
        "Site": sites.site_names(events, rows.index),
        "Predicted": rows["predicted"].astype(str),
        "Share of the vote": rows["share"],
        "Most like": pd.Series(sites.site_names(events, neighbors), neighbors.index),
        "Similarity": rows["similarity"],
    }
    if not (rows["share"] < 1).any():
        del table["Share of the vote"]
    return pd.DataFrame(table, rows.index)

"""The report of `stes select`, which is a brief for the manager of a network."""

from collections.abc import Iterator, Sequence

import pandas as pd

from stes import plot
from stes.analyze.sites import report as sites
from stes.compare import Places, SiteSelection
from stes.model.matrix import EventMatrix
from stes.model.time import time_text
from stes.report import Methods, Page, Section, picture
from stes.runtime import counted

_ROWS = 60
_CRITERIA = {
    "keep": "The number to keep was given.",
    "target_skill": "These are the fewest sites that reach the skill asked for.",
    "budget": "These are as many as the budget allows.",
    "knee": "The number to keep is at the knee of the curve, past which each further site adds "
    "less than the average. Set another with `keep=`, `target_skill=` or `budget=`.",
    "irreplaceable": "No site can be dropped without losing its events.",
}


def finding(chosen: SiteSelection, events: EventMatrix) -> str:
    """Say what to keep and what is lost, or that no site can stand for another."""
    table = chosen.sites[chosen.sites["status"] != "closed"]
    dropped, kept = int((table["status"] == "dropped").sum()), len(chosen.kept)
    if not table["replaceable"].any():
        loss = "Keep them all, or accept that a dropped site’s events are lost."
        if dropped:
            loss = f"With {kept:,} kept, the events of the other {dropped:,} are lost."
        return f"No site can stand for another: none is recovered clearly beyond chance. {loss}"
    if not dropped:
        return f"All {counted(kept, 'site')} that still report are kept, so nothing is lost."
    row = chosen.curve.loc[kept]
    choice = f"Keep {kept:,} of the {len(table):,} sites that still report."
    if events.grid:
        choice = f"Put gauges in {kept:,} of the {len(table):,} cells."
    if not row["hit_rate"] > 0:
        return f"{choice} They recover none of the other sites’ events."
    return (
        f"{choice} On held-out data they recover {row['hit_rate']:.0%} of the others’ events, and "
        f"{row['false_alarm_ratio']:.0%} of the recovered events are false: a critical success "
        f"index of {chosen.skill:.2f}. {_against_baselines(chosen)}"
    )


def _against_baselines(chosen: SiteSelection) -> str:
    """Compare the chosen sites' skill with that of simpler choices, and of no site at all."""
    row = chosen.curve.loc[len(chosen.kept)]
    even = "" if pd.isna(row["even"]) else f", evenly spaced ones {row['even']:.2f}"
    text = f"Random sites give {row['random']:.2f}{even}, and the calendar alone "
    text += f"{chosen.calendar_skill:.2f}"
    if chosen.skill <= row[["random", "even"]].max() + 0.02:
        text += ", so this choice is no better than a simple one"
    return f"{text}."


def page(
    chosen: SiteSelection,
    events: EventMatrix,
    faults: pd.DataFrame | None,
    checked: Sequence[Section],
    methods: Methods,
) -> Page:
    """Put the brief together. `checked` has the sections of the check that found the `faults`."""
    statuses = chosen.sites["status"].value_counts()
    facts = sites.record_facts([events]) | {
        status.capitalize(): int(count) for status, count in statuses.sort_index().items()
    }
    sections = [
        _kept_section(chosen, events, faults),
        _curve_section(chosen),
        *_dropped_sections(chosen, events),
        *checked,
    ]
    title = f"Which sites should be kept? Events of {sites.rule([events])}"
    return Page(title, finding(chosen, events), facts, sections, methods)


def _kept_section(
    chosen: SiteSelection, events: EventMatrix, faults: pd.DataFrame | None
) -> Section:
    curve = chosen.curve.head(len(chosen.kept))
    dropped = chosen.sites[chosen.sites["status"] == "dropped"]
    first_choices = dropped["stand_ins"].map(lambda names: names[0] if names else None)
    table = {
        "Site": sites.site_names(events, chosen.kept),
        "Main stand-in for": first_choices.value_counts().reindex(chosen.kept, fill_value=0).array,
        "Skill so far": curve["skill"].array,
    }
    if (curve["cost"] != curve.index).any():
        table["Cost so far"] = curve["cost"].array
    text = [
        "Each site in the list is the one that adds most to those above it. "
        + _CRITERIA[chosen.criterion]
    ]
    if closed := int((chosen.sites["status"] == "closed").sum()):
        text.append(f"Not considered, since they no longer report: {counted(closed, 'site')}.")
    if faults is not None and (faulty := faults["site"].isin(chosen.kept)).any():
        count = counted(faults["site"][faulty].nunique(), "kept site")
        text.append(f"The check below found faults at {count}. Look at those before deciding.")
    pictures = []
    if Places.of(events):
        caption = "Triangles are kept. The other sites are coloured by how well they are recovered"
        caption += ", and crosses have closed." if closed else "."
        pictures.append(picture(caption, plot.selection_map, chosen, events))
    return Section("What to keep", text, pictures, pd.DataFrame(table), most_rows=_ROWS)


def _curve_section(chosen: SiteSelection) -> Section:
    folds = chosen.fold_skills.dropna()
    text = [
        "The critical success index is the number of events that are recovered, over those plus "
        "the events that are missed and the false alarms. 1 means that nothing is lost.",
        f"The record since {time_text(chosen.fold_skills.index[0])} was cut into three parts. Each "
        "was held out in turn, while the sites were chosen and the recovery was fitted without it."
        + (f" Their indices run from {folds.min():.2f} to {folds.max():.2f}." * (len(folds) > 1)),
        "Where few sites are dropped the curve rests on few events, and so is rough.",
    ]
    caption = "The skill at the dropped sites, for every number kept."
    drawn = picture(caption, plot.selection_curve, chosen)
    return Section("What is lost, and what would more sites gain?", text, [drawn])


def _dropped_sections(chosen: SiteSelection, events: EventMatrix) -> Iterator[Section]:
    table = chosen.sites[chosen.sites["status"] != "closed"]
    if len(unique := table[~table["replaceable"]].sort_values("best_skill")):
        text = (
            f"Even with every other site kept, the events of {counted(len(unique), 'site')} are "
            "not recovered clearly better than by the calendar alone. Such a site is unlike the "
            "others, or has too few events to tell. To keep one, name it in `must_keep=`."
        )
        columns = {
            "Site": sites.site_names(events, unique.index),
            "In this plan": unique["status"],
            "Skill from all others": unique["best_skill"],
        }
        yield Section("Sites that nothing can replace", text, table=pd.DataFrame(columns))
    if len(dropped := table[table["status"] == "dropped"].sort_values("skill")):
        text = (
            "The worst recovered come first, each with the kept sites that tell most about it. If "
            "one of those has an outage, the others take its place. selection.csv has all sites."
        )
        columns = {
            "Dropped site": sites.site_names(events, dropped.index),
            "Skill": dropped["skill"],
            "Stand-ins": ["; ".join(sites.site_names(events, ids)) for ids in dropped["stand_ins"]],
        }
        shown = pd.DataFrame(columns)
        yield Section("Each dropped site’s stand-ins", text, table=shown, most_rows=_ROWS)


def method(chosen: SiteSelection) -> list[str]:
    """Describe how the sites were chosen, and how the skill was estimated."""
    read = "events" if chosen.variable is None else "values (amounts to the power 0.6)"
    return [
        "Sites that still reported were ranked by greedy forward selection, to minimise the "
        "unexplained variance under the fourth power of their correlations.",
        f"Each dropped site was estimated by non-negative ridge regression on the kept sites’ "
        f"{read} at lags of up to one step, inflated to its own variance and compared with its "
        "threshold.",
        "Skill was the critical success index (Schaefer 1990), pooled over the dropped sites, in a "
        "three-fold cross-validation by consecutive periods that repeated the selection.",
    ]

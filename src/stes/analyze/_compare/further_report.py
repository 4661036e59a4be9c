"""The sections of `stes compare` about timing, chance and stability."""

from typing import TYPE_CHECKING

import pandas as pd

from stes import plot
from stes.analyze._compare.report import Findings
from stes.analyze.sites import report as sites
from stes.compare import Places
from stes.model.time import Clock, time_grid_of
from stes.report import Picture, Section, picture
from stes.runtime import counted

if TYPE_CHECKING:
    import xarray as xr

_ROWS = 10


def shift_section(found: Findings, shifted: pd.DataFrame, tolerant: bool) -> Section:
    """The result of `shifted_sites`. A `tolerant` comparison has already allowed for them."""
    verb = "matches its" if len(shifted) == 1 else "match their"
    step = "one step" if Clock.of(found.events.edges).numeric else time_grid_of(found.events.edges)
    title = f"{counted(len(shifted), 'site')} {verb} neighbours better {step} apart"
    table = {
        "Site": sites.site_names(found.events, shifted["site"]),
        "Its events come": shifted["lag"].map({1: "early", -1: "late"}),
        "Same step": shifted["similarity"],
        "One step apart": shifted["shifted"],
    }
    text = [
        "Such a site may be read at another hour, so that one event is booked on different steps, "
        "or events may really reach it earlier or later.",
        "The tolerance of this comparison already allows for that."
        if tolerant
        else "Either way it looks less like its neighbours than it is, and may have landed in the "
        "wrong cluster. With `tolerance=1`, events one step apart count as shared.",
    ]
    caption = "Each site’s binary similarity to its five neighbours."
    drawn = picture(caption, plot.shifted_sites, shifted)
    return Section(title, text, [drawn], pd.DataFrame(table))


def stability_section(stability: pd.DataFrame, trials: int) -> Section:
    """The result of `cluster_stability`."""
    stable = int((stability["stability"] >= 0.75).sum())
    text = [
        f"Stable clusters: {stable} of {len(stability)}.",
        f"The record’s {stability.attrs['pieces']} were drawn again with replacement, "
        f"{counted(trials, 'time')}, and clustered anew.",
        "A match of 1 means that a cluster came back with just its sites. A mean of 0.75 or more "
        "counts as stable; at 0.5 or less, the cluster depends on which events happened to occur.",
    ]
    caption = "Each cluster’s mean match, and the middle 90% of the trials."
    drawn = picture(caption, plot.cluster_stability, stability)
    return Section("Would other years give the same clusters?", text, [drawn])


def chance_section(
    found: Findings, tested: pd.DataFrame, links: pd.DataFrame, max_q: float
) -> Section:
    """The result of `significance`, and its `significant_pairs`."""
    pairs = counted(int(tested["p"].count()), "pair")
    text = [
        f"More alike than chance: {len(links):,} of {pairs}, with q at most {max_q:g}.",
        "Shared seasons and long spells make unrelated sites look alike, so each pair is held "
        f"against surrogates that keep what they can of both: {tested.attrs['surrogates']}.",
        "q is the false discovery rate: the expected share of these pairs that are there by luck.",
    ]
    if "circular shifts" in tested.attrs["surrogates"]:
        text.append(
            "A short record has few shifts, and some nearly equal it, so even the most alike pairs "
            "may not reach a small p. Rank pairs by their similarity, not by p."
        )
    pictures = []
    if len(links) and Places.of(found.events):
        caption = "The significant pairs or, where they would hide one another, the most similar."
        pictures.append(picture(caption, plot.network, links, found.events))
    elif len(links):
        table = links.pivot(index="site", columns="other", values="similarity")
        table = table.reindex(index=found.events.sites, columns=found.events.sites)
        caption = "The similarity of the significant pairs; the others are grey."
        pictures += _heatmap(found, caption, table.fillna(table.T), "Similarity")
    columns = {"similarity": "Similarity", "p": "p", "q": "q"}
    best = _named(found, links.nlargest(_ROWS, "similarity"), columns)
    return Section("Which pairs are more alike than chance?", text, pictures, best)


def lag_section(found: Findings, best: "xr.Dataset", leads: pd.DataFrame) -> Section:
    """The result of `best_lag`, and its pairs in which `site` leads or neither does."""
    leading = leads[leads["lag"] > 0]
    text = [
        f"Best matched at a lag: {len(leading):,} of {counted(len(leads), 'pair')}.",
        "Between unrelated sites some lag always wins by luck, so trust a lag only where its "
        "similarity is high. The table has the most similar such pairs, the leader first.",
    ]
    caption = "Each pair’s best lag. Red: the row’s site leads. Blue: it follows."
    pictures = _heatmap(found, caption, best["lag"].to_pandas(), "Best lag (steps)", signed=True)
    columns = {"lag": "Lag (steps)", "similarity": "Similarity at that lag"}
    return Section("Who leads?", text, pictures, _named(found, leading.head(_ROWS), columns))


def timing_section(found: Findings, rates: "xr.Dataset", within: int) -> Section:
    """The result of `coincidence`, with that of `synchronization` as a third variable."""
    tables = {
        "Precursor rate": rates["precursor"].to_pandas(),
        "Trigger rate": rates["trigger"].to_pandas(),
        "Event synchronisation": rates["synchronization"].to_pandas(),
    }
    captions = [
        "The share of the column’s events that have one at the row’s site just before.",
        "The share of the row’s events that have one at the column’s site just after.",
        "How often the column’s events follow the row’s, allowing for their pace.",
    ]
    pictures = [
        drawn
        for caption, (name, table) in zip(captions, tables.items(), strict=True)
        for drawn in _heatmap(found, caption, table, name)
    ]
    text = [
        f"Here an event follows another if it comes at most {counted(within, 'step')} later. "
        "Unlike similarity, these measures have a direction: where a row is brighter than the "
        "same site’s column, that site tends to come first.",
        "timing.csv has every pair.",
    ]
    return Section("Coincidence and synchronisation", text, pictures)


def _heatmap(
    found: Findings, caption: str, table: pd.DataFrame, label: str, *, signed: bool = False
) -> list[Picture]:
    """A heat map in the order of the clusters, where there are any."""
    if len(found.clusters.labels) < 2:
        return []
    return [picture(caption, plot.heatmap, table, found.clusters, label=label, signed=signed)]


def _named(found: Findings, pairs: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    table = pairs[list(columns)].rename(columns=columns)
    table.insert(0, "Site", sites.site_names(found.events, pairs["site"]))
    table.insert(1, "Other site", sites.site_names(found.events, pairs["other"]))
    return table

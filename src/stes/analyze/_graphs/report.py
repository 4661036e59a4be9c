"""The report of `stes graphs`."""

from typing import Any

import pandas as pd

from stes import plot
from stes.graphs import describe_graph
from stes.plot.patterns.graphs import support_text
from stes.report import Methods, Page, Section, picture
from stes.runtime import counted

_PER_SIZE = 3
_MEANINGS = {
    "component": "Support is the expected share of the event graphs that hold the pattern.",
    "participation": "Support is the expected share of a type’s events that stand at a node of "
    "the pattern, for the node where that share is least.",
}


def gallery(patterns: pd.DataFrame) -> pd.DataFrame:
    """The best few patterns of each of the first sizes, smaller ones first."""
    sizes = patterns["edges"].map(len)
    shown = patterns[sizes > 0].groupby(sizes).head(_PER_SIZE)
    return shown.iloc[sizes[shown.index].argsort(kind="stable")].head(4 * _PER_SIZE)


def to_map(patterns: pd.DataFrame) -> Any:
    """The pattern whose cascades are mapped: the best with most types in the gallery, or None."""
    shown = gallery(patterns).sort_index().itertuples()
    return max(shown, key=lambda row: (len(set(row.nodes)), len(row.edges) > 1), default=None)


def page(
    patterns: pd.DataFrame, cascades: pd.DataFrame | None, reach: str, methods: Methods
) -> Page:
    """The report, from `mine_graphs`, and `graph_cascades` for `to_map`. `reach` is a link's."""
    sizes, samples = pd.Series(patterns.attrs["sizes"]), patterns.attrs["samples"]
    linked = patterns[patterns["edges"].map(len) > 0]
    facts = {
        "Events or microclusters": round(sizes @ sizes.index),
        "Event graphs": round(sizes.sum(), 1),
        "Size of the largest": int(sizes.index.max()),
        "Worlds": f"{samples:,} sampled" if samples else "all, exactly",
        "Patterns": len(patterns),
    }
    finding = f"No pattern of linked events is frequent enough, with links of up to {reach}."
    sections = []
    if len(linked):
        finding = _finding(linked.iloc[0], patterns.attrs["support"])
        sections.append(_patterns_section(linked, reach))
    if patterns.attrs["support"] == "participation" and (linked["edges"].map(len) == 1).any():
        sections.append(_pairs_section(linked[linked["edges"].map(len) == 1]))
    sections.append(_sizes_section(patterns))
    if cascades is not None and len(cascades):
        sections.append(_map_section(cascades, to_map(patterns)))
    return Page("Which cascades recur?", finding, facts, sections, methods)


def crowding(patterns: pd.DataFrame) -> str:
    """Advice where most events join large graphs, whose share then says little; else nothing."""
    sizes = pd.Series(patterns.attrs["sizes"])
    events = sizes * sizes.index
    is_large = sizes.index >= max(50, events.sum() / 10)
    share = events[is_large].sum() / events.sum()
    if share < 0.5 or patterns.attrs["support"] != "component":
        return ""
    return (
        f"{share:.0%} of the events lie in a few large graphs, each of which counts only once. "
        'Use `support="participation"`, or lower `distance=` or `within=`.'
    )


def _finding(best: pd.Series, support: str) -> str:
    where = f"in {support_text(best.support)} of the event graphs"
    if support == "participation":
        where = f"with at least {support_text(best.support)} of each type’s events"
    return f"The best-supported cascade is {describe_graph(best.nodes, best.edges)}, {where}."


def _patterns_section(linked: pd.DataFrame, reach: str) -> Section:
    best = linked.head(12)
    table = {
        "Pattern": list(map(describe_graph, best["nodes"], best["edges"])),
        "Support": list(map(support_text, best["support"], best["error"])),
        "Event graphs": best["expected_count"],
    }
    text = [
        f"An arrow leads to a later event within {reach}. " + _MEANINGS[linked.attrs["support"]],
        "Common types follow one another by chance too, so a frequent pattern need not be a cause "
        "and its effect.",
    ]
    caption = "The best patterns of each size, with their support"
    if linked.attrs["samples"]:
        caption += " and its standard error"
    drawn = picture(f"{caption}. Time runs to the right.", plot.top_graphs, gallery(linked))
    return Section("The frequent patterns", text, [drawn], pd.DataFrame(table))


def _pairs_section(pairs: pd.DataFrame) -> Section:
    best = sorted(pairs.head(25).itertuples(), key=lambda pair: (pair.nodes[0], -pair.shares[0]))
    table = pd.DataFrame(
        [(*pair.nodes, *map(support_text, pair.shares)) for pair in best],
        columns=["Leader", "Follower", "Leaders so followed", "Followers so led"],
    )
    text = "For the best links, the expected share of either type’s events that have such a link."
    return Section("What follows what?", text, table=table, most_rows=25)


def _sizes_section(patterns: pd.DataFrame) -> Section:
    sizes = pd.Series(patterns.attrs["sizes"])
    text = (
        f"An event graph is a group of linked events. A world has {sizes.sum():,.1f} of them on "
        f"average, and {sizes.get(1, 0) / sizes.sum():.0%} are lone events. The largest in any "
        f"world has {counted(int(sizes.index.max()), 'event')}. A microcluster counts as one event."
    )
    drawn = picture("The events by the size of their graph.", plot.component_sizes, patterns)
    return Section("How large are the event graphs?", text, [drawn])


def _map_section(cascades: pd.DataFrame, pattern: Any) -> Section:
    text = (
        f"In one possible world, {describe_graph(pattern.nodes, pattern.edges)} occurs in "
        f"{counted(cascades['cascade'].nunique(), 'event graph')}. The table has those where most "
        "events take part."
    )
    groups = cascades.groupby("cascade")
    table = pd.DataFrame({"Begins": groups["start"].min(), "Events": groups["ids"].nunique()})
    if table["Begins"].dtype.kind == "M":
        table["Begins"] = table["Begins"].dt.strftime("%Y-%m-%d %H:%M %Z")
    for name in cascades.columns[-2:]:
        table[name] = groups[name].first().map("{:.4f}".format)
    drawn = picture("The events of those cascades.", plot.cascade_map, cascades, pattern)
    return Section("Where are the cascades?", text, [drawn], table.nlargest(6, "Events"))

"""The report of `stes sequences`."""

import math
import shlex
import warnings

import numpy as np
import pandas as pd

from stes import plot
from stes.follow import FollowGraph
from stes.plot.patterns.following import SIGNIFICANT
from stes.report import Page, Section, picture
from stes.runtime import Ints, StesWarning, counted
from stes.sequences import (
    Chains,
    Codes,
    LinkedWorlds,
    Strength,
    places,
    sequence_chains,
    sequence_list,
    spell,
)

TITLE = "What follows what"

_ROWS = 10
_LENGTHS = 4
_MAPS, _MAPPED_CHAINS = 2, 1000
_CLOSE_UP = 5
"""The radius of a close-up, in links of the mean length."""
_HEADINGS = {
    "participation": "Index",
    "error": "Standard error",
    "expected": "By chance",
    "lift": "Lift",
    "q": "q",
    "found": "Share of trials",
    "events": "Events at each position",
}
_INDEX = (
    "A chain is a run of events in which each follows the one before. At each position of a "
    "sequence, some share of that type’s events stands in a {kind}. The participation index is the "
    "smallest of these shares."
)
_KINDS = {"exact": "complete chain", "forward": "chain from the first position"}


def page(graph: FollowGraph, found: pd.DataFrame, strength: Strength, participation: str) -> Page:
    """The report on certain events, from a miner's result with or without chance."""
    instances = graph.instances
    facts: dict[str, object] = {
        graph.kind.capitalize(): len(instances),
        "Types": len(instances.rows.type_names),
        "Links": len(graph.arrays.leaders),
        **_found_facts(found),
    }
    if found.empty:
        return Page(TITLE, finding(found, len(graph.arrays.leaders)), facts)
    shown = _best_of_each_length(found)
    if participation == "exact":
        shown = shown.assign(events=_participants(graph, shown, strength))
    sections = [
        *_diagram(found, participation),
        *(_length_section(rows) for _, rows in shown.groupby("length")),
        _delay_section(graph, shown, strength),
        _map_section(graph, shown, strength),
    ]
    return Page(TITLE, finding(found, len(graph.arrays.leaders)), facts, sections)


def uncertain_page(
    worlds: LinkedWorlds, found: pd.DataFrame, links: int, participation: str
) -> Page:
    """The report on uncertain events, which have `links` in any of their worlds."""
    ensemble = worlds.ensemble
    facts = {
        "Points": len(worlds.population.types),
        "Types": len(worlds.rows.type_names),
        "Worlds, all listed" if ensemble.exact else "Worlds sampled": ensemble.size,
        "Links in any world": links,
        **_found_facts(found),
    }
    shown = _best_of_each_length(found)
    lengths = shown.assign(events=_expected_participants(worlds, shown)).groupby("length")
    sections = [*_diagram(found, participation), *(_length_section(rows) for _, rows in lengths)]
    return Page(f"{TITLE}, among uncertain events", finding(found, links), facts, sections)


def finding(found: pd.DataFrame, links: int) -> str:
    """The best sequence and, if it is another, the most telling one."""
    if found.empty:
        return "No sequence meets the settings." if links else "No event follows another."
    best, telling = found.iloc[0], _telling_first(found.head(1000)).iloc[0]
    text = f"{spell(best['sequence'])} is the most prevalent sequence ({_score(best)})."
    if telling["sequence"] != best["sequence"]:
        among = "Between types" if len(set(telling["sequence"])) > 1 else "Within a type"
        if telling.get("q", 1) <= SIGNIFICANT:
            among += " and beyond chance"
        text += f" {among}, {spell(telling['sequence'])} leads ({_score(telling)})."
    return text


def _found_facts(found: pd.DataFrame) -> dict[str, object]:
    facts: dict[str, object] = {"Sequences": len(found)}
    if "q" in found:
        significant = (found["q"] <= SIGNIFICANT).sum()
        facts["More than chance"] = f"{significant:,} of {found['q'].count():,}"
    return facts


def _score(row: pd.Series) -> str:
    index = f"index {row['participation']:#.2g}"
    if "error" in row:
        shows = row["error"] >= 0.01 * row["participation"]
        index = f"expected {index}" + (f" ± {row['error']:.1g}" if shows else "")
    if math.isnan(row.get("q", math.nan)):
        return index if "error" in row else f"participation {index}"
    if row["q"] > SIGNIFICANT:
        return f"{index}, which chance could give"
    if math.isinf(row["lift"]):
        return f"{index}, where chance gives 0"
    decimals = 2 if row["lift"] < 1.2 else 1 if row["lift"] < 10 else 0
    return f"{index}, {row['lift']:,.{decimals}f} times chance"


def _telling_first(found: pd.DataFrame) -> pd.DataFrame:
    """First those that are more than chance, and within that, those of more than one type."""
    only_repeats = [len(set(sequence)) == 1 for sequence in found["sequence"]]
    is_significant = found.get("q", pd.Series(1, found.index)) <= SIGNIFICANT
    return found.iloc[np.lexsort([only_repeats, ~is_significant])]


def _best_of_each_length(found: pd.DataFrame) -> pd.DataFrame:
    lengths = np.unique(found["length"])[:_LENGTHS]
    return found[found["length"].isin(lengths)].groupby("length").head(_ROWS)


def _participants(graph: FollowGraph, shown: pd.DataFrame, strength: Strength) -> list[str]:
    """For each sequence, how many events stand at each position, of how many."""
    links, types = strength.kept(graph.arrays), graph.instances.types
    sizes, texts = np.bincount(types), []
    for codes in sequence_list(shown, graph.instances.rows.type_names):
        counts = map(len, Chains.of(links, types, codes).participants())
        texts.append(_shares([f"{count:,}" for count in counts], sizes[list(codes)]))
    return texts


def _expected_participants(worlds: LinkedWorlds, shown: pd.DataFrame) -> list[str | None]:
    """The same over the worlds, for pairs alone."""
    versions, weights = worlds.versions, worlds.ensemble.weights()

    def of_pair(pair: Codes) -> str:
        counts = versions.participants(pair, weights)
        return _shares([f"{count:,.1f}" for count in counts], versions.sizes[list(pair)])

    sequences = sequence_list(shown, worlds.rows.type_names)
    return [of_pair(codes) if len(codes) == 2 else None for codes in sequences]


def _shares(counts: list[str], sizes: Ints) -> str:
    pairs = zip(counts, sizes, strict=True)
    return spell(
        [f"{count} of {size:,}".replace(" ", "\N{NO-BREAK SPACE}") for count, size in pairs]
    )


def _diagram(found: pd.DataFrame, participation: str) -> list[Section]:
    text = [_INDEX.format(kind=_KINDS[participation])]
    if "error" in found:
        text.append(
            "A world gives each event one of its possible places and times. The index here is the "
            "mean over the worlds."
        )
    if "q" in found:
        text.append(
            "Types that merely share a district or a season follow each other too. So the start "
            "times were permuted within each type, and the events linked again. Lift is the index "
            "over its mean in those surrogates. q is the false discovery rate, which allows for "
            "the many sequences that were searched."
        )
    else:
        text.append("Nothing here was compared with chance: common types follow each other anyway.")
    caption = (
        "The most prevalent pairs. An arrow points to the follower, and its width is the index."
    )
    has_pairs = (found["length"] == 2).any()
    pictures = [picture(caption, plot.follow_diagram, found)] if has_pairs else []
    return [Section("Which type follows which?", text, pictures)] if len(found) else []


def _length_section(rows: pd.DataFrame) -> Section:
    length, best = int(rows["length"].iloc[0]), rows.iloc[0]
    text = [f"{spell(best['sequence'])} leads ({_score(best)})."]
    caption = f"The most prevalent sequences of {length} types."
    if "values" in rows:
        caption += " Boxes hold half of the trials, and whiskers 95%."
    if "values" in rows and length == 2:
        text.append(
            "Each trial keeps a random share of the links. A sequence that most trials still have "
            "does not hang on a few links. Thinning lowers the index, so the boxes have a scale of "
            "their own, and are no confidence interval."
        )
    table = {"Sequence": rows["sequence"].map(spell)}
    rows = rows.dropna(axis=1, how="all")
    table |= {heading: rows[name] for name, heading in _HEADINGS.items() if name in rows}
    pictures = [picture(caption, plot.top_sequences, rows, top=_ROWS)]
    return Section(f"Sequences of {length}", text, pictures, pd.DataFrame(table))


def _delay_section(graph: FollowGraph, shown: pd.DataFrame, strength: Strength) -> Section:
    shortest = shown[shown["length"] == shown["length"].min()]
    text = (
        "The time from the first event’s start to the last one’s, in the chains of the leading "
        "sequences. The settings bound it: delays that spread evenly up to that bound suggest that "
        "there is no typical delay, or that it is longer."
    )
    caption = "Boxes hold half of the chains, and whiskers 95%."
    drawn = picture(caption, plot.follow_delays, graph, shortest, **vars(strength))
    return Section("How soon?", text, [drawn])


def _map_section(graph: FollowGraph, shown: pd.DataFrame, strength: Strength) -> Section:
    maps: list[tuple[str, pd.DataFrame]] = []
    sequences = _telling_first(shown).groupby("length").head(1)["sequence"].head(_MAPS)
    for sequence in sequences:
        with warnings.catch_warnings(action="ignore", category=StesWarning):
            chains = sequence_chains(graph, [sequence], max_chains=_MAPPED_CHAINS, **vars(strength))
        count = chains["chain"].nunique()
        spaced = ", evenly spaced in time" if count == _MAPPED_CHAINS else ""
        maps.append((f"{spell(sequence)}: {counted(count, 'chain')}{spaced}.", chains))
        if (close := _close_up(graph, chains)) is not None:
            maps.append((f"{spell(sequence)}, where the chains are densest.", close))
    pictures = [picture(caption, plot.chain_map, graph, chains) for caption, chains in maps[:_MAPS]]
    text = [
        "The chains behind the leading sequences. An arrow points from an event to its follower.",
        "To have any sequence’s chains as a table and as GIS files, add its name to the command:",
    ]
    example = shlex.join(["--chains", spell(sequences.iloc[0], "->")])
    return Section("Where?", text, pictures, command=example)


def _close_up(graph: FollowGraph, chains: pd.DataFrame) -> pd.DataFrame | None:
    """The chains of the busiest district, if the arrows are too short to see on a map of all."""
    firsts = chains[chains["position"] == 1]
    x, y = places(firsts)
    apart = graph.instances.rows.space.between(x[:, None], y[:, None], x, y)
    reach = _CLOSE_UP * chains["distance"].mean()
    if not 0 < reach < apart.max() / 6:
        return None
    is_near = apart <= reach
    return chains[chains["chain"].isin(firsts["chain"][is_near[is_near.sum(axis=1).argmax()]])]

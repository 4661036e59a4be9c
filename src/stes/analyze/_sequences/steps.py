"""The steps of `stes sequences` after linking, each of which adds its tables."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

import stes
from stes.analyze._sequences import report
from stes.analyze._sequences.methods import methods
from stes.analyze._sequences.options import (
    FurtherOptions,
    SearchOptions,
    StrengthOptions,
    TrialOptions,
)
from stes.analyze.core.declaration import given, refuse
from stes.analyze.core.run import Run
from stes.follow import FollowGraph
from stes.report import Page
from stes.runtime import LimitError, counted, slices, warn
from stes.sequences import (
    RATIO,
    SURROGATES,
    TRIALS,
    LinkedWorlds,
    Strength,
    query_of,
    sequence_list,
    spell,
    with_units,
)

_TESTED = 200
"""How many sequences of each length are compared with chance."""

_MOST_CANDIDATES = 50_000
"""The most sequences that q may have to allow for, unless the user asks for surrogates."""

_SURROGATES_BY_SIZE = {100_000: SURROGATES, 500_000: 39}
"""The default, by the most rows and links together. With 39, q can still reach 0.025."""

_Test: TypeAlias = Callable[[pd.DataFrame, int, int | None], pd.DataFrame]
"""Compares sequences with so many surrogates, among at most so many candidates."""


@dataclass(frozen=True)
class Study:
    """An analysis of sequences under way."""

    strength: StrengthOptions
    search: SearchOptions
    thinning: TrialOptions
    further: FurtherOptions
    run: Run

    def page(self, linked: FollowGraph | LinkedWorlds) -> Page:
        """Do all that was asked, and return the report."""
        page = self._certain(linked) if isinstance(linked, FollowGraph) else self._uncertain(linked)
        self.run.say(page.summary)
        return replace(page, methods=methods(self.run.settings))

    def _certain(self, graph: FollowGraph) -> Page:
        self.run.settings.update(graph.settings)
        strength = Strength.of(graph, self.strength.min_strength or 0, self.strength.strongest or 1)
        named = [chain for chain in self.further.chains or () if not str(chain).isdecimal()]
        for text in named:  # A mistyped name should not wait for the search.
            sequence_list([text], graph.instances.rows.type_names)

        def test(found: pd.DataFrame, surrogates: int, most: int | None) -> pd.DataFrame:
            return stes.sequence_chance(
                graph,
                found,
                surrogates=surrogates,
                seed=self.run.seed,
                participation=self.search.participation,  # type: ignore[arg-type]
                max_sequences=most,
                client=self.run.client,
                **vars(strength),
            )

        size = len(graph.instances.rows.table) + len(graph.arrays.leaders)
        found = self._with_chance(self._mined(graph), test, size)
        self._add_tables(found, with_units(graph, graph.links))
        if self.further.chains:
            best = max((int(n) for n in self.further.chains if str(n).isdecimal()), default=0)
            self._add_chains(graph, [*found["sequence"].head(best), *named])
        if self.further.save_graph:
            self.run.file("graph.parquet", graph.save)
        return report.page(graph, found, strength, self.search.participation)

    def _uncertain(self, worlds: LinkedWorlds) -> Page:
        unused = given(self.strength, self.thinning, self.further).keys() - {"surrogates"}
        refuse(sorted(unused), "uncertain events. links.csv has the probability of each link")
        self.run.settings["worlds"] = worlds.ensemble.size
        query = query_of(worlds.rows.type_names, **vars(self.search))

        def test(found: pd.DataFrame, surrogates: int, most: int | None) -> pd.DataFrame:
            limited = replace(query, max_sequences=most)
            return worlds.with_chance(found, limited, surrogates, self.run.seed, self.run.client)

        links = worlds.links()
        size = len(worlds.rows.table) + links["probability"].sum()
        found = self._with_chance(worlds.sequences(query, self.run.client), test, size)
        self._add_tables(found, links)
        return report.uncertain_page(worlds, found, len(links), self.search.participation)

    def _mined(self, graph: FollowGraph) -> pd.DataFrame:
        options = vars(self.search) | given(self.strength) | {"client": self.run.client}
        has_threshold = self.search.min_participation is not None or self.search.top is not None
        if has_threshold and not given(self.thinning):
            return stes.mine_sequences(graph, **options)
        thinning: dict[str, Any] = {"trials": TRIALS, "ratio": RATIO} | given(self.thinning)
        self.run.settings.update(thinning)
        return stes.resample_sequences(graph, **thinning, seed=self.run.seed, **options)

    def _with_chance(self, found: pd.DataFrame, test: _Test, size: float) -> pd.DataFrame:
        """By default chance must be quick, so it gives way where it would not be."""
        surrogates, is_asked = self.further.surrogates, self.further.surrogates is not None
        if surrogates is None:
            surrogates = _affordable_surrogates(size)
        self.run.settings["surrogates"] = surrogates
        if surrogates == 0 or found.empty:
            return found
        most = self.search.max_sequences if is_asked else _MOST_CANDIDATES
        best = found.groupby("length").head(_TESTED)
        for tested in (best, best[best["length"] == 2], best.head(0)):
            try:
                tested = test(tested, surrogates, most)
                break
            except LimitError:
                if is_asked:
                    raise
        if len(tested) < len(best):
            which = "Only pairs were" if len(tested) else "Nothing was"
            warn(f"{which} compared with chance, to save time. For more, give `surrogates=`.")
        elif len(tested) < len(found):
            warn(f"Compared the best {_TESTED} sequences of each length with chance.")
        chance = ["expected", "lift", "p", "q"] if len(tested) else []
        return found.join(tested[chance])[[*found.columns[:3], *chance, *found.columns[3:]]]

    def _add_tables(self, found: pd.DataFrame, links: pd.DataFrame) -> None:
        spelled = found.assign(sequence=[spell(sequence, "->") for sequence in found["sequence"]])
        if "values" in found:
            spelled["values"] = _spaced(found["values"])
        self.run.table("sequences.csv", spelled)
        self.run.table("links.csv", links)

    def _add_chains(self, graph: FollowGraph, sequences: list[str | tuple[str, ...]]) -> None:
        options = given(self.strength)
        if self.further.max_chains is not None:
            options["max_chains"] = self.further.max_chains
        chains = stes.sequence_chains(graph, sequences, **options)
        self.run.table("chains.csv", with_units(graph, chains).drop(columns="instance"))
        self.run.table("chain_lines.gpkg", stes.chain_lines(graph, chains))
        self.run.table("chain_events.gpkg", stes.chain_events(graph, chains))
        self.run.say(f"Exported {counted(chains['chain'].nunique(), 'chain')}.")


def _spaced(values: pd.Series) -> pd.Series:
    """Each array as its numbers with spaces between."""
    parts = []
    for rows in slices(len(values), 10_000):
        texts = pa.array(values.iloc[rows], pa.list_(pa.float32())).cast(pa.list_(pa.string()))
        parts.append(pc.binary_join(texts, " "))
    return pa.chunked_array(parts, pa.string()).to_pandas()


def _affordable_surrogates(size: float) -> int:
    surrogates = next((count for most, count in _SURROGATES_BY_SIZE.items() if size <= most), 0)
    if surrogates < SURROGATES:
        done = f"only {surrogates} surrogates" if surrogates else "no surrogates"
        warn(f"The data is large, so chance was judged on {done}. For more, give `surrogates=`.")
    return surrogates

"""The steps of `stes graphs`."""

import json
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import pandas as pd

from stes.analyze._graphs import report
from stes.analyze._graphs.methods import methods
from stes.analyze._graphs.options import FurtherOptions, LinkOptions, SearchOptions
from stes.analyze.core.run import Run
from stes.graphs import (
    describe_graph,
    graph_cascades,
    graph_events,
    graphs_to_networkx,
    list_worlds,
    mine_graphs,
)
from stes.io import write_graphml
from stes.report import Page
from stes.runtime import warn


@dataclass(frozen=True)
class Study:
    """An analysis of event graphs under way."""

    table: pd.DataFrame
    links: LinkOptions
    search: SearchOptions
    run: Run

    def page(self, further: FurtherOptions) -> Page:
        """Mine the patterns, add their tables, and return the report."""
        if not {"probability", "position_error", "latest"} & set(self.table):
            self.run.say(
                "Places and times are taken as certain. To state doubt, name the columns "
                "position_error, or earliest and latest, with `columns=`."
            )
        if further.list_worlds:
            listed = list_worlds(self.table, **vars(self.links))
            for name, frame in vars(listed).items():
                self._add(frame, name)
        patterns = self._mine()
        self._add(_named(patterns), "graphs")
        if further.graphml:
            self.run.file("graphs.graphml", partial(write_graphml, graphs_to_networkx(patterns)))
        best = patterns[patterns["edges"].map(len) > 0].head(further.evidence)
        if len(best):
            self._add(self._evidence(best), "events")

        cascades = None
        if mapped := report.to_map(patterns):
            cascades = graph_cascades(self.table, mapped, **vars(self.links), seed=self.run.seed)
        reach = f"{self.links.distance} and {self.links.within}"
        page = report.page(patterns, cascades, reach, methods(patterns, self.links, self.search))
        self.run.say(page.summary)
        return page

    def _mine(self) -> pd.DataFrame:
        options = vars(self.links) | vars(self.search)
        patterns = mine_graphs(self.table, **options, seed=self.run.seed, client=self.run.client)
        if advice := report.crowding(patterns):
            warn(advice)
        return patterns

    def _evidence(self, best: pd.DataFrame) -> pd.DataFrame:
        options: dict[str, Any] = vars(self.links) | {"worlds": self.search.worlds}
        events = {
            pattern.pattern: graph_events(
                self.table, pattern, **options, seed=self.run.seed, client=self.run.client
            )
            for pattern in _named(best).itertuples()
        }
        return pd.concat(events, names=["pattern"]).reset_index("pattern")

    def _add(self, frame: pd.DataFrame, name: str) -> None:
        """Add a table to the result, with its tuples as JSON."""
        spell = cache(json.JSONEncoder(ensure_ascii=False, default=str).encode)
        tuples = frame.columns.intersection(["nodes", "edges", "shares", "ids"])
        spelled = {column: frame[column].map(spell) for column in tuples}
        self.run.table(f"{name}.csv", frame.assign(**spelled))


def _named(patterns: pd.DataFrame) -> pd.DataFrame:
    names = list(map(describe_graph, patterns["nodes"], patterns["edges"]))
    return patterns.assign(pattern=pd.array(names, dtype="str"))[["pattern", *patterns]]

"""The steps of `stes graphs`."""

import json
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd

from stes.cli.job import Job
from stes.cli.options.graphs import FurtherOptions, LinkOptions, SearchOptions
from stes.cli.talk import say
from stes.graphs import (
    describe_graph,
    graph_cascades,
    graph_events,
    graphs_to_networkx,
    list_worlds,
    mine_graphs,
)
from stes.io import write_graphml, write_table
from stes.report import graphs as report
from stes.report.page import Page
from stes.runtime import warn


@dataclass(frozen=True)
class Study:
    """One run of the command."""

    table: pd.DataFrame
    links: LinkOptions
    search: SearchOptions
    seed: int
    run: Job

    def page(self, further: FurtherOptions) -> Page:
        """Write the tables, and return the report."""
        if not {"probability", "position_error", "latest"} & set(self.table):
            say(
                "Places and times are taken as certain. To state doubt, name the columns "
                "position_error, or earliest and latest, with --columns."
            )
        if further.list_worlds:
            listed = list_worlds(self.table, **vars(self.links))
            for name, frame in vars(listed).items():
                self._write(frame, name)
        patterns = self._mine()
        self._write(_named(patterns), "graphs")
        if further.graphml:
            write_graphml(graphs_to_networkx(patterns), self.run.folder / "graphs.graphml")
        best = patterns[patterns["edges"].map(len) > 0].head(further.evidence)
        if len(best):
            self._write(self._evidence(best), "events")

        cascades = None
        if mapped := report.to_map(patterns):
            cascades = graph_cascades(self.table, mapped, **vars(self.links), seed=self.seed)
        page = report.page(patterns, cascades, f"{self.links.distance} and {self.links.within}")
        say(page.summary)
        return page

    def _mine(self) -> pd.DataFrame:
        options = vars(self.links) | vars(self.search)
        patterns = mine_graphs(self.table, **options, seed=self.seed, client=self.run.client)
        if advice := report.crowding(patterns):
            warn(advice)
        return patterns

    def _evidence(self, best: pd.DataFrame) -> pd.DataFrame:
        options: dict[str, Any] = vars(self.links) | {"worlds": self.search.worlds}
        events = {
            pattern.pattern: graph_events(
                self.table, pattern, **options, seed=self.seed, client=self.run.client
            )
            for pattern in _named(best).itertuples()
        }
        return pd.concat(events, names=["pattern"]).reset_index("pattern")

    def _write(self, frame: pd.DataFrame, name: str) -> None:
        """Write a table, with its tuples as JSON."""
        spell = cache(json.JSONEncoder(ensure_ascii=False, default=str).encode)
        tuples = frame.columns.intersection(["nodes", "edges", "shares", "ids"])
        spelled = {column: frame[column].map(spell) for column in tuples}
        write_table(frame.assign(**spelled), self.run.folder / f"{name}.csv")


def _named(patterns: pd.DataFrame) -> pd.DataFrame:
    names = list(map(describe_graph, patterns["nodes"], patterns["edges"]))
    return patterns.assign(pattern=pd.array(names, dtype="str"))[["pattern", *patterns]]

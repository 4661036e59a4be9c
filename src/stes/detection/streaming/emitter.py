"""The emission of a stream's events, each exactly once, as soon as no later data can change it.

A *run* is a sequence of consecutive event cells at one site; it becomes one row of the event table.
A *tick* is the unit in which a `Clock` expresses times as numbers.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from stes.detection.streaming.view import View, per_site, step_ticks
from stes.model.matrix import identified, only, runs
from stes.runtime import Floats


@dataclass
class Emitter:
    """The part of a stream that queues each finished event once, until the user takes it."""

    told: Floats = field(default_factory=lambda: np.empty(0))
    """The end time, in ticks, of the last event that was queued at each site."""
    begun: list[dict[str, Any]] = field(default_factory=list)
    """Summaries of the unfinished events whose first steps the stream has already discarded."""
    picked: list[dict[str, Any]] = field(default_factory=list)
    """The queue of finished events, with sites as positions and times as ticks."""

    def pick(self, view: View, first: int, *, final: bool = False) -> None:
        """Queue the events from step `first` on that have finished, or all of them if `final`."""
        found = self._runs(view, first, len(view.stretch))
        sites = found["case"].to_numpy()
        self.told = per_site(self.told, np.array(-np.inf), view.events.shape[0])
        is_new = found["start"].to_numpy() >= self.told[sites]
        stops = found.pop("stop").to_numpy()
        may_go_on = runs.is_set(view.events_if(outstanding_met=True), sites, stops)
        found = found[is_new & (final | ~may_go_on)]
        np.maximum.at(self.told, found["case"], found["end"])
        self.picked += found.to_dict("records")

    def carry(self, view: View, first: int, stop: int) -> None:
        """Summarise the events that outlast step `stop`, before earlier steps are discarded."""
        found = self._runs(view, first, stop)
        sites = found["case"].to_numpy()
        goes_on = runs.is_set(view.events.event_bits, sites, np.full(len(sites), stop))
        self.begun = found[goes_on & (found.pop("stop") == stop)].to_dict("records")

    def take(self, view: View, site_table: pd.DataFrame) -> pd.DataFrame:
        """Empty the queue, and return its events as an event table sorted by end and then site."""
        blank = self._runs(view, 0, 0).drop(columns="stop")
        found = pd.DataFrame(self.picked, columns=blank.columns).astype(blank.dtypes)
        found, self.picked = found.sort_values(["end", "case"], ignore_index=True), []
        starts, ends = (pd.Index(view.starts(found.pop(side))) for side in ("start", "end"))
        labels = identified(
            view.events.name, site_table, found.pop("case").to_numpy(), starts, ends
        )
        return pd.DataFrame(labels | {name: column.array for name, column in found.items()})

    def _runs(self, view: View, first: int, stop: int) -> pd.DataFrame:
        """Tabulate the events in a range of steps, merged with their discarded beginnings."""
        events = view.events
        inside = events.event_bits & runs.span(first, stop, events.shape[1])
        table = only(events, inside).to_table()
        firsts, stops = table["start"].to_numpy(), table["end"].to_numpy()
        time_grid, numbers = view.cadence.time_grid, view.stretch.numbers
        table = table.drop(columns=["type", "id"]).assign(
            start=step_ticks(time_grid, numbers[firsts]),
            end=step_ticks(time_grid, numbers[stops - 1] + 1),
            stop=stops,
        )
        if not self.begun or first == stop:
            return table
        earlier = pd.DataFrame(self.begun).set_index("case")
        later = table[(firsts == first) & table["case"].isin(earlier.index)]
        earlier = earlier.loc[later["case"]].set_axis(later.index)
        joins = {"steps": np.add, "total": np.add, "peak": np.fmax, "lowest": np.fmin}
        for name, join in (joins | {"cut": np.logical_or}).items():
            earlier[name] = join(earlier[name], later[name])
        for name in earlier.columns.drop("end"):
            table.loc[later.index, name] = earlier[name]
        return table

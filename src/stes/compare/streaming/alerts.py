"""This module runs a stream's monitors, and queues their alerts until the user takes them.

A *tick* is the unit in which a `Clock` expresses times as numbers.
"""

import math
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import pandas as pd

from stes.compare.streaming.agreement import Agreement
from stes.detection import Onsets, Silence, View
from stes.model.matrix import identified
from stes.model.space import place_columns
from stes.runtime import slices

ALERT_COLUMNS = {
    "onset": ["id", "start", "value", "level"],
    "escalation": ["id", "start", "value", "level"],
    "silent": ["since"],
    "disagreement": ["since", "fault", "neighbors", "spells", "missed", "expected"],
}
"""Each kind of alert has these columns, after `kind`, `time`, `type` and `case`."""

MONITORS = {"onsets": Onsets, "silence": Silence, "agreement": Agreement}

COLUMNS = ["kind", "time", "type", "case", *dict.fromkeys(chain(*ALERT_COLUMNS.values()))]

_CELLS_AT_ONCE = 1 << 18


@dataclass
class Alerts:
    """This is the part of a stream that finds each alert once."""

    kinds: list[str] = field(default_factory=list)
    silent_after: str | None = None
    onsets: Onsets | None = None
    silence: Silence | None = None
    agreement: Agreement | None = None
    scanned: float = -math.inf
    """The start, in ticks, of the last step that `silence` and `agreement` have seen."""
    queue: list[dict[str, Any]] = field(default_factory=list)
    """The alerts that were not yet taken, with sites as positions and times as ticks."""

    def watch_for(self, kinds: list[str], silent_after: str | None) -> None:
        """Start and stop monitors as `kinds` requires. One that goes on keeps what it knows."""
        self.kinds, self.silent_after = kinds, silent_after
        self.onsets = (self.onsets or Onsets()) if {"onset", "escalation"} & {*kinds} else None
        self.silence = (self.silence or Silence()) if "silent" in kinds else None
        self.agreement = (self.agreement or Agreement()) if "disagreement" in kinds else None

    def pick(self, view: View, first: int, ids: pd.Index) -> None:
        """Queue the alerts that the view makes certain, from its step `first` on."""
        found = [self.onsets.scan(view, first)] if self.onsets else []
        done = view.steps_until(self.scanned)
        for part in slices(view.complete - done, max(1, _CELLS_AT_ONCE // len(ids))):
            steps = view.steps(done + part.start, done + part.stop)
            if self.silence:
                found.append(self.silence.scan(steps, self.silent_after))
            if self.agreement:
                found.append(self.agreement.scan(steps, ids))
            self.scanned = float(steps.ticks[-1])
        for table in filter(len, found):
            self.queue += table[table["kind"].isin(self.kinds)].to_dict("records")

    def take(self, view: View, site_table: pd.DataFrame) -> pd.DataFrame:
        """Empty the queue, and return its alerts in time order."""
        table = pd.DataFrame(self.queue, columns=COLUMNS)
        table, self.queue = table.sort_values(["time", "case", "kind"], ignore_index=True), []
        times = {name: view.starts(table[name]) for name in ("time", "start", "since")}
        starts = pd.Index(view.starts(table["start"].fillna(table["time"])))
        labels = identified(view.events.name, site_table, table["case"].to_numpy(), starts, starts)
        return table.assign(
            **times,
            **{name: labels[name] for name in ("type", "case", *place_columns(site_table))},
            id=pd.Series(labels["id"]).where(table["start"].notna()),
        ).astype(dict.fromkeys(["level", "spells", "missed"], "Int64"))

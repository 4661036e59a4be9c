"""This module finds where a stream's events begin and rise, as soon as that is certain.

A *tick* is the unit in which a `Clock` expresses times as numbers.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stes.detection.streaming.view import View, per_site, step_ticks
from stes.model.matrix import runs
from stes.runtime import Array

_NO_EVENT_YET = np.array(
    (-np.inf, np.nan, 0), [("last", np.float64), ("start", np.float64), ("peak", np.int64)]
)


@dataclass
class Onsets:
    """This monitor reports each event's onset, and each higher class that it reaches, once."""

    sites: Array = field(default_factory=lambda: np.empty(0, _NO_EVENT_YET.dtype))
    """Each site's last event step that was seen, and that event's start and highest class."""

    def scan(self, view: View, first: int) -> pd.DataFrame:
        """Tabulate the alerts that have become certain, from step `first` of the view on."""
        self.sites = known = per_site(self.sites, _NO_EVENT_YET, view.events.shape[0])
        events = view.events
        certain = view.events_if(outstanding_met=False)
        certain &= runs.span(first, events.shape[1], 64 * certain.shape[1])
        sites, steps = runs.locate(certain)
        values, classes = np.full(len(sites), np.nan), np.zeros(len(sites), np.int64)
        if events.levels is not None and events.scale != "nominal":
            values = view.stretch.cells.values_at(certain)
        if events.levels is not None and events.scale == "ordinal":
            classes = events.levels[runs.among(certain, events.event_bits)].astype(np.int64)
        time_grid, numbers = view.cadence.time_grid, view.stretch.numbers
        ticks = step_ticks(time_grid, numbers)[steps]
        is_new = ticks > known["last"][sites]
        sites, steps, ticks = sites[is_new], steps[is_new], ticks[is_new]
        values, classes = values[is_new], classes[is_new]

        opens_site = np.diff(sites, prepend=-1) != 0
        previous = np.where(opens_site, known["last"][sites], np.roll(ticks, 1))
        begins = previous != step_ticks(time_grid, numbers - 1)[steps]
        # A segment is the new part of one event. Its first cell brings what is known of the rest.
        opens = opens_site | begins
        segment = np.cumsum(opens) - 1
        starts = np.where(begins, ticks, known["start"][sites])[opens][segment]
        inherited = np.where(begins, 0, known["peak"][sites])[opens][segment]
        offsets = segment * (len(events.classes) + 1)
        peaks = np.maximum.accumulate(np.maximum(classes, inherited) + offsets) - offsets
        rises = peaks > np.where(opens, inherited, np.roll(peaks, 1))

        closes_site = np.roll(opens_site, -1)
        for name, column in {"last": ticks, "start": starts, "peak": peaks}.items():
            known[name][sites[closes_site]] = column[closes_site]
        alerts = {
            "kind": np.where(begins, "onset", "escalation"),
            "time": ticks,
            "case": sites,
            "start": starts,
            "value": values,
            "level": np.where(classes > 0, classes, np.nan),
        }
        return pd.DataFrame({name: column[begins | rises] for name, column in alerts.items()})

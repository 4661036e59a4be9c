"""This module finds the sites of a stream that have stopped reporting while others go on.

A *tick* is the unit in which a `Clock` expresses times as numbers.
"""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stes.detection.pipeline import in_steps
from stes.detection.streaming.view import Steps, per_site, step_ticks
from stes.model import NEARLY
from stes.runtime import Array

_INTERVALS = 3
"""By default a site is silent once it has missed this many of its own intervals."""

_UNSEEN = np.array(
    (np.nan, np.nan, np.nan), [(name, np.float64) for name in ("seen", "interval", "told")]
)


@dataclass
class Silence:
    """This monitor reports each spell without values at a site, once."""

    sites: Array = field(default_factory=lambda: np.empty(0, _UNSEEN.dtype))
    """Each site's last time with a value, its shortest interval between values, and the last time
    with a value before the silence that was last reported. All are in ticks.
    """

    def scan(self, steps: Steps, silent_after: str | None) -> pd.DataFrame:
        """Tabulate the silences that become overdue in some further steps.

        A site is overdue after `silent_after` without a value, or else by its own interval.
        """
        self.sites = known = per_site(self.sites, _UNSEEN, steps.observed.shape[1])
        ticks = steps.ticks[:, None]
        reports = np.where(steps.observed, ticks, np.nan)
        seen = np.fmax.accumulate(np.vstack([known["seen"], reports]))
        intervals = np.fmin.accumulate(np.vstack([known["interval"], reports - seen[:-1]]))
        if silent_after is None:
            overdue = ticks - seen[1:] >= _INTERVALS * NEARLY * intervals[1:]
        else:
            allowed = in_steps(steps.time_grid, "silent_after", silent_after, 1, math.ceil)
            overdue = seen[1:] <= step_ticks(steps.time_grid, steps.numbers - allowed)[:, None]
        overdue &= steps.observed.any(axis=1, keepdims=True)
        reported = np.where(overdue, seen[1:], np.nan)
        told = np.fmax.accumulate(np.vstack([known["told"], reported]))
        rows, sites = np.nonzero(overdue & (told[1:] != told[:-1]))
        known["seen"], known["interval"], known["told"] = seen[-1], intervals[-1], told[-1]
        times = {"time": steps.ticks[rows], "case": sites, "since": seen[1:][rows, sites]}
        return pd.DataFrame({"kind": "silent", **times})

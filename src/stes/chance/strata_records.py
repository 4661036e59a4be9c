"""Where records begin, end and have gaps. No stratum spans such an edge."""

import numpy as np
import pandas as pd

from stes.runtime import Floats, Ints

_GAP = 5
"""A record has a gap where a pause is this many times longer than nine pauses in ten."""
_FEWEST_ACTIVE_UNITS = 12


def extents(times: Floats, record: Ints, resolution: float) -> tuple[Floats, Floats]:
    """Return each record's first time and length. It ends one usual pause after its last event."""
    groups = pd.Series(times).groupby(record)
    first, last = groups.min().to_numpy(), groups.max().to_numpy()
    pause = (last - first) / (groups.size().to_numpy() - 1).clip(1)
    return first, np.maximum(last - first + np.maximum(pause, resolution), 1e-300)


def cut_at_gaps(times: Floats, record: Ints, step: float) -> Ints:
    """Renumber records so that a new one begins after each gap, such as an outage."""
    order = np.lexsort([times, record]) if record.any() else np.argsort(times)
    is_new = np.diff(record[order], prepend=-1) > 0
    pauses = np.where(is_new, 0, np.diff((times[order] - times.min()) // step, prepend=0))
    if pauses.any():
        is_new |= pauses >= _GAP * np.quantile(pauses[pauses > 0], 0.9, method="higher")
    cut = np.empty_like(record)
    cut[order] = np.cumsum(is_new) - 1
    return cut


def cut_at_edges(times: Floats, sources: list[Ints], unit: float) -> Ints:
    """Number the periods between the times at which a steady source of events starts or stops.

    Each array of `sources` labels the events, as by type or by district. A source is steady if,
    while it runs, it has events in nine units of time in ten.
    """
    steps, edges = (times - times.min()) // unit, [np.empty(0)]
    for labels in sources:
        active = pd.Series(times).groupby([labels, steps]).agg(["min", "max"])
        for _, own in active.groupby(level=0):
            pauses = np.diff(own.index.get_level_values(1), prepend=-1, append=steps.max() + 1)
            if len(own) >= _FEWEST_ACTIVE_UNITS and (pauses[1:-1] == 1).mean() >= 0.9:
                edges.append(own["min"].to_numpy()[pauses[:-1] >= _GAP])
                edges.append(np.nextafter(own["max"].to_numpy()[pauses[1:] >= _GAP], np.inf))
    return np.unique(np.concatenate(edges)).searchsorted(times, side="right")

"""Join the start and complete rows of an event log into one event each."""

import numpy as np
import pandas as pd

from stes.io.tables import names
from stes.runtime import counted, warn

_TRANSITIONS = {"start", "complete", "schedule", "assign", "reassign", "suspend", "resume"}
"""These are the usual transitions in the lifecycle of an activity, as XES logs name them."""
_INSTANCE = names.keys("concept:instance activity_instance activity_instance_id")


def paired(events: pd.DataFrame) -> pd.DataFrame:
    """End each activity's start row at the next complete row of its case, first in, first out.

    A start or a completion that is left over stays an instant. A table that does not have both
    transitions is returned as it is.
    """
    if "end" in events or not {"start", "case"} <= set(events):
        return events
    texts = (name for name in events if name != "type" and events[name].dtype == "str")
    column = next((name for name in texts if _holds_transitions(events[name])), None)
    if column is None:
        return events
    transition = events[column].str.lower()
    change = (transition == "start").astype(int) - (transition == "complete")
    if not (change.min() < 0 < change.max()):
        return events
    if others := int((change == 0).sum()):
        warn(f"Left out {counted(others, 'row')} whose {column} is neither start nor complete.")
    keys = [name for name in events if name in ("case", "type") or names.key(name) in _INSTANCE]
    rows = pd.DataFrame(
        {"activity": events.groupby(keys, dropna=False).ngroup(), "time": events["start"]}
    )
    rows = rows.assign(change=change)[change != 0].sort_values("time", kind="stable")
    # A completion with nothing under way takes the running count of activities to a new low.
    lowest = rows.groupby("activity")["change"].cumsum().groupby(rows["activity"]).cummin()
    lowest = np.minimum(lowest, 0)
    rows = rows[lowest == lowest.groupby(rows["activity"]).shift(fill_value=0)]
    rows["turn"] = rows.groupby(["activity", "change"]).cumcount()
    starts, ends = (rows[rows["change"] == sign].reset_index() for sign in (1, -1))
    pairs = starts.merge(ends, on=["activity", "turn"], suffixes=("", "_end"))
    events = events[change != 0].drop(index=pairs["index_end"])
    after_start = events.columns.get_loc("start") + 1
    events.insert(after_start, "end", pairs.set_index("index")["time_end"])
    return events


def _holds_transitions(cells: pd.Series) -> bool:
    return bool(cells[:200].str.lower().isin(_TRANSITIONS).mean() > 0.5)

"""`warning_skill`, the forecaster's table for one type of event as a warning of another."""

from typing import Any

import numpy as np
import pandas as pd

from stes.follow import FollowGraph, Links, ShiftedLinks, earlier_rows
from stes.model import type_codes
from stes.model.table import Instances
from stes.runtime import Bools, Client, Floats, InputError, Ints


def warning_skill(
    graph: FollowGraph,
    leader: str,
    follower: str,
    *,
    confirm_after: Any = None,
    client: Client = None,
) -> pd.DataFrame:
    """Score one type of event as a warning of another, on the earlier and on the later events.

    Each leader raises an alarm, which is right if a follower is linked to it. The controls are
    the same alarms at the same places, shifted in time within strata as in `sequence_chance`.

    Parameters
    ----------
    graph
        The linked events, from `follow_points` or `follow_regions`.
    leader, follower
        The type that warns, and the type to be warned of.
    confirm_after
        The time at which the later period begins. By default it has half of the leaders. Choose
        the settings of the links from the earlier period alone, and quote the later.
    client
        A Dask client to run on. By default the work runs on this machine's threads.

    Returns
    -------
    pandas.DataFrame
        A row for each `period`, "earlier" and "later", with its `leaders` and `followers`.
        `chance_with` is the share of leaders that had a follower, and `false_alarm_ratio` the
        rest. `chance_without` is that share among the controls that met no real leader.
        `hit_rate` is the share of followers that had a leader, and `chance_hit_rate` the share
        that had a control. `lead_time` is the median time to a follower from when its first
        leader was first seen, and `lead_time_from_end` from when that was last seen, which is
        negative if it was still going on.

    References
    ----------
    Jolliffe and Stephenson (2012). Forecast verification, second edition. Wiley. Chapter 3.

    Examples
    --------
    >>> import stes
    >>> table = pd.DataFrame({"type": list("ABAAB"), "start": [0, 2, 50, 80, 81], "x": 1, "y": 2})
    >>> skill = warning_skill(stes.follow_points(table, distance=1, within=3), "A", "B")
    >>> skill[["period", "hit_rate", "false_alarm_ratio", "lead_time"]]
        period  hit_rate  false_alarm_ratio  lead_time
    0  earlier       1.0                0.0        2.0
    1    later       1.0                0.5        1.0
    """
    if not isinstance(graph, FollowGraph):
        raise InputError("Expected a FollowGraph. Get one from follow_points or follow_regions.")
    events, clock = graph.instances, graph.instances.rows.clock
    is_leader, is_follower = (
        events.types == type_codes(f"`{option}=`", [name], events.rows.type_names)[0]
        for option, name in (("leader", leader), ("follower", follower))
    )
    if confirm_after is None:
        confirm_after = halfway(events, leader)
    is_earlier = earlier_rows(events.rows, confirm_after)[events.first_row]
    shifted = ShiftedLinks.of(graph, client=client)
    links = _between(shifted.links, is_leader, is_follower)
    first_leader = np.full(len(events), len(events))
    np.minimum.at(first_leader, links.followers, links.leaders)
    controls = _controls(shifted, is_leader, is_follower)

    rows = []
    for period in (is_earlier, ~is_earlier):
        leaders, followers = is_leader & period, is_follower & period
        hits = np.flatnonzero(followers & (first_leader < len(events)))
        is_right = _share(_marked(links.leaders, len(events))[leaders].sum(), leaders.sum())
        clear, right, warned, shifts = controls
        rows.append(
            {
                "leaders": leaders.sum(),
                "followers": followers.sum(),
                "chance_with": is_right,
                "chance_without": _share(right[leaders].sum(), clear[leaders].sum()),
                "hit_rate": _share(len(hits), followers.sum()),
                "chance_hit_rate": _share(warned[followers].sum(), shifts[followers].sum()),
                "false_alarm_ratio": 1 - is_right,
                "lead_time": _median(events.start[hits] - events.start[first_leader[hits]]),
                "lead_time_from_end": _median(events.start[hits] - events.end[first_leader[hits]]),
            }
        )
    table = pd.DataFrame(rows)
    table.insert(0, "period", ["earlier", "later"])
    return table.assign(
        **{name: clock.spans(table[name].to_numpy()) for name in table.columns[-2:]}
    )


def halfway(events: Instances, leader: str) -> Any:
    """Return the time from which the later half of one type's events begin."""
    code = type_codes("`leader=`", [leader], events.rows.type_names)[0]
    starts = events.start[events.types == code]
    return events.rows.clock.times(starts[len(starts) // 2 :][:1])[0]


def _controls(shifted: ShiftedLinks, is_leader: Bools, is_follower: Bools) -> Floats:
    """Count for each event, over the shifts: as a leader, its controls that met no real leader and
    those of them that had a follower; as a follower, the shifts that warned of it, and all shifts.
    """
    count, slots = len(is_leader), shifted.strata.slots[shifted.stratum]
    totals = np.zeros((4, count))
    for shift in range(1, shifted.strata.width):
        moved, counts = shifted.at(shift), shift < slots
        alarms = _between(moved.leader_moved, is_leader, is_follower)
        met = _marked(_between(moved.follower_moved, is_leader, is_leader).followers, count)
        met |= _marked(
            _between(moved.leader_moved, is_leader, is_leader & ~is_follower).leaders, count
        )
        clear = counts & ~met
        warned = counts & _marked(alarms.followers, count)
        totals += [clear, clear & _marked(alarms.leaders, count), warned, counts]
    return totals


def _between(links: Links, is_leader: Bools, is_follower: Bools) -> Links:
    return links.take(is_leader[links.leaders] & is_follower[links.followers])


def _marked(events: Ints, count: int) -> Bools:
    return np.bincount(events, minlength=count) > 0


def _share(part: float, whole: float) -> float:
    return part / whole if whole else np.nan


def _median(values: Floats) -> float:
    return float(np.median(values)) if len(values) else np.nan

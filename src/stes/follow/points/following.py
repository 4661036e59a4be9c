"""`follow_points`, which builds the follow graph of point events."""

import numpy as np
import pandas as pd

from stes.follow.graph import FollowGraph
from stes.follow.points.links import MAX_LINKS, PointLinker
from stes.model.space import Distance
from stes.model.table import Instances, Located
from stes.model.time import Duration
from stes.runtime import Client, InputError, warn


def follow_points(
    table: pd.DataFrame,
    *,
    distance: Distance,
    within: Duration,
    max_links: int | None = MAX_LINKS,
    client: Client = None,
) -> FollowGraph:
    """Link each point event to the events that follow it nearby and soon.

    Event b follows a if they are at most `distance` apart and 0 < b.start - a.start <= `within`.

    Parameters
    ----------
    table
        The event table, with `type`, `start`, and `lon` and `lat`, `x` and `y`, or a geometry.
    distance
        The greatest distance between linked events. It has a unit on lon/lat data ("30km").
    within
        The longest delay between linked events. It has a unit on timestamps ("4h").
    max_links
        More links than this raise `LimitError`. None sets no limit.
    client
        A Dask client to run on. By default the work runs on this machine's threads.

    Returns
    -------
    FollowGraph
        The events and their links. Every link has strength 1.

    References
    ----------
    Huang, Zhang and Zhang (2008). A framework for mining sequential patterns from
    spatio-temporal event data sets. IEEE Transactions on Knowledge and Data Engineering.

    Examples
    --------
    >>> table = pd.DataFrame({"type": list("ABB"), "start": [0, 1, 1], "x": [0, 3, 9], "y": 0})
    >>> follow_points(table, distance=5, within=2).links[["leader", "follower", "strength"]]
       leader  follower  strength
    0       0         1       1.0
    >>> follow_points(table, distance=1, within=2)
    <FollowGraph of points: 3 instances of 2 types, 0 links>
    """
    rows = Located.of(table, distance)
    require_certain(rows)
    if is_uncertain(rows.table):
        warn(
            "Each event stands at its stated place and start. To allow for its position error or "
            "window of time, use expected_sequences."
        )
    instances = Instances.of(rows)
    if len(instances) < len(rows.table) or _has_extent(rows):
        warn(
            "Each region or track stands at the centre of its first slice. "
            "To link regions by their overlap, use follow_regions (`buffer=`)."
        )
    settings = {"distance": distance, "within": within, "max_links": max_links}
    linker = PointLinker.of(instances, distance=distance, within=within, max_links=max_links)
    return FollowGraph(instances, linker.links(instances.start, client), "points", settings, linker)


def is_uncertain(table: pd.DataFrame) -> bool:
    """Tell whether an event table has alternative locations, position errors or time windows."""
    blank = pd.Series(np.nan, table.index)
    has_alternatives = (table.get("probability", blank) < 1).any()
    has_errors = (table.get("position_error", blank) > 0).any()
    has_windows = table.get("latest", blank).notna().any() or "start" not in table
    return bool(has_alternatives or has_errors or has_windows)


def require_certain(rows: Located) -> None:
    """Raise `InputError` if an event has alternative locations or no definite start time."""
    has_alternatives = "probability" in rows.table and (rows.table["probability"] < 1).any()
    if has_alternatives or np.isnan(rows.ticks("start")).any():
        raise InputError(
            "Some events have alternative locations, or only a window of time, so their links are "
            "uncertain. Use expected_sequences or mine_graphs, which sample `worlds=`."
        )


def _has_extent(rows: Located) -> bool:
    if rows.shapes is None:
        return False
    import shapely

    return bool((shapely.get_type_id(rows.shapes) != shapely.GeometryType.POINT).any())

"""`follow_points`: from an event table of points to its follow graph."""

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
    """Link each event to those at most `distance` away that start later, by at most `within`.

    `distance` carries a unit on lon/lat data ("30km"), and `within` on timestamps ("4h"). Every
    link has strength 1. More than `max_links` links are refused.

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
    """Whether a validated table has alternatives, position errors or windows of time."""
    blank = pd.Series(np.nan, table.index)
    has_alternatives = (table.get("probability", blank) < 1).any()
    has_errors = (table.get("position_error", blank) > 0).any()
    has_windows = table.get("latest", blank).notna().any() or "start" not in table
    return bool(has_alternatives or has_errors or has_windows)


def require_certain(rows: Located) -> None:
    """Refuse events that have no one place and start, since they have no one follow graph."""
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

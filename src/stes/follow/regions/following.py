"""`follow_regions`: from an event table of evolving regions to its follow graph."""

from typing import Any

import numpy as np
import pandas as pd

from stes.follow.graph import FollowGraph
from stes.follow.points.following import require_certain
from stes.follow.regions.links import RegionLinker
from stes.model.space import Distance
from stes.model.table import Instances, Located, instance_numbers
from stes.model.time import Duration
from stes.runtime import Client


def follow_regions(
    table: pd.DataFrame,
    *,
    buffer: Distance,
    tail_validity: Duration,
    head: float = 0.2,
    tail: float = 0.5,
    head_validity: Duration = 0,
    measure: str = "j*",
    client: Client = None,
) -> FollowGraph:
    """Link each evolving region to those that start later, and begin where it ends.

    Rows that share an `id` are the slices of one region. Its head is the first `head` of its life,
    and its tail the last `tail`. Both grow by `buffer`, which carries a unit on lon/lat data
    ("10km"). The tail stays for `tail_validity` ("4h"), and the head comes `head_validity` early.
    These are the two windows, and b follows a if b's head window ever overlaps a's tail window.

    A link's strength is the volume in space and time that they share, over: the volume of their
    union while they overlap (`measure="j*"`), that of their whole union ("j"), or that of the
    larger ("omax") or the smaller ("omin") window. Windows that meet only at an instant are
    measured by their areas then.

    >>> from shapely import box
    >>> shapes = [box(0, 0, 4, 4), box(2, 0, 6, 4), box(4, 0, 8, 4)]
    >>> table = pd.DataFrame({"id": list("aab"), "type": list("AAB"), "geometry": shapes})
    >>> table = table.assign(start=[0, 2, 3], end=[2, 4, 13])
    >>> graph = follow_regions(table, buffer=0, tail_validity=2, head=0.4, tail=1)
    >>> graph.links[["leader", "follower", "strength"]]
      leader follower  strength
    0      a        b       0.3
    """
    rows = Located.of(table, buffer)
    require_certain(rows)
    instances = Instances.of(_without_empty_slices(rows))
    settings: dict[str, Any] = {
        "buffer": buffer,
        "tail_validity": tail_validity,
        "head": head,
        "tail": tail,
        "head_validity": head_validity,
        "measure": measure,
    }
    linker = RegionLinker.of(instances, **settings)
    links = linker.links(instances.start, client)
    return FollowGraph(instances, links, "regions", settings, linker)


def _without_empty_slices(rows: Located) -> Located:
    lasts, instance = rows.ticks("end") > rows.ticks("start"), instance_numbers(rows.table)
    has_longer = np.bincount(instance, lasts)[instance] > 0
    return rows.without(has_longer & ~lasts, "no duration, in a region that has longer slices")

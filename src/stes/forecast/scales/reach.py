"""How far and how long each effect in a near-repeat table reaches, and where its excess lies."""

import numpy as np
import pandas as pd

from stes.chance import ALPHA
from stes.follow import FollowGraph, ShiftedLinks
from stes.runtime import Client, Ints

_PAIR = ["leader", "follower"]


def by_evidence(table: pd.DataFrame) -> pd.DataFrame:
    """Sort rows by q, and then by their excess of links on a square-root scale."""
    excess = np.sqrt(table["links"]) - np.sqrt(table["expected"])
    return table.iloc[np.lexsort([-excess, table["q"]])]


def scale_reach(table: pd.DataFrame) -> pd.DataFrame:
    """Sum up a near-repeat table as the reach of each pair of types that is more than chance.

    Parameters
    ----------
    table
        The result of `scales`.

    Returns
    -------
    pandas.DataFrame
        A row for each `leader` and `follower` with a band whose q is at most 0.05, the strongest
        first. `distance` and `delay` are the farthest and the latest edge of such a band. `links`,
        `expected` and `ratio` are those of all the bands up to there, and `q` is their lowest.

    Examples
    --------
    >>> import stes
    >>> table = stes.scales(stes.datasets.triggered_events(), distances=[500, 1000], delays=["3D"])
    >>> scale_reach(table)[["leader", "follower", "distance"]].head(1)
      leader follower  distance
    0      B        C     500.0
    """
    edges = table[table["q"] <= ALPHA].groupby(_PAIR)[["distance", "delay"]].max()
    bands = table.join(edges.add_suffix("_reach"), on=_PAIR, how="inner")
    inside = bands[
        (bands["distance"] <= bands["distance_reach"]) & (bands["delay"] <= bands["delay_reach"])
    ]
    sums = inside.groupby(_PAIR)[["links", "expected"]].sum()
    reach = edges.join(sums).assign(
        ratio=sums["links"] / sums["expected"], q=inside.groupby(_PAIR)["q"].min()
    )
    return by_evidence(reach.reset_index()).reset_index(drop=True)


def excess_by_leader(
    graph: FollowGraph, leader: str, follower: str, client: Client
) -> pd.DataFrame:
    """List each leader's place, with its `links` to followers and the `expected` links."""
    shifted, names = ShiftedLinks.of(graph, client=client), graph.instances.rows.type_names
    is_follower, count = shifted.types == names.index(follower), len(shifted.types)

    def followers(shift: int) -> Ints:
        links = shifted.at(shift).leader_moved
        return np.bincount(links.leaders[is_follower[links.followers]], minlength=count)

    # The last shift would mirror the real links of a type with itself.
    shifts = range(1, max(shifted.strata.usual_slots - 1, 2))
    expected = sum(followers(shift % shifted.strata.width) for shift in shifts) / len(shifts)
    events = graph.instances.to_frame().assign(links=followers(0), expected=expected)
    return events[events["type"] == leader].drop(columns="end").reset_index(drop=True)

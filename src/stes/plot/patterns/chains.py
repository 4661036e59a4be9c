"""This module maps chains, which are the individual occurrences of an event sequence."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from stes.follow import FollowGraph
from stes.plot.base import style
from stes.plot.base.maps import View, basemap
from stes.runtime import Array, Floats, InputError
from stes.sequences import footprints, places

_MOST_OUTLINES = 150


@style.styled
def chain_map(graph: FollowGraph, chains: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Map the occurrences (chains) of a sequence, with arrows from each event to its follower.

    If the events are regions and there are at most 150, the whole area that each covers during its
    life is outlined too.

    Parameters
    ----------
    graph
        The follow graph in which the chains were found.
    chains
        The result of `stes.sequence_chains`.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    if chains.empty:
        raise InputError("There are no chains to map.")
    events = chains.drop_duplicates("instance")
    x, y = places(events)
    outlines: list[tuple[str, Floats]] = []
    if graph.kind == "regions" and len(events) <= _MOST_OUTLINES:
        outlines = _outlines(events["type"], footprints(graph, events["instance"].to_numpy()))
    extent = np.concatenate([np.column_stack([x, y]), *(points for _, points in outlines)])
    ax, view = basemap(*extent.T, lonlat=graph.instances.rows.space.lonlat, ax=ax)

    types, marks = list(events["type"].unique()), []
    size = float(np.clip(60 / np.sqrt(len(events)), 3.5, 6))
    for kind in types:
        number = sorted(types).index(kind)  # so that A -> B and B -> A have the same colours
        color, is_kind = style.color(number), (events["type"] == kind).to_numpy()
        rings = [_in_view(view, points) for other, points in outlines if other == kind]
        ax.add_collection(LineCollection(rings, colors=color, linewidths=0.6, alpha=0.7))
        look: Any = {"marker": style.marker(number), "edgecolors": "white", "linewidths": 0.3}
        marks.append(ax.scatter(view.x(x[is_kind]), y[is_kind], size**2, color, zorder=3, **look))
    _arrows(ax, view, chains)
    style.legend(ax, marks, [style.label(kind) for kind in types])
    return ax


def _outlines(types: pd.Series, shapes: Array) -> list[tuple[str, Floats]]:
    import shapely

    # Shapely 2.1 needs a writable array here.
    parts, owners = shapely.get_parts(shapes.copy(), return_index=True)
    rings, of_part = shapely.get_rings(parts, return_index=True)
    return list(zip(types.iloc[owners[of_part]], map(shapely.get_coordinates, rings), strict=True))


def _in_view(view: View, points: Floats) -> Floats:
    return np.asarray(points + np.array([view.x(points[0, 0]) - points[0, 0], 0]))


def _arrows(ax: Axes, view: View, chains: pd.DataFrame) -> None:
    x, y = places(chains)
    points = np.column_stack([view.x(x), y])
    is_link = np.diff(chains["chain"]) == 0
    ends = np.unique(np.hstack([points[:-1], points[1:]])[is_link], axis=0)
    moves = ends[:, 2:] - ends[:, :2]
    # A link across the edge of a world map would be drawn the long way round.
    drawn = moves.any(axis=1) & ~(view.lonlat & (np.abs(moves[:, 0]) > 180))
    if drawn.any():
        true_size: Any = {"angles": "xy", "scale_units": "xy", "scale": 1, "minlength": 0}
        look: Any = {"width": 0.0022, "headwidth": 6, "headlength": 7, "headaxislength": 6}
        arrows = *ends[drawn, :2].T, *moves[drawn].T
        ax.quiver(*arrows, color=style.INK, alpha=0.6, zorder=2, **true_size, **look)

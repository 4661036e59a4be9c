"""These functions map sites: by cluster, by label, by a value, or as a network."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.patheffects import withStroke

from stes.compare import Places, link_ends
from stes.plot.base import style
from stes.plot.base.cells import colorbar
from stes.plot.places.canvas import MOST_KEYS, MOST_MARKERS, RING, SiteMap
from stes.runtime import Floats

if TYPE_CHECKING:
    from stes.compare import Grouping

_MOST_LINKS = 1_500


@style.styled
def cluster_map(clusters: "Grouping", sites: Any, *, ax: Axes | None = None) -> Axes:
    """Map the sites by cluster, with each cluster's most typical site circled and numbered.

    Parameters
    ----------
    clusters
        The result of `stes.cluster` or `stes.cluster_neighbors`.
    sites
        The sites' positions: an `EventMatrix`, or a table indexed by site with the columns `lon`
        and `lat`, or `x` and `y`.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    canvas = SiteMap.of(sites, ax)
    ax, points = canvas.ax, canvas.points
    names = [str(number) for number in range(1, clusters.k + 1)]
    canvas.draw_groups(clusters.labels.reindex(points.index, fill_value=0), names, "Cluster")
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for number, site in clusters.typical.head(MOST_KEYS).items():
        if site in points.index:
            spot = points.loc[site].to_numpy()
            ax.plot(*spot, path_effects=halo, **RING)
            away = _clear_side(ax, spot, points)
            text = ax.annotate(str(number), tuple(spot), away, textcoords="offset points")
            text.set(fontweight="bold", ha="center", va="center_baseline", path_effects=halo)
    return ax


@style.styled
def label_map(found: pd.DataFrame, sites: Any, *, ax: Axes | None = None) -> Axes:
    """Map classified sites by their given label, or else by their predicted label.

    On a map of up to 1,000 sites, those with no given label are circled.

    Parameters
    ----------
    found
        The result of `stes.classify`.
    sites
        The sites' positions: an `EventMatrix`, or a table indexed by site with the columns `lon`
        and `lat`, or `x` and `y`.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    canvas = SiteMap.of(sites, ax)
    ax, points = canvas.ax, canvas.points
    found = found.reindex(points.index)
    labels = found["given"].fillna(found["predicted"])
    names = labels.value_counts().index
    numbers = pd.Series(names.get_indexer(labels) + 1, points.index)
    canvas.draw_groups(numbers, [style.label(name) for name in names], "Label")
    if len(points) <= MOST_MARKERS:
        ax.plot(*points[found["given"].isna()].to_numpy().T, **RING)
    return ax


@style.styled
def site_map(
    values: pd.Series, sites: Any, *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """Map the sites, coloured by a numeric value such as their network degree.

    Parameters
    ----------
    values
        The values, indexed by site, such as the result of `stes.degree`.
    sites
        The sites' positions: an `EventMatrix`, or a table indexed by site with the columns `lon`
        and `lat`, or `x` and `y`.
    label
        The label of the colour bar. By default it is the name of `values`.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    canvas = SiteMap.of(sites, ax)
    ax, points = canvas.ax, canvas.points
    shown = values.reindex(points.index).astype(float).dropna()
    # In a large map, a few extreme cells must not use up the colours.
    trimmed = len(shown) > MOST_MARKERS
    norm = Normalize(*shown.quantile([0.005, 0.995] if trimmed else [0, 1]).fillna(0))
    canvas.draw_values(shown, norm=norm)
    colorbar(ax, norm, label or str(values.name or ""), "both" if trimmed else "neither")
    return ax


@style.styled
def network(
    pairs: pd.DataFrame, sites: Any, *, max_links: int | None = None, ax: Axes | None = None
) -> Axes:
    """Map a similarity network, with a line between each of the most similar pairs of sites.

    Parameters
    ----------
    pairs
        A table with the columns `site`, `other` or `neighbor`, and `similarity`, such as the result
        of `stes.significant_pairs` or `stes.neighbors`.
    sites
        The sites' positions: an `EventMatrix`, or a table indexed by site with the columns `lon`
        and `lat`, or `x` and `y`.
    max_links
        The largest number of lines to draw. By default it is five for each site, up to 1,500.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    canvas = SiteMap.of(sites, ax)
    ax, points = canvas.ax, canvas.points
    max_links = min(5 * len(points), _MOST_LINKS) if max_links is None else max_links
    shown = pairs.nlargest(max_links, "similarity").iloc[::-1]
    ends = link_ends(shown, points)
    if Places.required(sites).lonlat:
        # A link across the map's edge is drawn twice, leaving by each side.
        turns = 360 * np.round((ends[:, 1, 0] - ends[:, 0, 0]) / 360)
        across = np.abs(turns) > 0
        ends[across, 1, 0] -= turns[across]
        again = ends[across] + turns[across, None, None] * [1, 0]
        ends, shown = np.concatenate([ends, again]), pd.concat([shown, shown[across]])
    lines = LineCollection(
        list(ends),
        array=shown["similarity"],
        cmap=style.BLUES,
        linewidths=np.interp(shown["similarity"].rank(pct=True), [0, 1], [0.5, 1.6]),
        zorder=1,
    )
    ax.add_collection(lines, autolim=False)
    canvas.draw_markers(points.index, 4 * len(points), color=style.INK)
    if len(shown):
        lines.autoscale()
        colorbar(ax, lines.norm, "Similarity", cmap=lines.cmap)
    return ax


def _clear_side(ax: Axes, spot: Floats, points: pd.DataFrame) -> tuple[float, float]:
    """Return the label offset, in points, that is farthest from other sites, of eight tried."""
    angles = np.radians(np.arange(45, 405, 45))
    offsets = 13 * np.column_stack([np.cos(angles), np.sin(angles)])
    per_unit = 72 * (style.WIDTH - 0.8) / np.ptp(ax.get_xlim()) * np.array([1, ax.get_aspect()])
    others = (points.to_numpy() - spot) * per_unit
    room = np.linalg.norm(others - offsets[:, None], axis=2).min(axis=1)
    across, up = offsets[room.round().argmax()]
    return across, up

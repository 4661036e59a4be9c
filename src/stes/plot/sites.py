"""Maps of sites: by cluster, by a value, and joined by links."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from stes.compare.places import Places
from stes.plot import maps, style

if TYPE_CHECKING:
    from stes.compare.clusters import Grouping

_MOST_MARKERS = 1_000
"""More sites than this are drawn as plain cells or dots."""
_MOST_KEYS = 12
_MOST_LINKS = 1_500


@style.styled
def cluster_map(clusters: "Grouping", sites: Any, *, ax: Axes | None = None) -> Axes:
    """The sites by cluster, with each cluster's most typical site ringed and numbered.

    `sites` is an `EventMatrix`, or a table indexed by site with `lon` and `lat`, or `x` and `y`.
    """
    ax, points = _site_map(sites, ax)
    numbers = clusters.labels.reindex(points.index, fill_value=0)
    keys = {}
    for number in np.unique(numbers)[np.argsort(np.unique(numbers) == 0, kind="stable")]:
        look: dict[str, Any] = {
            "color": style.color(number - 1),
            "marker": style.marker(number - 1),
        }
        look = look if number else {"color": style.GREY, "marker": "."}
        if len(points) <= _MOST_MARKERS:
            _draw_markers(ax, points[numbers == number], len(points), **look)
        if number <= _MOST_KEYS:
            keys[f"Cluster {number}" if number else "Left out"] = Line2D([], [], ls="", **look)
    if len(points) > _MOST_MARKERS:
        colors = ListedColormap([style.PALE, *map(style.color, range(clusters.k))])
        _draw_values(ax, points, numbers, cmap=colors, norm=Normalize(-0.5, clusters.k + 0.5))
    halo = [withStroke(linewidth=2.5, foreground="white")]
    for number, site in clusters.typical.head(_MOST_KEYS).items():
        if site in points.index:
            x, y = points.loc[site]
            ax.plot(x, y, "o", markersize=13, color=style.INK, markerfacecolor="none")
            text = ax.annotate(str(number), (x, y), (7, 6), textcoords="offset points")
            text.set(fontweight="bold", path_effects=halo)
    style.legend(ax, list(keys.values()), list(keys))
    return ax


@style.styled
def site_map(
    values: pd.Series, sites: Any, *, label: str | None = None, ax: Axes | None = None
) -> Axes:
    """The sites coloured by a value, such as `stes.degree`. `sites` is as in `cluster_map`.

    `values` is indexed by site, and `label` names it, in place of its own name.
    """
    ax, points = _site_map(sites, ax)
    shown = values.reindex(points.index).astype(float).dropna()
    # In a large map, a few extreme cells must not use up the colours.
    trimmed = len(shown) > _MOST_MARKERS
    norm = Normalize(*shown.quantile([0.005, 0.995] if trimmed else [0, 1]).fillna(0))
    _draw_values(ax, points.loc[shown.index], shown, norm=norm)
    _colorbar(ax, norm, label or str(values.name or ""), "both" if trimmed else "neither")
    return ax


@style.styled
def network(pairs: pd.DataFrame, sites: Any, *, ax: Axes | None = None) -> Axes:
    """A line for each of the 1,500 most similar pairs, such as those of `stes.significant_pairs`.

    `pairs` has `site`, `other` or `neighbor`, and `similarity`. `sites` is as in `cluster_map`.
    """
    ax, points = _site_map(sites, ax)
    shown = pairs.nlargest(_MOST_LINKS, "similarity").iloc[::-1]
    ends = [shown["site"], shown["other" if "other" in shown else "neighbor"]]
    lines = LineCollection(
        list(np.stack([points.reindex(np.asarray(end)).to_numpy() for end in ends], axis=1)),
        array=shown["similarity"],
        cmap=f"{style.SEQUENTIAL}_r",
        linewidths=np.interp(shown["similarity"].rank(pct=True), [0.5, 1], [0.4, 1.3]),
        zorder=1,
    )
    ax.add_collection(lines, autolim=False)
    _draw_markers(ax, points, 4 * len(points), color=style.INK)
    if len(shown):
        lines.autoscale()
        _colorbar(ax, lines.norm, "Similarity", cmap=lines.cmap)
    return ax


def _site_map(sites: Any, ax: Axes | None) -> tuple[Axes, pd.DataFrame]:
    """A map's ground, and where to draw each site that has a position."""
    places = Places.required(sites)
    ax, view = maps.basemap(places.x, places.y, lonlat=places.lonlat, ax=ax)
    return ax, pd.DataFrame({"x": view.x(places.x), "y": places.y})


def _draw_markers(ax: Axes, points: pd.DataFrame, crowd: int, **look: Any) -> None:
    """Markers of a size that suits a map of `crowd` sites."""
    size = np.clip(9_000 / crowd, 0.5, 46)
    rim = 0.5 if crowd <= _MOST_MARKERS else 0
    ax.scatter(*points.to_numpy().T, size, edgecolors="white", linewidths=rim, zorder=2, **look)


def _draw_values(ax: Axes, points: pd.DataFrame, values: pd.Series, **colors: Any) -> None:
    """Cells where many points form a grid, and else dots."""
    xs, columns = np.unique(points["x"], return_inverse=True)
    ys, rows = np.unique(points["y"], return_inverse=True)
    if len(points) > _MOST_MARKERS and len(xs) * len(ys) <= 10 * len(points):
        cells = np.full((len(ys), len(xs)), np.nan)
        cells[rows, columns] = values
        ax.pcolormesh(xs, ys, cells, zorder=-1, rasterized=True, **colors)
        maps.clear_land(ax)
    else:
        _draw_markers(ax, points, max(len(points) // 4, 1), c=values, **colors)


def _colorbar(ax: Axes, norm: Any, label: str, extend: str = "neither", cmap: Any = None) -> None:
    bar = ax.inset_axes((0, 1.03, 1, 0.03))
    ax.figure.colorbar(
        ScalarMappable(norm, cmap), cax=bar, location="top", label=label, extend=extend
    )

"""This module holds the base map of sites, on which the other modules draw groups and values."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.lines import Line2D

from stes.compare import Places
from stes.model.matrix import EventMatrix
from stes.plot.base import maps, style
from stes.plot.base.cells import fill_cells

MOST_MARKERS = 1_000
"""A map of more sites than this uses plain dots instead of distinct markers."""
MOST_KEYS = 12
RING: dict[str, Any] = {"ls": "", "marker": "o", "ms": 13, "color": style.INK, "fillstyle": "none"}


@dataclass(frozen=True)
class SiteMap:
    """A base map, with the map coordinates `x` and `y` of the sites that have a position."""

    ax: Axes
    view: maps.View
    points: pd.DataFrame
    cells: EventMatrix | None
    """These are the events if their sites are the cells of a grid, which are drawn filled."""

    @classmethod
    def of(cls, sites: Any, ax: Axes | None) -> Self:
        """Draw the base map of an `EventMatrix`, or of a table of sites."""
        places = Places.required(sites)
        ax, view = maps.basemap(places.x, places.y, lonlat=places.lonlat, ax=ax)
        points = pd.DataFrame({"x": view.x(places.x), "y": places.y})
        is_grid = isinstance(sites, EventMatrix) and sites.grid and min(sites.grid.shape) > 1
        return cls(ax, view, points, sites if is_grid else None)

    def draw_groups(self, numbers: pd.Series, names: list[str], title: str) -> None:
        """Draw sites by their group number, from 1, with `names` in a legend. 0 means no group."""
        styles: list[dict[str, Any]] = [
            {"color": style.GREY, "marker": "."},
            *({"color": style.color(n), "marker": style.marker(n)} for n in range(len(names))),
        ]
        if self.cells is not None or len(numbers) > MOST_MARKERS:
            styles = [{**look, "marker": "s"} for look in styles]
            colors = ListedColormap([look["color"] for look in styles])
            self.draw_values(numbers, cmap=colors, norm=Normalize(-0.5, len(names) + 0.5))
        else:
            for number in numbers.unique():
                self.draw_markers(numbers.index[numbers == number], len(numbers), **styles[number])
        keyed = [*range(1, min(len(names), MOST_KEYS) + 1), *([0] if (numbers == 0).any() else [])]
        handles = [Line2D([], [], ls="", **styles[number]) for number in keyed]
        style.legend(self.ax, handles, [["none", *names][number] for number in keyed], title=title)

    def draw_values(self, values: pd.Series, **colors: Any) -> None:
        """Draw sites' values in colour: as filled cells on a grid, and else as dots."""
        if self.cells is None:
            self.draw_markers(values.index, max(len(values) // 4, 1), c=values, **colors)
        else:
            fill_cells(self.ax, self.view, self.cells.to_grid(values.rename("value")), **colors)

    def draw_markers(self, sites: pd.Index, crowd: int, **look: Any) -> Any:
        """Draw markers at some sites, sized for a map that holds `crowd` of them."""
        rim: dict[str, Any] = {
            "edgecolors": "white",
            "linewidths": 0.5 if crowd <= MOST_MARKERS else 0,
        }
        x, y = self.points.loc[sites].to_numpy().T
        return self.ax.scatter(x, y, np.clip(9_000 / crowd, 0.5, 52), zorder=2, **rim | look)

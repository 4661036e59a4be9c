"""This module plots a site's percentile threshold and climatology, with its events."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from stes.model.matrix import EventMatrix
from stes.plot.base import style


@style.styled
def threshold_curve(
    events: EventMatrix, *, site: Any = None, series: Any = None, ax: Axes | None = None
) -> Axes:
    """Plot one site's threshold and climatology through time, and shade its events.

    Parameters
    ----------
    events
        Events that were detected with a percentile. Choose a period with `events.sel(time=...)`.
    site
        The id of the site. By default it is the one with the most event cells.
    series
        The site's observations, as a Series or a DataArray by time, to draw as a line.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    site = events.coverage()["events"].idxmax() if site is None else site
    one = events.sel(site=site)
    curves = {
        name.title(): table[0, one.threshold_columns]
        for name, table in one.threshold_tables().items()
    }
    ax = style.axes(ax)
    x = style.time_axis(ax, one.time)
    levels = np.where(one.is_event(), one.to_array(), np.nan)[0]
    if series is not None:
        observed = series.to_series() if hasattr(series, "to_series") else series
        ax.plot(x, observed.reindex(one.time), color=style.INK, lw=0.7, label="Observed")
    for (name, curve), color in zip(curves.items(), (style.color(2), style.color(0)), strict=False):
        ax.plot(x, np.where(one.in_season, curve, np.nan), color=color, lw=1.3, label=name)
    ax.fill_between(x, curves["Threshold"], levels, color=style.color(5), lw=0.8, label="Events")
    ax.set_ylabel(style.with_units(style.label(site), events.units))
    ax.margins(x=0)
    style.legend(ax, *ax.get_legend_handles_labels())
    return ax

"""This module describes an event matrix in a line of text, and in a notebook."""

from html import escape

import numpy as np

from stes.model.matrix import bits, runs
from stes.model.matrix.packed import PackedEvents
from stes.model.time import season_name, time_grid_of, time_text

_PICTURE_ROWS, _PICTURE_COLUMNS = 20, 120
_EVENT_COLOR, _MISSING_COLOR = "#0072B2", "#c8c8c8"


def one_line(events: PackedEvents) -> str:
    """Return the matrix's name, size, number of event cells and share of missing cells."""
    sites, steps = events.shape
    season = f" in {season_name(events.season)}" if events.season else ""
    return (
        f"<EventMatrix {events.name!r}: {sites:,} sites by {steps:,} steps, "
        f"{events.offsets[-1]:,} event cells, {events.missing_share:.1%} missing{season}>"
    )


def as_html(events: PackedEvents) -> str:
    """Return a table of the matrix's properties, above a small picture of its cells."""
    sites, steps = events.shape
    grid = " on a grid of {:,} by {:,} cells".format(*events.grid.shape) if events.grid else ""
    count = bits.count(runs.starts(events.event_bits)).sum()
    facts = {
        "Sites": f"{sites:,}{grid}",
        "Steps": f"{steps:,} of {time_grid_of(events.edges)}, from {time_text(events.time[0])} "
        f"to {time_text(events.time[-1])}",
        "Season": season_name(events.season),
        "Events": f"{count:,}, over {events.offsets[-1]:,} cells",
        "Levels": "" if events.levels is None else events.units or events.scale,
        "Missing": f"{events.missing_share:.1%}",
    }
    rows = "".join(
        f'<tr><th>{name}</th><td style="text-align:left">{escape(text)}</td></tr>'
        for name, text in facts.items()
        if text
    )
    title = f"<b>EventMatrix</b> {escape(events.name)}"
    return f"<div>{title}<table>{rows}</table>{_picture(events) if sites else ''}</div>"


def _picture(events: PackedEvents) -> str:
    """Draw evenly spaced sites as rows of an SVG, darker where events are more frequent."""
    sites, steps = events.shape
    rows = np.linspace(0, sites - 1, min(sites, _PICTURE_ROWS)).round().astype(np.int64)
    firsts = np.unique(np.arange(_PICTURE_COLUMNS) * steps // _PICTURE_COLUMNS)
    met, observed = (
        np.add.reduceat(cells, firsts, axis=1, dtype=np.int64)
        for cells in (events.is_event(rows), ~events.is_missing(rows))
    )
    shares = met / np.maximum(observed, 1)
    opacities = np.where(observed == 0, 1, shares / (shares.max() or 1))
    marks = "".join(
        f'<rect x="{column}" y="{row}" width="1" height="1" opacity="{opacities[row, column]:.2f}" '
        f'fill="{_EVENT_COLOR if observed[row, column] else _MISSING_COLOR}"/>'
        for row, column in np.argwhere(opacities > 0)
    )
    return (
        f'<svg width="480" height="{max(24, 6 * len(rows))}" preserveAspectRatio="none" '
        f'viewBox="0 0 {len(firsts)} {len(rows)}" shape-rendering="crispEdges" '
        f'style="background:white;border:1px solid {_MISSING_COLOR}">{marks}</svg>'
        f"<div><small>Time runs to the right, for {len(rows)} of the sites. Blue is events, and "
        "grey is unobserved.</small></div>"
    )

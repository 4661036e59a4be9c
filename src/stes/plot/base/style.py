"""This module applies one style to all figures, without changing Matplotlib's global settings."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from stes.runtime import Floats

Options = ParamSpec("Options")
Drawn = TypeVar("Drawn")

WIDTH = 5.4
"""Figures are this many inches wide, so that 10-point text is still legible on a phone."""

# Okabe and Ito's colours, with three of Paul Tol's: colour-blind readers can tell them apart.
COLORS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9"),
    *("#D55E00", "#222222", "#999933", "#332288", "#882255"),
)
MARKERS = "os^DvPXp<>h"
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"
BLUES = LinearSegmentedColormap.from_list("blues", ["#b5d5ea", "#08306b"])
"""This colour map starts at a mid blue, so that its palest marks show on a light background."""
INK, GREY, PALE = "#22262b", "#737b85", "#d5d9de"

_SETTINGS: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.use_mathtext": False,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "date.converter": "concise",
    "font.size": 10,
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "image.cmap": SEQUENTIAL,
    "legend.fontsize": 9.5,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "xtick.labelsize": 9.5,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
    "ytick.labelsize": 9.5,
}

_offscreen = ContextVar("offscreen", default=False)


def styled(draw: Callable[Options, Drawn]) -> Callable[Options, Drawn]:
    """Decorate a plot function so that it uses the stes style, and draws `$` literally."""

    @functools.wraps(draw)
    def drawn_in_style(*arguments: Options.args, **options: Options.kwargs) -> Drawn:
        with mpl.rc_context(_SETTINGS):
            return draw(*arguments, **options)

    return drawn_in_style


@contextmanager
def offscreen() -> Iterator[None]:
    """Make new figures in the stes style without registering them with pyplot, for reports."""
    token = _offscreen.set(True)
    try:
        with mpl.rc_context(_SETTINGS):
            yield
    finally:
        _offscreen.reset(token)


def figure(given: Figure | None = None, *, height: float = 3.4) -> Figure:
    """Return the given figure, or else a new one that is `height` inches tall."""
    if given is not None:
        return given
    if _offscreen.get():
        return Figure((WIDTH, height), layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=(WIDTH, height), layout="constrained")


def axes(given: Axes | None = None, *, height: float = 3.4) -> Axes:
    """Return the given axes, or else those of a new figure that is `height` inches tall."""
    if given is None:
        return figure(height=height).add_subplot()
    # Their blank labels were made under the caller's settings, and will now get users' text.
    for text in given.findobj(Text):
        if not text.get_text():
            text.set_parse_math(False)
    return given


def color(position: int) -> str:
    """Return the colour for the category at a zero-based position. Colours repeat after ten."""
    return COLORS[position % len(COLORS)]


def marker(position: int) -> str:
    """Return the marker for a category. With its colour, it tells 110 categories apart."""
    return MARKERS[position % len(MARKERS)]


def label(value: object, most: int = 24) -> str:
    """Format a value as a one-line label of at most `most` characters, eliding its middle.

    >>> label("MOUNT WASHINGTON SUMMIT", most=14)
    'MOUNT W…SUMMIT'
    """
    text = " ".join(str(value).split())
    # Ids often differ only at their end, so it is the middle that goes.
    tail = (most - 1) // 2
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[-tail:]}"


def with_units(name: str, units: str | None) -> str:
    """Format an axis label as a name followed by its units in brackets, if it has any."""
    return f"{name} ({units})" if units else name


def legend(ax: Axes, handles: list[Any], names: list[str], *, title: str | None = None) -> None:
    """Draw a legend above the axes, where it hides no data, in as many columns as fit."""
    characters = max(map(len, names), default=0) + 4
    ax.legend(
        handles,
        names,
        title=title,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=max(1, 68 // characters),
        alignment="left",
        borderaxespad=0.2,
        handlelength=1.1,
        columnspacing=0.8,
    )


def time_axis(ax: Axes, times: pd.Index) -> Floats:
    """Format the x axis as a time axis, and return the x coordinates of `times`.

    Dates in a CF calendar, which Matplotlib does not know, are drawn as fractional years.
    """
    if isinstance(times, pd.DatetimeIndex):
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        return np.asarray(dates.date2num(times.tz_localize(None)))  # type: ignore[no-untyped-call]
    ax.xaxis.set_major_formatter("{x:.10g}")
    if times.dtype != object:
        ax.set_xlabel("Time")
        ax.locator_params(axis="x", nbins=6, integer=bool(np.ptp(times) > 5))
        return np.asarray(times, float)
    ax.set_xlabel("Year")
    return np.array([time.year + (time.month - 1 + (time.day - 1) / 31) / 12 for time in times])

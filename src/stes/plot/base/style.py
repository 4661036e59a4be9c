"""The look that all figures share, applied without changing Matplotlib's global settings."""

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
"""The width of a figure in inches, at which 10-point text can still be read on a phone."""

# Okabe and Ito's colours, with three of Paul Tol's: colour-blind readers can tell them apart.
COLORS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9"),
    *("#D55E00", "#222222", "#999933", "#332288", "#882255"),
)
MARKERS = "os^DvPXp<>h"
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"
BLUES = LinearSegmentedColormap.from_list("blues", ["#b5d5ea", "#08306b"])
"""For marks on a pale ground, on which the palest must still show."""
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
    """Decorate a plot function. What it draws has the shared look, and `$` in text is no maths."""

    @functools.wraps(draw)
    def drawn_in_style(*arguments: Options.args, **options: Options.kwargs) -> Drawn:
        with mpl.rc_context(_SETTINGS):
            return draw(*arguments, **options)

    return drawn_in_style


@contextmanager
def offscreen() -> Iterator[None]:
    """Draw in the shared look on figures that pyplot knows nothing of, as reports do."""
    token = _offscreen.set(True)
    try:
        with mpl.rc_context(_SETTINGS):
            yield
    finally:
        _offscreen.reset(token)


def figure(given: Figure | None = None, *, height: float = 3.4) -> Figure:
    """The caller's figure, or a new one, which a notebook will show."""
    if given is not None:
        return given
    if _offscreen.get():
        return Figure((WIDTH, height), layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=(WIDTH, height), layout="constrained")


def axes(given: Axes | None = None, *, height: float = 3.4) -> Axes:
    """The caller's axes, or those of a new figure."""
    if given is None:
        return figure(height=height).add_subplot()
    # Their blank labels were made under the caller's settings, and will now get users' text.
    for text in given.findobj(Text):
        if not text.get_text():
            text.set_parse_math(False)
    return given


def color(position: int) -> str:
    """The colour of a category, counted from 0."""
    return COLORS[position % len(COLORS)]


def marker(position: int) -> str:
    """The marker of a category. Together with its colour, it tells 110 categories apart."""
    return MARKERS[position % len(MARKERS)]


def label(value: object, most: int = 24) -> str:
    """A user's name for something, on one line and short enough for a figure.

    >>> label("MOUNT WASHINGTON SUMMIT", most=14)
    'MOUNT W…SUMMIT'
    """
    text = " ".join(str(value).split())
    # Ids often differ only at their end, so it is the middle that goes.
    tail = (most - 1) // 2
    return text if len(text) <= most else f"{text[: most - 1 - tail]}…{text[-tail:]}"


def legend(ax: Axes, handles: list[Any], names: list[str], *, title: str | None = None) -> None:
    """A legend above the axes, where it hides no data, in as many columns as fit."""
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
    """Make the x axis one of time, and return where some times lie on it.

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

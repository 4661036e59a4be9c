"""This module draws a directed graph of which event type follows which."""

import math
import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Polygon
from matplotlib.path import Path

from stes.chance import ALPHA
from stes.plot.base import style

_MOST_TYPES, _MOST_ARROWS = 8, 20
_DASHES = 0, (2, 1.2)
# Grey in the middle, since an arrow with a ratio of 1 must still show on white.
_RATIO_COLORS = LinearSegmentedColormap.from_list(
    "ratio", ["#08457e", "#4393c3", "#b9bcc0", "#e0762c", "#8c1d04"]
)


@style.styled
def follow_diagram(found: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw a directed graph of event types, with an arrow for each sequence of length 2.

    An arrow's width shows the participation index. For a result of `stes.sequence_chance`, its
    colour shows the ratio of its links to chance, and it is dashed unless q is at most 0.05. The
    first 20 pairs are drawn, among at most 8 types.

    Parameters
    ----------
    found
        A table of sequences, such as the result of `stes.mine_sequences` or `stes.sequence_chance`.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    pairs = _shown(found[found["length"] == 2])
    types = sorted({kind for pair in pairs["sequence"] for kind in pair})
    # Node positions are complex numbers on the unit circle, so a rotation is a product.
    places = {kind: 1j * np.exp(-2j * np.pi * n / len(types)) for n, kind in enumerate(types)}
    ax = style.axes(ax, height=4.9)
    ax.set(xlim=(-2.15, 2.15), ylim=(-1.75, 1.7), aspect=1)
    ax.set_axis_off()
    styles: list[dict[str, Any]] = [{"color": style.color(0)}] * len(pairs)
    if "ratio" in pairs and pairs["ratio"].notna().any():
        styles = _significance_styles(ax, pairs)
    shares = pairs["participation"] / pairs["participation"].max()
    for (leader, follower), share, look in reversed(
        [*zip(pairs["sequence"], shares, styles, strict=True)]
    ):
        _arrow(ax, places[leader], places[follower], 0.7 + 4.3 * share, **look)
    for kind, place in places.items():
        _node(ax, kind, place, has_loop=(kind, kind) in set(pairs["sequence"]))
    return ax


def _shown(pairs: pd.DataFrame) -> pd.DataFrame:
    types: set[str] = set()
    kept = []
    for row, pair in enumerate(pairs["sequence"]):
        if len(types | {*pair}) <= _MOST_TYPES:
            types |= {*pair}
            kept.append(row)
    return pairs.iloc[kept[:_MOST_ARROWS]]


def _significance_styles(ax: Axes, pairs: pd.DataFrame) -> list[dict[str, Any]]:
    """Return each arrow's colour (ratio) and dashes (significance), and draw their legends."""
    log_ratios = np.log2(pairs["ratio"].fillna(1).clip(2.0**-6, 2.0**6).to_numpy())
    reach = 2 * max(1, math.ceil(np.abs(log_ratios).max() / 2))
    scale = ScalarMappable(Normalize(-reach, reach), _RATIO_COLORS)
    bar = ax.figure.colorbar(scale, ax=ax, location="bottom", shrink=0.6, pad=0.01, extend="both")
    ticks = np.linspace(-reach, reach, 5).tolist()
    bar.set_ticks(ticks, labels=[f"{2**t:g}×" if t >= 0 else f"1/{2**-t:g}×" for t in ticks])
    bar.set_label("Links, as a multiple of chance")
    lines = [Line2D([], [], color=style.GREY, linestyle=kind) for kind in ("-", _DASHES)]
    style.legend(ax, lines, [f"significant (q ≤ {ALPHA})", "not significant"])
    return [
        {"color": scale.to_rgba(log_ratio), "is_dashed": not q <= ALPHA}
        for log_ratio, q in zip(log_ratios, pairs["q"], strict=True)
    ]


def _arrow(
    ax: Axes, start: complex, end: complex, width: float, color: Any, is_dashed: bool = False
) -> None:
    """Draw an arrow that curves clear of the reverse arrow. A self-loop lies outside the circle."""
    if start == end:
        bends = [
            start * (1 + step) for step in (0.07 + 0.09j, 0.5 + 0.4j, 0.5 - 0.4j, 0.07 - 0.09j)
        ]
    else:
        heading = (end - start) / abs(end - start)
        first, last = start + heading * (0.13 + 0.05j), end - heading * (0.13 - 0.05j)
        bends = [first + (last - first) * step for step in (0, 0.3 + 0.1j, 0.7 + 0.1j, 1)]
    # The shaft ends under the head, which is drawn apart so that it is sharp and never dashed.
    tip, length = bends[3], 0.075 + 0.016 * width
    along = (tip - bends[2]) / abs(tip - bends[2]) * length
    head = [tip, tip - along * (1 + 0.42j), tip - along * (1 - 0.42j)]
    curve = Path(_points([*bends[:3], tip - 0.9 * along]), [Path.MOVETO, *[Path.CURVE4] * 3])
    dashes: Any = _DASHES if is_dashed else "-"
    ax.add_patch(PathPatch(curve, fill=False, color=color, linewidth=width, linestyle=dashes))
    ax.add_patch(Polygon(_points(head), color=color, linewidth=0))


def _points(places: list[complex]) -> list[tuple[float, float]]:
    return [(place.real, place.imag) for place in places]


def _node(ax: Axes, kind: str, place: complex, has_loop: bool) -> None:
    ax.plot(place.real, place.imag, "o", color=style.INK, markersize=9)
    beyond = np.round(place * (1.53 if has_loop else 1.11), 3)
    ax.text(
        beyond.real,
        beyond.imag,
        textwrap.fill(style.label(kind, 26), 13 if beyond.real else 26),
        ha=("right", "center", "left")[1 + int(np.sign(beyond.real))],
        va=("top", "center", "bottom")[1 + int(np.sign(beyond.imag))],
        fontsize=9,
    )

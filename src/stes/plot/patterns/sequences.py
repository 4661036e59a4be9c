"""These functions plot event sequences, with a row for each sequence."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stes.follow import FollowGraph
from stes.model import Types
from stes.plot.base import style
from stes.runtime import Floats
from stes.sequences import Chains, Strength, sequence_list, spell

_LINE = 80
"""This many characters fit across a figure."""
_THICKNESS = 0.36
_MOST_ROWS = 15


@style.styled
def top_sequences(
    found: pd.DataFrame, *, length: int | None = None, top: int = 10, figure: Figure | None = None
) -> Figure:
    """Draw a bar chart of the participation index of the leading sequences in a result.

    If the result has them, the index expected under the null model and error bars of two standard
    errors are added. For resampled sequences, a second panel has box plots of the trials, with
    whiskers at the 2.5th and 97.5th percentiles.

    Parameters
    ----------
    found
        A table of sequences, such as the result of `stes.mine_sequences` or `stes.sequence_chance`.
    length
        If given, only sequences of this many event types are drawn.
    top
        The number of sequences to draw, from the top of the table.
    figure
        The figure to draw in. By default a new one is made.

    Returns
    -------
    Figure
        The figure that was drawn in.
    """
    shown = (found if length is None else found[found["length"] == length]).head(top)
    figure = style.figure(figure, height=_height(len(shown)))
    panels = figure.subplots(1, 2 if "values" in shown else 1, squeeze=False)[0]
    ax, rows = panels[0], np.arange(len(shown))
    ax.barh(rows, shown["participation"], _THICKNESS, color=style.color(0))
    keys: dict[str, Any] = {}
    if "expected" in shown and shown["expected"].notna().any():
        look: Any = {"markeredgecolor": "white", "markeredgewidth": 0.6, "markersize": 5.5}
        look |= {"color": style.color(1), "clip_on": False}
        (keys["expected by chance"],) = ax.plot(shown["expected"], rows, "D", **look)
    if "error" in shown and shown["error"].any():
        keys["two standard errors"] = ax.errorbar(
            shown["participation"], rows, xerr=2 * shown["error"], fmt="none", ecolor=style.INK
        )
    if keys:
        style.legend(ax, list(keys.values()), list(keys))
    _rows(ax, len(shown), f"{'Expected p' if 'error' in shown else 'P'}articipation index")
    _name_rows(ax, shown["sequence"])
    if "values" in shown:
        # Outliers would squeeze the boxes, so they show only where there are no boxes.
        _boxes(panels[1], list(shown["values"]), with_outliers=not shown["high"].any())
        _rows(panels[1], len(shown), "Index in the thinned trials")
        # The names reach over the second panel, which must not hide them.
        panels[1].set_zorder(-1)
    return figure


@style.styled
def follow_delays(
    graph: FollowGraph,
    sequences: pd.DataFrame | Types | Iterable[Types],
    *,
    min_strength: float = 0,
    strongest: float = 1.0,
    ax: Axes | None = None,
) -> Axes:
    """Draw box plots of the delay from the first event's start to the last's, for each sequence.

    Each box summarizes at most 10,000 evenly spaced occurrences (chains) of its sequence. The
    whiskers are at the 2.5th and 97.5th percentiles.

    Parameters
    ----------
    graph
        The follow graph in which the sequences were found.
    sequences
        A result of `stes.mine_sequences`, a list of sequences, or one sequence such as "Hail ->
        Tornado". The first 15 are drawn.
    min_strength
        The lowest strength of a link that is used. Give the value that was used for mining.
    strongest
        The fraction of the links to use, strongest first. Give the value that was used for mining.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    links = Strength.of(graph, min_strength, strongest).kept(graph.arrays)
    instances, names = graph.instances, graph.instances.rows.type_names
    shown, delays = sequence_list(sequences, names)[:_MOST_ROWS], []
    for codes in shown:
        starts = instances.start[Chains.of(links, instances.types, codes).some(10_000)[0]]
        delays.append(starts[:, -1] - starts[:, 0])
    longest = max((some.max(initial=0) for some in delays), default=0)
    unit, ticks = instances.rows.clock.unit(longest / 2)
    ax = style.axes(ax, height=_height(len(shown)))
    _boxes(ax, [some / ticks for some in delays], with_outliers=False)
    _rows(ax, len(shown), "Delay from start to start" + (f" ({unit})" if unit else ""))
    _name_rows(ax, [[names[code] for code in codes] for codes in shown])
    return ax


def _height(rows: int) -> float:
    return 0.85 + 0.36 * max(rows, 1)


def _rows(ax: Axes, count: int, measure: str) -> None:
    ax.set(ylim=(max(count, 1) - 0.6, -0.85), yticks=[], xlabel=measure)
    ax.set_xlim(left=0)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter("{x:,.10g}")
    ax.spines["left"].set_visible(False)


def _name_rows(ax: Axes, sequences: Iterable[Sequence[str]]) -> None:
    """Write each sequence's name above its row, since names are too long for tick labels."""
    for row, sequence in enumerate(sequences):
        place = 0, row - _THICKNESS / 2 - 0.03
        ax.text(*place, _name(sequence), va="bottom", fontsize=8.5, in_layout=False)


def _name(sequence: Sequence[str]) -> str:
    """Format a sequence to fit one line, by counting repeats and then shortening type names.

    >>> _name(["Marine Thunderstorm Wind"] * 3 + ["Hail"])
    'Marine Thunderstorm Wind ×3 → Hail'
    """
    parts = [(kind, 1) for kind in sequence]
    if len(spell(sequence)) > _LINE:
        parts = [(kind, len(list(run))) for kind, run in groupby(sequence)]
    fits = len(spell([kind for kind, _ in parts])) <= _LINE
    most = _LINE if fits else max(6, _LINE // len(parts) - 3)
    names = [style.label(kind, most) + f" ×{count}" * (count > 1) for kind, count in parts]
    return style.label(spell(names), _LINE)


def _boxes(ax: Axes, samples: list[Floats], with_outliers: bool) -> None:
    if not samples:
        return
    ax.boxplot(
        samples,
        positions=range(len(samples)),
        orientation="horizontal",
        whis=(2.5, 97.5),
        widths=_THICKNESS,
        showfliers=with_outliers,
        flierprops={"marker": ".", "markersize": 3, "markeredgecolor": style.GREY},
        patch_artist=True,
        manage_ticks=False,
        boxprops={"facecolor": "#cfe4f2", "edgecolor": style.color(0)},
        whiskerprops={"color": style.color(0)},
        capprops={"color": style.color(0)},
        medianprops={"color": style.INK, "linewidth": 1.6},
    )

"""These functions plot scores, with a row for each cluster, site or class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from stes.plot.base import style

_MOST_ROWS = 20
_FAULTS = ("early", "late", "disagreement", "drift", "stuck", "dead")


@style.styled
def cluster_stability(stability: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot each cluster's stability: its mean Jaccard index over the resampling trials.

    A line spans the middle 90% of the trials. Shading marks dissolved clusters (below 0.5) and
    stable ones (above 0.75). The first 20 clusters are shown.

    Parameters
    ----------
    stability
        The result of `stes.cluster_stability`.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    shown = stability.head(_MOST_ROWS)
    ax = _rows(ax, [f"Cluster {number}" for number in shown.index])
    for row, (low, mean, high) in enumerate(shown[["low", "stability", "high"]].to_numpy()):
        ax.plot([low, high], [row, row], color=style.color(row), linewidth=2)
        ax.plot(mean, row, color=style.color(row), marker=style.marker(row), markersize=8)
    bands = [ax.axvspan(0, 0.5, color="#fbe9d5"), ax.axvspan(0.75, 1.03, color="#e1eef7")]
    ax.set(xlim=(0, 1.03), xlabel="Jaccard index with the best-matching resampled cluster")
    style.legend(ax, bands, ["dissolved", "stable"])
    return ax


@style.styled
def shifted_sites(shifted: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot sites' similarity to their neighbours, with and without a shift of one time step.

    Parameters
    ----------
    shifted
        The result of `stes.shifted_sites`. Its first 20 rows are shown.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    shown = shifted.head(_MOST_ROWS)
    ax = _rows(ax, [style.label(site) for site in shown["site"]])
    rows = np.arange(len(shown))
    ax.hlines(rows, shown["similarity"], shown["shifted"], color=style.PALE, linewidth=3)
    (same,) = ax.plot(shown["similarity"], rows, "o", color=style.GREY, clip_on=False)
    (apart,) = ax.plot(shown["shifted"], rows, "D", color=style.color(5))
    ax.set_xlim(left=0)
    ax.set_xlabel("Mean similarity to its neighbours")
    style.legend(ax, [same, apart], ["same step", "one step apart"])
    return ax


@style.styled
def site_faults(faults: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the periods of sites' faults as bars along a time axis, with a row for each site.

    Parameters
    ----------
    faults
        The result of `stes.check_sites`. The 20 sites with the longest faults are shown.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    sites = faults.groupby("site")["steps"].sum().nlargest(_MOST_ROWS).index
    shown = faults[faults["site"].isin(sites)]
    ax = _rows(ax, [style.label(site) for site in sites])
    starts, ends = (style.time_axis(ax, pd.Index(shown[name])) for name in ("start", "end"))
    kinds = shown["lag"].map({1: "early", -1: "late"}).fillna(shown["fault"]).to_numpy()
    keys = {}
    for number, kind in enumerate(_FAULTS):
        if (own := kinds == kind).any():
            rows, color = sites.get_indexer(shown["site"][own]), style.color(number)
            # A drift may last through other faults, so it has a thin bar under theirs.
            rows, height = (rows + 0.35, 0.15) if kind == "drift" else (rows, 0.5)
            widths = (ends - starts)[own]
            keys[kind] = ax.barh(rows, widths, height, starts[own], color=color, edgecolor=color)
    ax.grid(axis="x")
    style.legend(ax, list(keys.values()), list(keys))
    return ax


@style.styled
def confusion(found: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the confusion matrix of a site classification: given against predicted labels.

    It shows the 20 most frequent labels. Any other prediction, or none, counts as "(other)".

    Parameters
    ----------
    found
        The result of `stes.classify`. Only the sites with a given label are counted.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    known = found.loc[found["given"].notna(), ["given", "predicted"]].astype(str)
    names = known["given"].value_counts().index[:_MOST_ROWS].sort_values()
    rows, columns = (names.get_indexer(known[column]) for column in known)
    counts = np.zeros((len(names), len(names) + 1), int)
    np.add.at(counts, (rows[rows >= 0], columns[rows >= 0]), 1)
    counts = counts if counts[:, -1].any() else counts[:, :-1]
    labels = [*(style.label(name, 18) for name in names), "(other)"][: counts.shape[1]]

    slanted = len(labels) * max(map(len, labels), default=0) > 40
    ax = _rows(ax, labels[: len(names)], extra=0.7 * slanted)
    shares = counts / counts.sum(axis=1, keepdims=True)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    for row, column in np.argwhere(counts):
        color = "white" if shares[row, column] > 0.55 else style.INK
        ax.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=color)
    turned: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    ax.set_xticks(range(len(labels)), labels, **turned)
    ax.set(xlabel="Predicted", ylabel="Given")
    return ax


def _rows(ax: Axes | None, names: Sequence[str], extra: float = 0) -> Axes:
    ax = style.axes(ax, height=1.1 + extra + 0.28 * max(len(names), 2))
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    return ax

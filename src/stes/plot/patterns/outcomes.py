"""These functions plot the rules of an outcome model, and its calibration."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from stes.plot.base import style

if TYPE_CHECKING:
    from stes.rules import OutcomeModel

_LETTERS = 30


@style.styled
def rule_risks(model: "OutcomeModel", *, ax: Axes | None = None) -> Axes:
    """Plot the risk of the cases in which each rule fired, against the base rate.

    Parameters
    ----------
    model
        The result of `stes.fit_outcome`.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    rules, base = model.rules, model.base_rate
    labels = [textwrap.fill(text, _LETTERS, max_lines=3) for text in rules["rule"]]
    lines = max((label.count("\n") + 1 for label in labels), default=1)
    ax = style.axes(ax, height=1.1 + (0.17 * lines + 0.14) * max(len(rules), 1))
    rows, colors = np.arange(len(rules)), [style.color(int(r > base)) for r in rules["risk"]]
    ax.hlines(rows, base, rules["risk"], color=colors, linewidth=2)
    ax.scatter(rules["risk"], rows, color=colors, zorder=3, clip_on=False)
    ax.axvline(base, color=style.GREY, linestyle="--")
    ax.set_yticks(rows, labels, size=9)
    ax.set(xlim=(0, None), ylim=(max(len(rules), 1) - 0.5, -0.5), xlabel="Share with the outcome")
    ax.locator_params(axis="x", nbins=4)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.legend(ax, [Line2D([], [], color=style.GREY, linestyle="--")], ["all cases"])
    return ax


@style.styled
def risk_calibration(model: "OutcomeModel", *, ax: Axes | None = None) -> Axes:
    """Plot the share of held-out cases that had the outcome, against their predicted risk.

    A bar is a 95% Wilson interval. Well calibrated risks lie along the diagonal.

    Parameters
    ----------
    model
        The result of `stes.fit_outcome`.
    ax
        The axes to draw on. By default a new figure is made.

    Returns
    -------
    Axes
        The axes that were drawn on.
    """
    ax = style.axes(ax)
    risk, observed, cases = model.calibration.to_numpy().T
    middle = (observed * cases + 1.92) / (cases + 3.84)
    reach = 1.96 * np.sqrt(observed * (1 - observed) * cases + 0.96) / (cases + 3.84)
    top = min(1, 1.05 * max(risk.max(), (middle + reach).max()))
    ax.plot([0, top], [0, top], color=style.GREY, linestyle="--")
    ax.vlines(risk, middle - reach, middle + reach, color=style.color(0))
    ax.scatter(risk, observed, color=style.color(0), zorder=3, clip_on=False)
    ax.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted risk", ylabel="Share with the outcome")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return ax

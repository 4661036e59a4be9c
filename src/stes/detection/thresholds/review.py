"""The review of all sites' percentile thresholds, which refuses those that would mislead.

Where only a few sites have unsound thresholds, their cells are missing and a note counts them.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stes.detection.language.rule import Comparison
from stes.detection.thresholds.baseline import SEASON_MONTHS, Baseline, Fit, around
from stes.model.time import season_name
from stes.runtime import Bools, InputError, counted, listing, warn

_FEW = 0.1
"""The largest share of the sites that may be set aside before the rule is refused."""
_LEAST_COVERAGE = 0.25
"""A site lacks a season in which its coverage is below this share of its mean coverage."""


def merged(parts: Sequence[Fit]) -> Fit:
    """Join the fits of groups of sites into one, in the order of the sites."""
    order = np.argsort(np.concatenate([part.sites for part in parts]))
    return Fit(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))


def review(rule: Comparison, fit: Fit, baseline: Baseline, sites: pd.Index) -> Bools:
    """Refuse or report unsound thresholds, and return the sites whose seasons set them aside."""
    observed = fit.observed > 0
    tied = fit.tied > 0
    if tied.any():
        cause = (
            f'"{rule}" selects {np.median(fit.tied[tied]):.0%} of the values at '
            f"{_some(sites, tied, observed)}, because many equal the percentile, as on dry days."
        )
        remedy = (
            'Take the percentile among the other values, as with `among="> 0"` for wet days, or '
            f"use {'>, ' * (rule.operator == '>=')}a fixed threshold or a longer `step=`."
        )
        _refuse_or_note(tied.sum() > _FEW * observed.sum(), cause, remedy)
    lacking = (fit.unjudged > 0) & ~tied
    partial = _seasonal_sites(fit, baseline, sites, observed & ~lacking & ~tied)
    unjudged = np.where(partial, fit.observed, fit.unjudged * lacking)
    if unjudged.any():
        cause = (
            f'"{rule}" has no threshold for {counted(unjudged.sum(), "observed cell")} at '
            f"{_some(sites, unjudged > 0, observed)}, where too little of the baseline is observed."
        )
        remedy = (
            "A percentile needs most of the baseline at each time of year, and some values that "
            "meet any `among=`. Give a `baseline=` that the record covers, or a fixed threshold."
        )
        _refuse_or_note(bool((unjudged == fit.observed)[~tied].all()), cause, remedy)
    return partial


def _seasonal_sites(fit: Fit, baseline: Baseline, sites: pd.Index, judged: Bools) -> Bools:
    """Return the sites that lack a season which others have, and refuse if that is the pattern."""
    timeline = baseline.timeline
    years = timeline.years_in(baseline.steps)
    if baseline.day_window is not None or years < 1 or len(sites) < 2 or not judged.any():
        return np.zeros(len(sites), bool)
    months = fit.monthly[judged].any(axis=0)
    steps = np.bincount(timeline.years_and_months[1][baseline.steps], minlength=12) * months
    least = _LEAST_COVERAGE * fit.monthly.sum(axis=1, keepdims=True) * steps / steps.sum()
    lacks = around(fit.monthly, SEASON_MONTHS) < around(least, SEASON_MONTHS)
    partial: Bools = judged & lacks.any(axis=1)
    recurring = fit.span / timeline.axis.steps * timeline.years_in(slice(None)) > 1
    if (partial & recurring).sum() > _FEW * judged.sum():
        typical = (fit.monthly > least)[partial & recurring].mean(axis=0)
        shared = (np.flatnonzero(typical > 1 - _FEW) + 1).tolist()
        remedy = f'Keep the months that they share with `season="{season_name(shared)}"`, or judge'
        raise InputError(
            f"Some seasons are not observed at {_some(sites, partial, judged)}, so the sites' "
            f"percentiles cannot be compared. {remedy if shared else 'Judge'} each time of year "
            "by itself with `day_window=31`."
        )
    return partial


def _refuse_or_note(refuse: bool, cause: str, remedy: str) -> None:
    if refuse:
        raise InputError(f"{cause} {remedy}")
    warn(f"{cause} Those cells are missing. {remedy}")


def _some(sites: pd.Index, chosen: Bools, among: Bools) -> str:
    return f"{chosen.sum():,} of {counted(among.sum(), 'site')} ({listing(sites[chosen], 3)})"

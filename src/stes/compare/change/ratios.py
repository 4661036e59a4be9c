"""Tests and intervals for a change in a ratio of yearly totals, such as steps for each event.

`totals` holds the numerators and then the denominators, by site and year. The years before the
change come first. A year with a denominator of 0 is unknown at that site.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from stes.chance import benjamini_hochberg, permutation_p
from stes.compare.change.years import FEWEST_YEARS
from stes.runtime import Bools, Client, Floats, Ints, parallel_map, slices

RESAMPLES = 999
_BATCH, _ENOUGH_MATCHES = 1_000, 30
_SITES_PER_TASK = 500
_FEWEST_PERMUTATIONS, _MOST_PERMUTATIONS, _PERMUTATIONS_PER_SITE = 9_999, 99_999, 400


class Compared(NamedTuple):
    """One measure's `compare_ratios`, at each site and for the tested sites together."""

    sites: pd.DataFrame
    overall: pd.Series
    pooled: Floats
    """The totals of the tested sites together."""


def compare_measure(
    totals: Floats, before: int, seed: int, client: Client, *, as_odds: bool = False
) -> Compared:
    """Test for a change in a ratio, at each site and over all. A share may be given `as_odds`."""

    def tested(totals: Floats, most: int, client: Client) -> pd.DataFrame:
        inflation = variance_inflation(totals, before)
        return compare_ratios(totals, before, inflation, most, seed, client, as_odds)

    most = max(_PERMUTATIONS_PER_SITE * totals.shape[1], _FEWEST_PERMUTATIONS)
    sites = tested(totals, min(most, _MOST_PERMUTATIONS), client)
    together = pooled(totals, sites["p"].notna().to_numpy())
    return Compared(sites, tested(together, _FEWEST_PERMUTATIONS, None).iloc[0], together)


def set_q(maps: list[pd.DataFrame], overall: pd.DataFrame) -> None:
    """Give every test a q that allows for the sites of its map, and for all maps and overall tests.

    A map's lowest false discovery rate is Simes' p-value for the map as a whole. Those and the
    overall p-values are adjusted together, and no site's q is below that of its map.
    """
    for table in maps:
        table["q"] = benjamini_hochberg(table["p"])
    adjusted = benjamini_hochberg([*(table["q"].min() for table in maps), *overall["p"]])
    for table, least in zip(maps, adjusted, strict=False):
        table["q"] = np.maximum(table["q"], least)
    overall["q"] = adjusted[len(maps) :]


def with_overall(sites: pd.DataFrame, overall: pd.DataFrame) -> pd.DataFrame:
    """Return a table by site, with the figures for all sites together in its `attrs`."""
    sites.attrs["overall"] = {name: row.dropna().to_dict() for name, row in overall.iterrows()}
    return sites


def compare_ratios(
    totals: Floats,
    before: int,
    inflation: float,
    permutations: int,
    seed: int,
    client: Client,
    as_odds: bool = False,
) -> pd.DataFrame:
    """Tabulate each site's ratio `before` and `after`, their `ratio` with its interval, and `p`.

    `inflation` is the factor by which persistence from year to year raises the variance.
    """
    tasks = [totals[:, rows] for rows in slices(totals.shape[1], _SITES_PER_TASK)]
    shared = before, inflation, permutations, seed, as_odds
    parts = parallel_map(_compared, tasks, *shared, label="Permuting years", client=client)
    columns = ["before", "after", "ratio", "low", "high", "p"]
    return pd.DataFrame(np.vstack(list(parts)), columns=columns)


def variance_inflation(totals: Floats, before: int) -> float:
    """Estimate how much the sites' mean lag-one autocorrelation raises the variance of a mean.

    A steady trend looks like persistence, and would hide itself the better, the steeper it is. So
    the autocorrelation is at most that about each side's own trend line, plus its standard error.
    """
    sides, years = np.split(totals, [before], axis=2), (totals[1] > 0).sum(axis=1)
    about_means = np.hstack([_residuals(side) for side in sides])
    varies = ((about_means**2).sum(axis=1) > 1e-18) & (years > 2 * FEWEST_YEARS)
    if not varies.any():
        return 1
    about_lines = np.hstack([_detrended(side[:, varies]) for side in sides])
    years = years[varies]
    # Each mean or slope that is taken out lowers the autocorrelation by about 1 / years.
    memory = np.mean(_lag_one(about_means[varies]) + 2 / years)
    most = np.mean(_lag_one(about_lines) + 4 / years + years**-0.5)
    memory = np.clip(min(memory, most), 0, 0.8)
    return float((1 + memory) / (1 - memory))


def _lag_one(residuals: Floats) -> Floats:
    products = (residuals[:, 1:] * residuals[:, :-1]).sum(axis=1)
    return np.asarray(products / ((residuals**2).sum(axis=1) + 1e-18))


def _detrended(totals: Floats) -> Floats:
    """Return each year's residual from a straight line through the site's yearly ratios."""
    residuals = _residuals(totals)
    years = _residuals(np.array([totals[1] * np.arange(totals.shape[2]), totals[1]]))
    slopes = (residuals * years).sum(axis=1) / ((years**2).sum(axis=1) + 1e-18)
    return np.asarray(residuals - slopes[:, None] * years)


def quotient(totals: Floats) -> Floats:
    """Divide numerators by denominators, with NaN where the denominator is not positive."""
    return np.asarray(totals[0] / np.where(totals[1] > 0, totals[1], np.nan))


def pooled(totals: Floats, is_tested: Bools) -> Floats:
    """Pool the tested sites into one, so that it does not matter which of them report in a year.

    Each site's denominator is weighted by its own ratio over the whole record, as in indirect
    standardisation.
    """
    totals = totals[:, is_tested]
    own, overall = quotient(totals.sum(axis=2)), quotient(totals.sum(axis=(1, 2)))
    if (own >= 0).all() and overall > 0:
        totals = np.array([totals[0], totals[1] * own[:, None] / overall])
    else:
        totals = np.array([totals[0] - totals[1] * (own[:, None] - overall), totals[1]])
    return np.asarray(totals.sum(axis=1, keepdims=True))


def _compared(
    totals: Floats, before: int, inflation: float, permutations: int, seed: int, as_odds: bool
) -> Floats:
    sides = np.split(totals, [before], axis=2)
    means = np.array([quotient(side.sum(axis=2)) for side in sides])
    rng = np.random.default_rng([seed, 0])
    resampled = np.array([quotient(side @ _draws(side.shape[2], rng)) for side in sides])
    if as_odds:
        with np.errstate(divide="ignore"):
            means, resampled = (each / np.maximum(1 - each, 0) for each in (means, resampled))
    ratio, ratios = _ratio(*means), np.sort(_ratio(*resampled), axis=1)
    last = np.maximum((~np.isnan(ratios)).sum(axis=1, keepdims=True) - 1, 0)
    bounds = np.take_along_axis(ratios, np.rint(last * [0.025, 0.975]).astype(np.int64), axis=1)
    years = np.column_stack([(side[1] > 0).sum(axis=1) for side in sides])
    p = np.full(len(years), np.nan)
    for sizes in np.unique(years[years.min(axis=1) >= FEWEST_YEARS], axis=0):
        rows = (years == sizes).all(axis=1)
        known = totals[:, rows][:, totals[1, rows] > 0].reshape(2, -1, sizes.sum())
        p[rows] = _permutation_p(known, sizes, inflation, permutations, seed)
    bounds[np.isnan(p)] = np.nan
    return np.column_stack([*means, ratio, bounds, p])


def _draws(years: int, rng: np.random.Generator) -> Floats:
    """Count how often each year is drawn, in each bootstrap resample."""
    return rng.multinomial(years, np.full(years, 1 / years), RESAMPLES).T.astype(np.float64)


def _ratio(before: Floats, after: Floats) -> Floats:
    """Divide after by before, with NaN where their signs differ or both are 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.where(before * after < 0, np.nan, np.abs(after / before)))


def _residuals(totals: Floats) -> Floats:
    """Return by how much each year's numerator exceeds what the site's overall ratio gives."""
    return np.asarray(totals[0] - np.nan_to_num(quotient(totals.sum(axis=2)))[:, None] * totals[1])


def _permutation_p(totals: Floats, sizes: Ints, inflation: float, most: int, seed: int) -> Floats:
    """Test sites with the same numbers of known years on each side, by permuting those years.

    A site stops once enough permutations have matched it (Besag and Clifford 1991).
    """
    residuals = _residuals(totals)
    residuals[np.abs(residuals) <= 1e-9 * np.abs(totals[0])] = 0
    terms = np.array([residuals, residuals**2, totals[1] / totals[1].sum(axis=1, keepdims=True)])
    is_after = np.repeat([0.0, 1.0], sizes)
    real = _studentized(terms, is_after[:, None]) / inflation * (1 - 1e-9)
    rng = np.random.default_rng([seed, *sizes.tolist()])
    matches, drawn = np.zeros((2, len(real)))
    for batch in slices(most, _BATCH):
        if not (going := matches < _ENOUGH_MATCHES).any():
            break
        labels = rng.permuted(np.tile(is_after, (batch.stop - batch.start, 1)), axis=1)
        matches[going] += (_studentized(terms[:, going], labels.T) >= real[going]).sum(axis=1)
        drawn[going] = batch.stop
    return np.asarray(np.maximum(permutation_p(matches, drawn), least_p(*sizes)))


def least_p(before: int, after: int) -> float:
    """Return the smallest two-sided p-value that permuting so many years can give."""
    return (1 + (before == after)) / math.comb(before + after, before)


def _studentized(terms: Floats, is_after: Floats) -> Floats:
    """Return the squared sum of the later years' residuals over its variance, for each labelling.

    Each side has its own variance, as in Welch's test.
    """
    sums, squares, share = terms @ is_after
    others = terms[1].sum(axis=1, keepdims=True) - squares
    return np.asarray(sums**2 / ((1 - share) ** 2 * squares + share**2 * others + 1e-300))

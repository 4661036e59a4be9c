"""Which pairs of sites are more alike than their seasons and persistence explain?"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from stes.compare.engine.request import Events, Weights, forward_steps, id_order, request
from stes.compare.inference.surrogates import MIN_YEARS, Shuffler
from stes.compare.inference.trials import Trials
from stes.model import seed_of, share, whole, whole_or_none
from stes.model.time import DAY, Clock, Duration
from stes.runtime import Client, Floats, InputError, counted, fits_in_memory, warn

_PAIR_BYTES = 160
_GROWTH = 16
"""How many times more surrogates an undecided pair gets in each round."""


def significance(
    events: Events,
    *,
    surrogates: int = 999,
    max_surrogates: int | None = 10_000_000,
    max_q: float | None = 0.05,
    period: Duration | None = None,
    measure: str = "binary",
    lag: Duration = 0,
    tolerance: Duration = 0,
    min_union: int = 1,
    weights: Weights = None,
    seed: int = 0,
    client: Client = None,
) -> pd.DataFrame:
    """Test each pair's similarity against surrogates that keep seasons and persistence.

    A surrogate permutes the whole years of each site that has at least 8. Other sites are shifted
    circularly: by whole years, give or take 10 days, or by any amount in a record of under two
    years. `attrs["surrogates"]` says which was used.

    Parameters
    ----------
    surrogates
        How many every pair gets.
    max_surrogates, max_q
        A pair that no surrogate matches gets more, until one does, its q is at most `max_q`, or it
        has had `max_surrogates`. With `max_q=None`, no pair gets more. All pairs are returned.
    period
        The steps in a year, or in another cycle to keep. Dates need none.
    seed
        The same seed gives the same result, on any number of threads or workers.
    events, measure, lag, tolerance, min_union, weights, client
        As in `similarity`.

    Returns
    -------
    A row for each pair (with a lag, for each direction), most significant first: `site`, `other`,
    `similarity`; `p`, which is (1 + surrogates at least as similar) / (1 + surrogates); `q`, its
    Benjamini-Hochberg false discovery rate; and the number of `surrogates` behind p. Pairs of
    unknown similarity come last, untested.

    Examples
    --------
    >>> from stes import EventMatrix
    >>> rain = np.random.default_rng(0).random((3, 3650)) < 0.1
    >>> rain[2] |= rain[0]
    >>> pairs = significance(EventMatrix.from_array(rain), period=365)
    >>> pairs.query("q <= 0.05")[["site", "other", "p", "q"]]
       site  other      p      q
    0     0      2  0.001  0.003
    """
    asked = request(
        events, measure=measure, lag=lag, tolerance=tolerance, min_union=min_union, weights=weights
    )
    matrix, surrogates = asked.rows, whole("surrogates", surrogates)
    most = whole_or_none("max_surrogates", max_surrogates) or math.inf
    max_q = None if max_q is None else share("max_q", max_q, zero=False)
    cycle = None if period is None else forward_steps(matrix, "period", period, 2)
    sites = matrix.sites[order := id_order(matrix.sites)]
    if len(sites) < 2 or not matrix.shape[1]:
        raise InputError("A test of pairs needs at least two sites, and some steps.")
    pair_count = len(sites) * (len(sites) - 1) // (1 + asked.comparison.symmetric)
    advice = "Choose fewer sites with `EventMatrix.select`."
    fits_in_memory(pair_count * _PAIR_BYTES, f"Testing {pair_count:,} pairs", advice)

    symmetric = asked.comparison.symmetric
    comparison = replace(asked.comparison.sites(order, order), symmetric=symmetric)
    shuffler = Shuffler.of(matrix, [variable.rows for variable in comparison.variables], cycle)
    if not shuffler.seasonal and _spans_seasons(matrix.edges):
        warn("Surrogates cannot keep the seasons of under two years, so p may be too small.")
    if max_q is not None and shuffler.variety < 1 / max_q:
        warn(
            f"The record is too short to tell any pair from chance: a site has only "
            f"{counted(shuffler.variety, 'surrogate')}. If it has {MIN_YEARS} or more independent "
            "pieces, such as days, give their length as `period=`."
        )
    trials = Trials(replace(comparison, min_union=1), shuffler, seed_of(seed))
    pairs = _first_round(comparison.square(client), trials, surrogates, client)
    while max_q is not None and _another_round(pairs, trials, most, max_q, client):
        pass
    pairs = pairs.sort_values(
        ["p", "similarity", "site", "other"], ascending=[True, False, True, True], ignore_index=True
    )
    table = pairs.assign(site=sites[pairs["site"]], other=sites[pairs["other"]])
    table = table[["site", "other", "similarity", "p", "q", "surrogates"]]
    table.attrs["surrogates"] = str(shuffler)
    return table


def _spans_seasons(edges: pd.Index) -> bool:
    clock = Clock.of(edges)
    return not clock.numeric and 90 < float(np.ptp(clock.ticks(edges[[0, -1]]))) / DAY < 730


def _first_round(real: Floats, trials: Trials, surrogates: int, client: Client) -> pd.DataFrame:
    """The pairs, by their sites' positions, with the `matches` among their `surrogates`."""
    matches = trials.all_pairs(real, surrogates, client)
    listed = ~np.eye(len(real), dtype=bool)
    if trials.comparison.symmetric:
        listed, matches = np.triu(listed), matches.T
    rows, columns = np.nonzero(listed)
    values = real[listed]
    pairs = pd.DataFrame({"site": rows, "other": columns, "similarity": values})
    pairs["matches"] = matches[listed]
    pairs["surrogates"] = np.where(np.isnan(values), 0, surrogates)
    _rate(pairs)
    return pairs


def _rate(pairs: pd.DataFrame) -> None:
    """Set p and q from the counts."""
    tested = pairs["surrogates"].to_numpy() > 0
    p = np.where(tested, (1 + pairs["matches"]) / (1 + pairs["surrogates"]), np.nan)
    q = p.copy()
    # Benjamini and Hochberg's steps, since scipy.stats takes longer to import than a small test.
    falling = np.flatnonzero(tested)[np.argsort(-p[tested])]
    q[falling] = np.minimum.accumulate(p[falling] * len(falling) / np.arange(len(falling), 0, -1))
    pairs["p"], pairs["q"] = p, q


def _another_round(
    pairs: pd.DataFrame, trials: Trials, most: float, max_q: float, client: Client
) -> bool:
    """Test again the undecided pairs that have had fewest surrogates, if any may have more."""
    undecided = pairs[(pairs["matches"] == 0) & (pairs["q"] > max_q)]
    if undecided.empty:
        return False
    fewest = int(undecided["surrogates"].min())
    # With this many and no match, a pair reaches `max_q` even if it is the only one to do so.
    enough = pairs["p"].count() / max_q
    side = math.isqrt(int(min(_GROWTH * fewest, enough))) + 1
    side = math.isqrt(int(min(side**2, most + 1)))
    if side**2 - 1 <= fewest:
        warn(
            f"No surrogate matched {counted(len(undecided), 'pair')} whose q is still above "
            f"{max_q:g}. Raise `max_surrogates=` to decide them."
        )
        return False
    again = undecided[undecided["surrogates"] == fewest]
    rows, columns, real = (again[name].to_numpy() for name in ("site", "other", "similarity"))
    pairs.loc[again.index, "matches"] = trials.some_pairs(rows, columns, real, side, client)
    pairs.loc[again.index, "surrogates"] = side**2 - 1
    _rate(pairs)
    return True

"""Surrogate tests of whether pairs of sites are more alike than seasons and persistence explain."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from stes.chance import benjamini_hochberg, permutation_p
from stes.compare.engine.request import Events, Weights, forward_steps, id_order, request
from stes.compare.inference.null_distribution import NullDistribution
from stes.compare.inference.surrogates import MIN_YEARS, SurrogateGenerator
from stes.compare.square import MIN_UNION
from stes.model import seed_of, share, whole, whole_or_none
from stes.model.time import DAY, Clock, Duration
from stes.runtime import Client, Floats, InputError, counted, fits_in_memory, warn

_PAIR_BYTES = 160
_GROWTH = 16
"""The factor by which an undecided pair's number of surrogates grows in each round."""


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
    min_union: int = MIN_UNION,
    weights: Weights = None,
    seed: int = 0,
    client: Client = None,
) -> pd.DataFrame:
    """Test each pair's similarity against a null distribution from surrogate records.

    A surrogate is a randomised record that keeps a site's seasons and persistence, but not its
    timing relative to other sites.

    A site with at least 8 years has its whole years permuted. Other sites are shifted
    circularly: by whole years, give or take 10 days, or by any amount in a record of under two
    years. `attrs["surrogates"]` says which was used.

    Parameters
    ----------
    events
        An `EventMatrix`, or a list or dict of them to pool, as in `stes.similarity`.
    surrogates
        The number of surrogates that every pair is tested against at first.
    max_surrogates, max_q
        A pair that is more similar than all its surrogates is tested against more, until one is as
        similar, its q is at most `max_q`, or it has had `max_surrogates`. With `max_q=None`, no
        pair gets more. All pairs are returned.
    period
        The number of steps in a year, or in another cycle to keep. It is not needed with dates.
    measure
        The similarity measure, as in `stes.similarity`. The default, "binary", is the Jaccard
        index.
    lag
        Compare each site's step t with the other's step t + `lag`. In steps, or a duration.
    tolerance
        Match events one to one when at most this far apart. For the binary measure only.
    min_union
        The fewest steps with an event at either site that a pair needs to have a similarity.
    weights
        The weights of pooled variables, as a list or a dict. They are equal by default.
    seed
        The same seed gives the same result, on any number of threads or workers.
    client
        A Dask client to run the work on. By default it runs on this machine's threads.

    Returns
    -------
    A row for each pair (with a lag, for each direction), most significant first: `site`, `other`,
    `similarity`; `p`, which is (1 + surrogates at least as similar) / (1 + surrogates); `q`, its
    Benjamini-Hochberg false discovery rate; and the number of `surrogates` behind p. Pairs of
    unknown similarity come last, untested.

    References
    ----------
    Benjamini and Hochberg (1995), Controlling the false discovery rate: a practical and powerful
    approach to multiple testing.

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
    generator = SurrogateGenerator.of(
        matrix, [variable.rows for variable in comparison.variables], cycle
    )
    if not generator.seasonal and _spans_seasons(matrix.edges):
        warn("Surrogates cannot keep the seasons of under two years, so p may be too small.")
    if max_q is not None and generator.distinct_surrogates < 1 / max_q:
        warn(
            f"The record is too short to tell any pair from chance: a site has only "
            f"{counted(generator.distinct_surrogates, 'surrogate')}. If it has {MIN_YEARS} or more "
            "independent pieces, such as days, give their length as `period=`."
        )
    null = NullDistribution(replace(comparison, min_union=1), generator, seed_of(seed))
    pairs = _first_round(comparison.square(client), null, surrogates, client)
    while max_q is not None and _another_round(pairs, null, most, max_q, client):
        pass
    pairs = pairs.sort_values(
        ["p", "similarity", "site", "other"], ascending=[True, False, True, True], ignore_index=True
    )
    table = pairs.assign(site=sites[pairs["site"]], other=sites[pairs["other"]])
    table = table[["site", "other", "similarity", "p", "q", "surrogates"]]
    table.attrs["surrogates"] = str(generator)
    return table


def _spans_seasons(edges: pd.Index) -> bool:
    clock = Clock.of(edges)
    return not clock.numeric and 90 < float(np.ptp(clock.ticks(edges[[0, -1]]))) / DAY < 730


def _first_round(
    real: Floats, null: NullDistribution, surrogates: int, client: Client
) -> pd.DataFrame:
    """Test every pair once, and return a table of the pairs with their p and q.

    Sites are given by position. `matches` counts the surrogates at least as similar as the pair.
    """
    matches = null.all_pairs(real, surrogates, client)
    listed = ~np.eye(len(real), dtype=bool)
    if null.comparison.symmetric:
        listed, matches = np.triu(listed), matches.T
    rows, columns = np.nonzero(listed)
    values = real[listed]
    pairs = pd.DataFrame({"site": rows, "other": columns, "similarity": values})
    pairs["matches"] = matches[listed]
    pairs["surrogates"] = np.where(np.isnan(values), 0, surrogates)
    _set_p_and_q(pairs)
    return pairs


def _set_p_and_q(pairs: pd.DataFrame) -> None:
    """Set each pair's p-value and Benjamini-Hochberg q-value from its surrogate counts."""
    pairs["p"] = permutation_p(pairs["matches"], pairs["surrogates"])
    pairs["q"] = benjamini_hochberg(pairs["p"])


def _another_round(
    pairs: pd.DataFrame, null: NullDistribution, most: float, max_q: float, client: Client
) -> bool:
    """Retest undecided pairs with more surrogates, and return whether any was retested.

    A pair is undecided if it is more similar than all its surrogates, yet its q is above `max_q`.
    """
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
    pairs.loc[again.index, "matches"] = null.some_pairs(rows, columns, real, side, client)
    pairs.loc[again.index, "surrogates"] = side**2 - 1
    _set_p_and_q(pairs)
    return True

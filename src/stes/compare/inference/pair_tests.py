"""Tests of whether pairs of sites are more related than seasons, trends and persistence explain."""

import pandas as pd

from stes.compare.engine.request import Events, Weights, request
from stes.compare.inference.null_distribution import NullDistribution
from stes.compare.inference.rounds import MAX_SURROGATES, Rounds
from stes.compare.square import MIN_UNION
from stes.model.time import Duration
from stes.runtime import Client


def significance(
    events: Events,
    other: Events | None = None,
    *,
    surrogates: int = 999,
    max_surrogates: int | None = MAX_SURROGATES,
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

    A surrogate keeps a site's seasons, trend, daily and weekly rhythm, persistence and gaps, but
    not its timing relative to other sites. It permutes blocks of the same season among a few
    neighbouring years, or among neighbouring weeks in a record of under two years. The events'
    autocorrelation decides the length of a block. `attrs["surrogates"]` says what was used.

    Parameters
    ----------
    events
        An `EventMatrix`, or a list or dict of them to pool, as in `stes.similarity`.
    other
        A second set of sites, or another variable at the same sites. Each of its sites is tested
        with each site of `events`, over the steps that both records have.
    surrogates
        The number of surrogates that every pair is tested against at first.
    max_surrogates, max_q
        A pair that is more similar than all its surrogates is tested against more, until one is as
        similar, its q is at most `max_q`, or it has had `max_surrogates`. With `max_q=None`, no
        pair gets more. All pairs are returned.
    period
        The number of steps in a year, or in another cycle to keep. It is not needed with dates.
        With plain numbers it defaults to the slowest cycle that the events show.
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
    `similarity`; the similarity `expected` by chance; `p`, which is (1 + surrogates at least as
    similar) / (1 + surrogates); `q`, its Benjamini-Hochberg false discovery rate; and the number of
    `surrogates` behind p. Pairs of unknown similarity come last, untested.

    References
    ----------
    Benjamini and Hochberg (1995), Controlling the false discovery rate: a practical and powerful
    approach to multiple testing.

    Examples
    --------
    >>> import numpy as np
    >>> from stes import EventMatrix
    >>> rain = np.random.default_rng(0).random((3, 3650)) < 0.1
    >>> rain[2] |= rain[0]
    >>> pairs = significance(EventMatrix.from_array(rain), period=365)
    >>> pairs.query("q <= 0.05")[["site", "other", "p", "q"]]
       site  other      p      q
    0     0      2  0.001  0.003
    """
    asked = request(
        events,
        other,
        measure=measure,
        lag=lag,
        tolerance=tolerance,
        min_union=min_union,
        weights=weights,
    )
    rounds = Rounds.of(surrogates, max_surrogates, max_q)
    null = NullDistribution.of(asked, period=period, seed=seed)
    pairs = rounds.test_all(null, asked.is_square, client)
    ends = ["column", "row"] if null.statistic.symmetric else ["row", "column"]
    pairs = pairs.sort_values(["p", "value", *ends], ascending=[True, False, True, True])
    sites = zip(asked.labels.items(), null.positions, ends, strict=True)
    named = {name: ids[positions[pairs[end]]] for (name, ids), positions, end in sites}
    table = pairs.assign(**named, similarity=pairs["value"]).reset_index(drop=True)
    table = table[["site", "other", "similarity", "expected", "p", "q", "surrogates"]]
    table.attrs["surrogates"] = str(null)
    return table

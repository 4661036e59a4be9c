"""Precursors: whether one kind of event tends to come shortly before another."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import ndtr

from stes.chance import benjamini_hochberg, permutation_p
from stes.compare.engine.cells import Cells
from stes.compare.engine.comparison import Comparison
from stes.compare.engine.overlaps import overlaps
from stes.compare.engine.request import forward_steps, one_matrix, request
from stes.compare.inference.null_distribution import (
    NullDistribution,
    Statistic,
    at_least,
    rectangle,
    shuffling,
)
from stes.compare.inference.rounds import Rounds
from stes.compare.places import Places
from stes.compare.timing.rates import window
from stes.model.matrix import EventMatrix, bits, runs
from stes.model.space import Distance, Space
from stes.model.time import Duration
from stes.runtime import Client, Floats, InputError, Ints, Words, listing, parallel_map, slices

_MOST_LEAD_TIMES, _LEAD_TIME_DRAWS = 30, 20
_POOLED_WORDS = 2**20
"""The most words of all versions of the sites in one task of the pooled test."""


def precursors(
    leader: EventMatrix,
    follower: EventMatrix,
    *,
    within: Duration,
    distance: Distance | None = None,
    onsets: bool = True,
    surrogates: int = 999,
    period: Duration | None = None,
    seed: int = 0,
    client: Client = None,
) -> pd.DataFrame:
    """Test, site by site, whether the follower's events begin shortly after the leader's.

    A follower is *preceded* if a leader began from 1 step to `within` before it. Followers whose
    window has a step that was not observed are left out. Chance is the null model of
    `stes.significance`, which keeps the seasons, trends and persistence of both.

    Events come in clusters, so rain is also more common than chance after a flood. A precursor must
    therefore pass a second test: that it comes before the follower more often than after it. `p` is
    the larger of the two.

    Parameters
    ----------
    leader, follower
        Two `EventMatrix`, such as heavy rain and floods. The steps that both have are used.
    within
        The longest delay, in steps or as a duration.
    distance
        Count a leader at any site this near, such as "30km". A step is then observed if it is at
        any of them. By default a leader must be at the follower's own site, matched by id.
    onsets
        Whether a run of event steps counts once, at its first step.
    surrogates, period, seed
        The test against chance, as in `stes.significance`.
    client
        A Dask client to run the work on. By default it runs on this machine's threads.

    Returns
    -------
    A row for each `site` of the follower: its `followers`, how many were `preceded`, how many had
    a leader as soon after them (`reversed`), how many were `expected` to be preceded by chance,
    the `ratio` of preceded to expected, `p`, and the false discovery rate `q` over the sites.
    `attrs["pooled"]` has the same for all sites together, without q. Its surrogates move all sites
    alike, so that one storm at many sites is one piece of evidence. `attrs["surrogates"]`
    describes the null model.

    References
    ----------
    Donges, Schleussner, Siegmund and Donner (2016), Event coincidence analysis for quantifying
    statistical interrelationships between event time series, section 2.

    Examples
    --------
    >>> rain = np.random.default_rng(0).random((1, 3650)) < 0.02
    >>> floods = EventMatrix.from_array(np.roll(rain, 2))
    >>> found = precursors(EventMatrix.from_array(rain), floods, within=3)
    >>> found[["site", "followers", "preceded", "q"]]
       site  followers  preceded      q
    0     0         81        81  0.001
    """
    rounds = Rounds.of(surrogates)
    null, reach = _null(leader, follower, within, distance, onsets, period, seed)
    (variable,) = null.comparison.variables
    met, known = _windows(variable.rows, 1, reach)
    followers, preceded = (bits.count(variable.columns.events & each) for each in (known, met))
    own = np.arange(len(followers))
    tests = rounds.test(null, (own, own), _divided(preceded, followers), client)
    after, known_after = _windows(variable.rows, -reach, -1)
    events, layout = variable.columns.events & known & known_after, null.models[1].layout
    surplus = layout.count(events & met) - layout.count(events & after)

    counts = {"followers": followers, "preceded": preceded}
    counts["reversed"] = bits.count(variable.columns.events & after)
    table = pd.DataFrame({**counts, "expected": tests["expected"] * followers})
    table["ratio"] = table["preceded"] / table["expected"]
    table["p"] = np.maximum(tests["p"], _direction_p(surplus))
    table["q"] = benjamini_hochberg(table["p"])

    sums = table[[*counts, "expected"]].sum()
    pooled = {name: int(sums[name]) for name in counts} | {"expected": float(sums["expected"])}
    pooled["ratio"] = float((sums[["preceded"]] / sums["expected"]).iloc[0])
    p = _pooled_p(null, rounds.surrogates, client) if followers.any() else np.nan
    pooled["p"] = float(np.maximum(p, _direction_p(surplus.sum(axis=0))))
    table = table.iloc[np.argsort(null.positions[1])].reset_index(drop=True)
    table.insert(0, "site", follower.sites)
    table.attrs = {"pooled": pooled, "surrogates": str(null)}
    return table


def lead_times(
    leader: EventMatrix,
    follower: EventMatrix,
    *,
    within: Duration,
    distance: Distance | None = None,
    onsets: bool = True,
    period: Duration | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Estimate the probability that a follower begins soon, with and without a leader.

    This is the forecaster's view of `precursors`, pooled over the sites. A step counts only if the
    leader was observed at it, and the follower throughout the lead time.

    Parameters
    ----------
    leader, follower, within, distance, onsets, period, seed
        As in `precursors`.

    Returns
    -------
    A row for each `lead` time in steps, up to `within`; at most 30, evenly spaced. `with_leader` is
    the share of the `leaders` after which a follower began within that time, and `without_leader`
    is the same share of the other steps. Leaders may simply come in the follower's season, so
    `expected` is the share after the same dates of neighbouring years.

    Examples
    --------
    >>> rain = np.random.default_rng(0).random((1, 3650)) < 0.02
    >>> floods = EventMatrix.from_array(np.roll(rain, 2))
    >>> lead_times(EventMatrix.from_array(rain), floods, within=2)["with_leader"].tolist()
    [0.0, 1.0]
    """
    null, reach = _null(leader, follower, within, distance, onsets, period, seed)
    (variable,), model = null.comparison.variables, null.models[1]
    leads = np.unique(np.linspace(1, reach, _MOST_LEAD_TIMES).round().astype(np.int64))
    leaders, followers = variable.rows, variable.columns
    quiet = runs.ones(leaders.steps) & ~leaders.events & ~leaders.gaps()
    rng, chance = np.random.default_rng(null.seed), np.zeros((2, len(leads)), np.int64)
    for _ in range(_LEAD_TIME_DRAWS):
        pieces = model.pieces(model.draw(rng, len(followers)), deranged=True)
        chance += _followed(leaders.events, shuffling(pieces)(followers), leads)
    real = _followed(leaders.events, followers, leads)
    shares = {
        "with_leader": _divided(*real),
        "without_leader": _divided(*_followed(quiet, followers, leads)),
        "expected": _divided(*chance),
    }
    return pd.DataFrame({"lead": leads, "leaders": real[1], **shares})


def _null(
    leader: EventMatrix,
    follower: EventMatrix,
    within: Duration,
    distance: Distance | None,
    onsets: bool,
    period: Duration | None,
    seed: int,
) -> tuple[NullDistribution, int]:
    """Return the null distribution of the share preceded, in which each site meets its leaders."""
    leader, follower = (
        each.onsets() if onsets else each for each in map(one_matrix, (leader, follower))
    )
    reach = min(forward_steps(follower, "within", within, 1), max(1, follower.shape[1]))
    asked = request(_leaders_of(follower, leader, distance), follower)
    statistic = Statistic(partial(_share_preceded, reach), 4 + leader.shape[1] / 2000, False, reach)
    return NullDistribution.of(asked, statistic, period=period, seed=seed), reach


def _leaders_of(
    follower: EventMatrix, leader: EventMatrix, distance: Distance | None
) -> EventMatrix:
    """Gather, at each of the follower's sites, the leader's events at that site or near it."""
    if distance is None:
        near = [[row] if row >= 0 else [] for row in leader.sites.get_indexer(follower.sites)]
    else:
        near = _near(follower, leader, distance)
    if not any(near):
        remedy = "Give a longer `distance=`." if distance is not None else "Give a `distance=`."
        raise InputError(
            f"No site of the follower ({listing(follower.sites)}) has one of the leader "
            f"({listing(leader.sites)}). {remedy}"
        )
    gaps, everything = Cells.of(leader).gaps(), runs.ones(leader.shape[1])
    return EventMatrix(
        event_bits=np.array([np.bitwise_or.reduce(leader.event_bits[rows]) for rows in near]),
        missing_bits=np.array([np.bitwise_and.reduce(gaps[rows]) for rows in near]) & everything,
        site_table=follower.site_table,
        edges=leader.edges,
    )


def _near(follower: EventMatrix, leader: EventMatrix, distance: Distance) -> list[list[int]]:
    """List, for each of the follower's sites, the positions of the leader's within a distance."""
    ours, theirs = Places.required(follower), Places.required(leader)
    if ours.lonlat != theirs.lonlat:
        raise InputError("The leader and the follower need the same kind of coordinates.")
    space = Space(ours.lonlat)
    points, sources = (space.cartesian(at.x.to_numpy(), at.y.to_numpy()) for at in (ours, theirs))
    radius = space.chord(space.distance("distance", distance)) * (1 + 1e-9)
    rows = leader.sites.get_indexer(theirs.x.index)
    found = dict(zip(ours.x.index, KDTree(sources).query_ball_point(points, radius), strict=True))
    return [rows[found.get(site, [])].tolist() for site in follower.sites]


def _windows(sources: Cells, least: int, most: int) -> tuple[Words, Words]:
    """Mark the steps that come `least` to `most` steps after an event, and all that are known."""
    steps = sources.steps
    known = runs.span(max(most, 0), steps + min(least, 0), steps)
    known = known & ~window(sources.gaps(), steps, least, most)
    return window(sources.events, steps, least, most) & known, known


def _divided(counts: Ints, totals: Ints) -> Floats:
    return np.asarray(counts / np.where(totals, totals, np.nan))


def _counts(comparison: Comparison, reach: int, joined: int = 1) -> Ints:
    """Count each column's followers that each row precedes, and all of them whose window is known.

    Each `joined` consecutive sites are counted as one.
    """
    (variable,) = comparison.variables
    followers = variable.columns.events.reshape(len(variable.columns) // joined, -1)
    marks = _windows(variable.rows, 1, reach)
    return np.array([overlaps(each.reshape(-1, followers.shape[1]), followers) for each in marks])


def _share_preceded(reach: int, comparison: Comparison) -> Floats:
    return _divided(*_counts(comparison, reach))


def _direction_p(surplus: Ints) -> Floats:
    """Test that leaders come before followers more often than after, by a sign-flip test.

    The last axis of `surplus` has the difference in each block. Blocks are independent, and without
    an order each is as likely to have either sign. The sum is then about normal.
    """
    deviation = np.maximum(np.linalg.norm(surplus, axis=-1), 1)
    return np.asarray(ndtr((1 - surplus.sum(axis=-1)) / deviation))


def _pooled_p(null: NullDistribution, surrogates: int, client: Client) -> float:
    """Test the share preceded at all sites together, which move alike in each of their versions."""
    rng, versions = np.random.default_rng(null.seed), rectangle(surrogates + 1)
    orders = [null.models[0].draw(rng, count) for count in versions]
    orders[0][0] = orders[1][0] = 0
    sites, words = null.comparison.variables[0].rows.events.shape
    tasks = slices(sites, max(1, _POOLED_WORDS // (words * sum(versions))))
    found = parallel_map(_pooled_counts, tasks, null, orders, label="Pooling sites", client=client)
    shares = _divided(*sum(found, np.zeros((2, *versions), np.int64)))
    real = null.models[0].layout.discounted(shares[0, 0], np.mean(shares))
    return float(permutation_p(at_least(shares, real).sum() - 1, surrogates))


def _pooled_counts(some: slice, null: NullDistribution, orders: list[Ints]) -> Ints:
    sites = np.arange(some.start, some.stop)
    copies = [np.tile(sites, len(each)) for each in orders]
    shuffles = [
        shuffling(model.sites(rows).pieces(each.repeat(len(sites), axis=0)))
        for model, rows, each in zip(null.models, copies, orders, strict=True)
    ]
    return _counts(null.comparison.sites(*copies).map(*shuffles), null.statistic.reach, len(sites))


def _followed(steps: Words, followers: Cells, leads: Ints) -> Ints:
    """Count, for each lead time, the marked `steps` that a follower follows, and all known."""
    windows = (_windows(followers, -lead, -1) for lead in leads.tolist())
    return np.array([[bits.count(steps & each).sum() for each in marks] for marks in windows]).T

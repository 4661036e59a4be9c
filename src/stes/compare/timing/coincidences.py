"""Event coincidence analysis and event synchronisation, as climate networks use them."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from stes.compare.engine import tiles
from stes.compare.engine.cells import Cells
from stes.compare.engine.overlaps import overlaps, row_counts
from stes.compare.engine.request import forward_steps, labels, one_matrix
from stes.compare.timing.timing_kernels import Timings, count_halves, trimmed
from stes.model import choice
from stes.model.matrix import EventMatrix, bits, locate, smear
from stes.model.time import Duration
from stes.runtime import Array, Client, Floats, Words

if TYPE_CHECKING:
    import xarray as xr

SYMMETRIES: dict[str, Callable[[Array, Array], Array]] = {
    "directed": lambda forth, _: forth,
    "mean": lambda forth, back: (forth + back) / 2,
    "max": np.maximum,
    "min": np.minimum,
    "sum": np.add,
    "difference": np.subtract,
}
"""The functions that combine a pair's values in its two directions, by `symmetry` name."""


def coincidence(
    events: EventMatrix,
    *,
    within: Duration,
    lag: Duration = 0,
    symmetry: str = "directed",
    client: Client = None,
) -> "xr.Dataset":
    """Compute event coincidence rates: how often events at one site follow those at another.

    Parameters
    ----------
    events
        An `EventMatrix`.
    within, lag
        An event follows another if it is from `lag` to `lag + within` later. Steps or durations.
    symmetry
        "directed", or the "mean", "max", "min", "sum" or "difference" of the two directions.
    client
        A Dask client, to work on a cluster.

    Returns
    -------
    `precursor`, the share of the other's events that follow one at the site; `trigger`, the share
    of the site's events that one at the other follows; and `around`, the share of the other's
    events that come `lag` after one at the site, give or take `within`.

    A share leaves out events whose window has a missing step. As in pyunicorn, it also leaves out
    those within `lag + within` of their site's first event (`precursor`), its last (`trigger`) or
    both (`around`), and the diagonal is 0. A share of no events is NaN.

    References
    ----------
    Donges, Schleussner, Siegmund and Donner (2016), Event coincidence analysis for quantifying
    statistical interrelationships between event time series.

    Examples
    --------
    >>> days = np.arange(100)
    >>> events = EventMatrix.from_array([days % 10 == 0, days % 20 == 2])
    >>> rates = coincidence(events, within=2).sel(site=0, other=1)
    >>> float(rates["precursor"]), round(float(rates["trigger"]), 2)
    (1.0, 0.56)
    """
    cells = Cells.of(one_matrix(events))
    reach = min(forward_steps(events, "within", within), cells.steps)
    delay = min(forward_steps(events, "lag", lag), cells.steps)
    compute = partial(_rates, cells, reach, delay)
    out = _directed(compute, 3, len(cells), 6 + cells.steps / 1000, symmetry, client)
    return tiles.dataset(("precursor", "trigger", "around"), out, labels(events, events))


def synchronization(
    events: EventMatrix,
    *,
    within: Duration | None = None,
    lag: Duration = 0,
    symmetry: str = "directed",
    client: Client = None,
) -> pd.DataFrame:
    """Compute the event synchronisation from each site to each other site.

    It counts the other's events that follow one at the site by at most half the shortest gap beside
    either event, over the geometric mean of the two sites' numbers of events. Simultaneous events
    count half in each direction, as do pairs with an event that also pairs the other way
    (Odenweller and Donner, 2020). A site's first and last events have no two gaps, and do not
    count. Nor do events at steps that the other site did not observe, though they bound gaps. The
    diagonal is 0, and a pair in which a site has no event is NaN.

    Parameters
    ----------
    events
        An `EventMatrix`.
    within
        The longest delay, however long the gaps. In steps, or a duration.
    lag
        Count the delay from this long after the site's event.
    symmetry
        As in `coincidence`. "sum" gives the strength of the link, and "difference" who leads.
    client
        A Dask client to run the work on. By default it runs on this machine's threads.

    Returns
    -------
    A DataFrame with a row for each leading `site` and a column for each following `other`.

    References
    ----------
    Quian Quiroga, Kreuz and Grassberger (2002), Event synchronization: a simple and fast method to
    measure synchronicity and time delay patterns.

    Odenweller and Donner (2020), Disentangling synchrony from serial dependency in paired-event
    time series.

    Examples
    --------
    >>> days = np.arange(100)
    >>> synchronization(EventMatrix.from_array([days % 10 == 0, days % 10 == 2]))
    other    0    1
    site
    0      0.0  1.0
    1      0.0  0.0
    """
    cells = Cells.of(one_matrix(events))
    delay = min(forward_steps(events, "lag", lag), cells.steps)
    reach = 2 * cells.steps if within is None else forward_steps(events, "within", within)
    compute = partial(_synchronized, cells, min(reach, 2 * cells.steps), delay)
    cost = 20 + cells.steps / 1000 + 2 * events.offsets[-1] / max(1, len(cells))
    out = _directed(compute, 1, len(cells), cost, symmetry, client)
    return pd.DataFrame(out[0], *labels(events, events).values(), copy=False)


def _directed(
    compute: Callable[[tiles.Tile], list[Floats]],
    layers: int,
    sites: int,
    cost: float,
    symmetry: str,
    client: Client,
) -> Floats:
    combine = SYMMETRIES[choice("symmetry", symmetry, SYMMETRIES)]
    out = tiles.assemble(
        compute, (sites, sites), cost, symmetric=False, client=client, layers=layers
    )
    for layer in out:
        np.fill_diagonal(layer, 0)
        layer[:] = combine(layer, layer.T)
    return out


def _synchronized(cells: Cells, within: int, lag: int, tile: tiles.Tile) -> list[Floats]:
    leaders = cells.sites(tile.rows).between(-lag, cells.steps)
    followers = cells.sites(tile.columns).between(0, cells.steps + lag)
    halves = np.empty((len(leaders), len(followers)), np.int64)
    timings = (
        _timings(leaders, within, twins_ahead=True),
        _timings(followers, within, twins_ahead=False),
    )
    count_halves(*timings, cells.missing is not None, halves)
    inner = (trimmed(some.events, 1, 1) for some in (leaders, followers))
    products = _count_products(leaders, followers, *inner)
    known = _count_products(leaders, followers, leaders.events, followers.events) > 0
    return [np.where(known, halves / 2 / np.sqrt(np.maximum(products, 1)), np.nan)]


def _timings(cells: Cells, within: int, *, twins_ahead: bool) -> Timings:
    sites, steps = locate(cells.events)
    # Where a site begins or ends there is no gap, and -1 keeps that event from pairing.
    gaps = np.pad(np.where(np.diff(sites), -1, np.diff(steps)), 1, constant_values=-1)[
        : len(steps) + 1
    ]
    reach = np.minimum(np.minimum(gaps[:-1], gaps[1:]) // 2, within)
    gap, beside = (gaps[1:], np.roll(reach, -1)) if twins_ahead else (gaps[:-1], np.roll(reach, 1))
    twin = np.where(gap == 2 * beside, beside, 0)
    kept = reach >= 0
    starts = np.searchsorted(sites[kept], np.arange(len(cells) + 1))
    steps, reach, twin = (column[kept].astype(np.int32) for column in (steps, reach, twin))
    return Timings(starts, steps, reach, twin, cells.gaps())


def _count_products(leaders: Cells, followers: Cells, ours: Words, theirs: Words) -> Floats:
    """Multiply each pair's two event counts, using only steps that the other site observed."""
    our_counts = row_counts(ours)[:, None] - overlaps(ours, followers.gaps())
    return np.multiply(
        our_counts, row_counts(theirs) - overlaps(leaders.gaps(), theirs), dtype=float
    )


def _rates(cells: Cells, within: int, lag: int, tile: tiles.Tile) -> list[Floats]:
    leaders, followers = cells.sites(tile.rows), cells.sites(tile.columns)
    margin = lag + within + 1 if lag + within else 0
    late = trimmed(followers.events, margin, 0)
    early = trimmed(leaders.events, 0, margin)
    inner = trimmed(followers.events, margin, margin)
    return [
        _share_met(late, leaders, lag, lag + within).T,
        _share_met(early, followers, -lag - within, -lag),
        _share_met(inner, leaders, lag - within, lag + within).T,
    ]


def _share_met(events: Words, sources: Cells, least: int, most: int) -> Floats:
    """Return the share of each row's events that come `least` to `most` steps after a source's.

    Events whose window has a step that the source did not observe are left out.
    """

    met, counted = _reach(sources.events, sources.steps, least, most), row_counts(events)[:, None]
    if sources.missing is not None:
        unknown = _reach(sources.missing, sources.steps, least, most)
        met, counted = met & ~unknown, counted - overlaps(events, unknown)
    return np.asarray(overlaps(events, met) / np.where(counted, counted, np.nan))


def _reach(words: Words, steps: int, least: int, most: int) -> Words:
    """Mark every step that lies from `least` to `most` steps after a set bit."""
    widened = smear(bits.between(words, 0, steps + most - least), most - least)
    return bits.between(widened, -least, steps - least)

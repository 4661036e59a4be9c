"""Coincidence rates and event synchronisation between two sets of sites on the same steps."""

import numpy as np

from stes.compare.engine.cells import Cells
from stes.compare.engine.overlaps import overlaps, row_counts
from stes.compare.timing.timing_kernels import Timings, count_halves, trimmed
from stes.model.matrix import bits, locate, smear
from stes.runtime import Floats, Words

RATES = ("precursor", "trigger", "around")


def synchronized(leaders: Cells, followers: Cells, within: int, lag: int) -> Floats:
    """Return the event synchronisation from each leader to each follower."""
    leaders = leaders.between(-lag, leaders.steps)
    followers = followers.between(0, followers.steps + lag)
    gaps = leaders.missing is not None or followers.missing is not None
    halves = np.empty((len(leaders), len(followers)), np.int64)
    timings = (
        _timings(leaders, within, twins_ahead=True),
        _timings(followers, within, twins_ahead=False),
    )
    count_halves(*timings, gaps, halves)
    inner = (trimmed(some.events, 1, 1) for some in (leaders, followers))
    products = count_products(leaders, followers, *inner)
    known = count_products(leaders, followers, leaders.events, followers.events) > 0
    return np.where(known, halves / 2 / np.sqrt(np.maximum(products, 1)), np.nan)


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


def count_products(leaders: Cells, followers: Cells, ours: Words, theirs: Words) -> Floats:
    """Multiply each pair's two event counts, using only steps that the other site observed."""
    our_counts = row_counts(ours)[:, None] - overlaps(ours, followers.gaps())
    return np.multiply(
        our_counts, row_counts(theirs) - overlaps(leaders.gaps(), theirs), dtype=float
    )


def coincidence_rate(leaders: Cells, followers: Cells, within: int, lag: int, rate: str) -> Floats:
    """Return one of the `RATES` from each leader to each follower."""
    margin = lag + within + 1 if lag + within else 0
    if rate == "trigger":
        return _share_met(trimmed(leaders.events, 0, margin), followers, -lag - within, -lag)
    if rate == "precursor":
        return _share_met(trimmed(followers.events, margin, 0), leaders, lag, lag + within).T
    inner = trimmed(followers.events, margin, margin)
    return _share_met(inner, leaders, lag - within, lag + within).T


def _share_met(events: Words, sources: Cells, least: int, most: int) -> Floats:
    """Return the share of each row's events that come `least` to `most` steps after a source's.

    Events whose window has a step that the source did not observe are left out.
    """
    met, counted = window(sources.events, sources.steps, least, most), row_counts(events)[:, None]
    if sources.missing is not None:
        unknown = window(sources.missing, sources.steps, least, most)
        met, counted = met & ~unknown, counted - overlaps(events, unknown)
    return np.asarray(overlaps(events, met) / np.where(counted, counted, np.nan))


def window(words: Words, steps: int, least: int, most: int) -> Words:
    """Mark every step that lies from `least` to `most` steps after a set bit."""
    widened = smear(bits.between(words, 0, steps + most - least), most - least)
    return bits.between(widened, -least, steps - least)

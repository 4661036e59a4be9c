"""Kernels for event coincidence rates and event synchronisation."""

from typing import NamedTuple

import numpy as np

from stes.runtime import Ints, Words, inlined, kernel, unsigned

_NEVER = 2**30


class Timings(NamedTuple):
    """The event times of some sites, without each site's first and last, for synchronisation."""

    starts: Ints
    """The index at which each site's events begin, followed by the total number of events."""
    steps: Ints
    reach: Ints
    """The longest delay at which each event can be synchronised with another site's."""
    twin: Ints
    """The delay at which an event's partner also pairs the other way with the adjacent event, or 0.
    """
    missing: Words


@kernel
def count_halves(leaders: Timings, followers: Timings, gaps: bool, out: Ints) -> None:
    """Count, in halves, each follower site's events that are synchronised with each leader's.

    Simultaneous events count one half, as do pairs with an event that also pairs the other way;
    others count two. `gaps` says whether any step is missing. A leader's delays are tabulated by
    step, so that each of a follower's events takes one lookup.
    """
    length = leaders.missing.shape[1] * 64
    delays, seconds = np.full(length, _NEVER, np.int32), np.zeros(length, np.int32)
    starts, steps, reach, twin, missing = followers
    for leader in range(len(out)):
        _mark(leaders, leader, delays, seconds, True)
        for follower in range(out.shape[1]):
            halves = 0
            for event in range(starts[follower], starts[follower + 1]):
                step = unsigned(steps[unsigned(event)])
                delay = delays[step]
                paired = delay <= reach[unsigned(event)]
                if gaps and paired:
                    paired = not _is_set(missing, follower, int(step) - delay)
                halves += paired * (1 + (seconds[step] & (delay != twin[unsigned(event)])))
            out[leader, follower] = halves
        _mark(leaders, leader, delays, seconds, False)


@inlined
def _mark(leaders: Timings, site: int, delays: Ints, seconds: Ints, on: bool) -> None:
    """Fill, or erase, the tables by step of the delay since a leader's event and of full weight."""
    for event in range(leaders.starts[site], leaders.starts[site + 1]):
        for delay in range(leaders.reach[event] + 1):
            step = leaders.steps[event] + delay
            delays[step] = delay if on and not _is_set(leaders.missing, site, step) else _NEVER
            seconds[step] = delay > 0 and delay != leaders.twin[event]


@kernel
def trimmed(events: Words, head: int, tail: int) -> Words:
    """Drop the events in the `head` steps from each row's first event and `tail` up to its last."""
    kept = events.copy()
    for row in range(len(events)):
        first, last = 0, events.shape[1] * 64 - 1
        while first <= last and not _is_set(events, row, first):
            first += 1 if events[row, first >> 6] else 64
        while first <= last and not _is_set(events, row, last):
            last -= 1 if events[row, last >> 6] else 64
        _clear(kept, row, first, min(first + head, last + 1))
        _clear(kept, row, max(first, last + 1 - tail), last + 1)
    return kept


@inlined
def _clear(rows: Words, row: int, start: int, stop: int) -> None:
    for step in range(start, stop):
        rows[row, step >> 6] &= ~(unsigned(1) << unsigned(step & 63))


@inlined
def _is_set(rows: Words, row: int, step: int) -> bool:
    return bool(rows[row, step >> 6] >> unsigned(step & 63) & unsigned(1))

"""Event synchronisation, a pair of sites at a time."""

import numpy as np

from stes.compare.vector_kernels import inlined, lowest_bit, unsigned
from stes.model.arrays import Floats, Ints, Words
from stes.model.compiled import kernel


@kernel
def synchronize(
    leaders: Words,
    leader_gaps: Words,
    followers: Words,
    follower_gaps: Words,
    within: int,
    out: Floats,
) -> None:
    """For each leader and follower, how often the follower's events come just after."""
    steps = leaders.shape[1] * 64
    ours, theirs = np.empty(steps, np.int32), np.empty(steps, np.int32)
    for leader in range(len(leaders)):
        for follower in range(len(followers)):
            our_count = _list(leaders, leader, follower_gaps, follower, ours)
            their_count = _list(followers, follower, leader_gaps, leader, theirs)
            if min(our_count, their_count) <= 2:
                out[leader, follower] = 0.0 if our_count and their_count else np.nan
            else:
                halves = _halves(ours, our_count, theirs, their_count, within)
                out[leader, follower] = halves / 2 / np.sqrt((our_count - 2) * (their_count - 2))


@inlined
def _list(events: Words, site: int, gaps: Words, other: int, steps: Ints) -> int:
    """List a site's events at the steps that the other observed. Returns their number."""
    count = 0
    for word in range(events.shape[1]):
        bits = events[site, word] & ~gaps[other, word]
        while bits:
            steps[unsigned(count)] = word * 64 + lowest_bit(bits)
            count += 1
            bits &= bits - unsigned(1)
    return count


@inlined
def _halves(ours: Ints, our_count: int, theirs: Ints, their_count: int, within: int) -> int:
    """Twice the number of their events that follow one of ours.

    One at the same step counts half. So does a pair of which an event also pairs the other way.
    """
    halves, lead = 0, 1
    for follow in range(1, their_count - 1):
        while lead + 2 < our_count and ours[lead + 1] <= theirs[follow]:
            lead += 1
        if ours[lead] == theirs[follow]:
            halves += 1
        elif _follows(ours, lead, theirs, follow, within):
            before = follow > 1 and _follows(theirs, follow - 1, ours, lead, within)
            after = lead + 2 < our_count and _follows(theirs, follow, ours, lead + 1, within)
            halves += 1 if before or after else 2
    return halves


@inlined
def _follows(early: Ints, first: int, late: Ints, second: int, within: int) -> bool:
    """Whether an event comes after another by at most half the shortest gap beside either."""
    delay = late[second] - early[first]
    gap = min(early[first] - early[first - 1], early[first + 1] - early[first])
    gap = min(gap, late[second] - late[second - 1], late[second + 1] - late[second])
    return bool(0 < delay <= within and 2 * delay <= gap)

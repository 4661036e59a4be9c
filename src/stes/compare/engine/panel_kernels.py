"""Kernels that count the overlaps of one row with 512 columns at once, by bit slicing.

A *panel* is 512 columns turned on their side, so that each step is one vector with a bit for each
column. A row's overlaps are the sum of the vectors at its own set steps, its *picks*, so clear
steps cost nothing. The sum is kept in a *counter*: plane p is a vector that holds bit p of all 512
counts.

Dense rows go in *teams*. Each step is picked once for the team, under the *pattern* of members that
are set there, and the members share that pattern's sum. A sparse row is a team of one.
"""

import numpy as np

from stes.compare.engine.transpose_kernels import WIDTH
from stes.runtime import (
    LANES,
    Array,
    Ints,
    Words,
    add_to,
    count_bits,
    digits,
    inlined,
    kernel,
    load,
    lowest_bit,
    prefetch,
    store,
    unsigned,
)

BATCH = 16
"""The number of steps added at once. Lists of steps are padded to a multiple with a blank step."""
AHEAD = 2 * BATCH
"""The number of steps ahead that are prefetched. Lists of steps need this much spare room."""
COUNTER = 16 * LANES
"""The number of 64-bit words in one bit-sliced counter, which has 16 bit planes."""

_SET_BITS = np.array(
    [sorted(range(8), key=lambda bit: not octet >> bit & 1) for octet in range(256)], np.uint16
)


@kernel
def pick_alone(
    octets: Array, first: int, last: int, blank: int, picks: Array, starts: Ints
) -> None:
    """List each row's set steps within words `first` to `last`. The rows come as bytes."""
    at = 0
    for row in range(len(octets)):
        for place in range((last - first) * 8):
            octet = int(octets[row, unsigned(first * 8 + place)])
            store(picks, at, load(_SET_BITS, octet * 8) + place * 8)
            at += count_bits(octet)
        at = starts[row + 1] = _pad(picks, at, blank)


@kernel
def pick_in_teams(
    rows: Words, first: int, last: int, team: int, blank: int, picks: Array, starts: Ints
) -> None:
    """List, for each team of rows, the steps at which each subset of its members has a set bit.

    The subsets come in Gray code order, so that one member changes at a time.
    """
    steps = (last - first) * 64
    room = steps + 3 * BATCH  # No multiple of 64, or all bins would contend for a few cache sets.
    patterns = np.empty(steps, np.uint16)
    bins = np.empty(room << team, np.uint16)
    ends = np.empty(1 << team, np.uint32)
    at = listed = 0
    for leader in range(0, len(rows), team):
        for word in range(last - first):
            members = digits(unsigned(0))
            for row in range(min(leader + team, len(rows)) - 1, leader - 1, -1):
                members = members + members + digits(rows[unsigned(row), unsigned(first + word)])
            store(patterns, word * 64, members)
        for pattern in range(1 << team):
            ends[pattern] = pattern * room
        for step in range(steps):
            pattern = patterns[step]
            end = ends[pattern]
            bins[end] = step
            ends[pattern] = end + 1
        for rank in range(1, 1 << team):
            pattern = rank ^ rank >> 1
            size = int(ends[pattern]) - pattern * room
            for place in range(0, size, LANES):
                store(picks, at + place, load(bins, pattern * room + place))
            listed += 1
            at = starts[listed] = _pad(picks, at + size, blank)


@inlined
def _pad(picks: Array, at: int, blank: int) -> int:
    blanks = (load(picks, at) & 0) | blank
    store(picks, at, blanks)
    store(picks, at + LANES, blanks)
    return (at + BATCH - 1) & -BATCH


@kernel
def count_panel(
    panel: Words,
    quads: Words,
    starts: Ints,
    team: int,
    planes: int,
    counters: Words,
    shape: tuple[int, int],
    left: int,
    counts: Ints,
) -> None:
    """Add the rows' overlaps with a panel to flat `counts`, from column `left` on.

    `quads` are the picks, four to a word. No count may need more than `planes` bits.
    """
    rows, columns = shape
    lanes = min(LANES, (columns - left + 63) // 64)
    listed = 0
    for leader in range(0, rows, team):
        for member in range(team):
            for column in range(left, left + WIDTH, 32):
                prefetch(counts, (leader + member) * columns + column)
        # The first counter runs through all patterns. Each member has a counter after it, which
        # takes what the first gains during the patterns that hold the member.
        for rank in range(1 << team):
            if rank:  # Steps at which no member is set are not listed.
                start, stop = starts[listed], starts[listed + 1]
                listed += 1
                for at in range(start, stop, 256):
                    _tally(panel, quads, at, min(at + 256, stop), counters, planes)
            changing = min(lowest_bit(rank + 1), team - 1)
            _subtract_from_running(counters, (changing + 1) * COUNTER, planes)
        for member in range(min(team, rows - leader)):
            at = (leader + member) * columns + left
            _read_out(counters, (member + 1) * COUNTER, planes, lanes, counts, at)


@inlined
def _add(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    """Add three bit vectors with a carry-save adder, and return the carry bits and the sum bits."""
    differ = b ^ c
    return ((a ^ b) & differ) ^ b, a ^ differ


@inlined
def _add_four(panel: Words, quad: int, ones: Array, twos: Array) -> tuple[Array, Array, Array]:
    """Add four steps' vectors to a counter's two lowest bit planes; return the carry and planes."""
    a, b = load(panel, (quad & 0xFFFF) * LANES), load(panel, (quad >> 16 & 0xFFFF) * LANES)
    c, d = load(panel, (quad >> 32 & 0xFFFF) * LANES), load(panel, (quad >> 48 & 0xFFFF) * LANES)
    early, ones = _add(ones, a, b)
    late, ones = _add(ones, c, d)
    fours, twos = _add(twos, early, late)
    return fours, ones, twos


@inlined
def _tally(panel: Words, quads: Words, start: int, stop: int, counters: Words, planes: int) -> None:
    """Add up to 256 steps' vectors to the running counter, by the Harley-Seal method."""
    p0, p1 = load(counters, 0), load(counters, LANES)
    p2, p3 = load(counters, 2 * LANES), load(counters, 3 * LANES)
    p4, p5 = load(counters, 4 * LANES), load(counters, 5 * LANES)
    p6, p7 = load(counters, 6 * LANES), load(counters, 7 * LANES)
    overflow = p0 & 0
    for at in range(start >> 2, stop >> 2, 4):
        for pick in range(BATCH):
            quad = quads[unsigned(at + (AHEAD + pick) // 4)]
            prefetch(panel, (quad >> pick % 4 * 16 & 0xFFFF) * LANES)
        early, p0, p1 = _add_four(panel, quads[unsigned(at)], p0, p1)
        late, p0, p1 = _add_four(panel, quads[unsigned(at + 1)], p0, p1)
        eights, p2 = _add(p2, early, late)
        early, p0, p1 = _add_four(panel, quads[unsigned(at + 2)], p0, p1)
        late, p0, p1 = _add_four(panel, quads[unsigned(at + 3)], p0, p1)
        carry, p2 = _add(p2, early, late)
        carry, p3 = _add(p3, eights, carry)
        carry, p4 = carry & p4, carry ^ p4
        carry, p5 = carry & p5, carry ^ p5
        carry, p6 = carry & p6, carry ^ p6
        carry, p7 = carry & p7, carry ^ p7
        overflow = overflow | carry
    low = p0, p1, p2, p3, p4, p5, p6, p7
    for plane in range(8):
        store(counters, plane * LANES, low[plane])
    for at in range(8 * LANES, planes * LANES, LANES):
        bits = load(counters, at)
        store(counters, at, bits ^ overflow)
        overflow = overflow & bits


@inlined
def _subtract_from_running(counters: Words, own: int, planes: int) -> None:
    """Replace a team member's counter by the running counter minus the member's counter.

    Done as a member comes in and again as it leaves, this adds the difference between the two
    readings. That is right even if the running counter has overflowed.
    """
    borrow = load(counters, own) & 0
    for at in range(0, planes * LANES, LANES):
        bits = load(counters, own + at)
        differ = bits ^ load(counters, at)
        store(counters, own + at, differ ^ borrow)
        borrow = ((bits ^ borrow) & differ) ^ borrow


@inlined
def _read_out(counters: Words, own: int, planes: int, lanes: int, counts: Ints, at: int) -> None:
    """Convert a bit-sliced counter to ordinary integers, add those to `counts`, and clear it."""
    for lane in range(lanes):
        total = digits(unsigned(0))
        for plane in range(planes - 1, -1, -1):
            total = total + total + digits(counters[unsigned(own + plane * LANES + lane)])
        add_to(counts, at + lane * 64, total)
    for place in range(own, own + planes * LANES, LANES):
        store(counters, place, load(counters, place) & 0)

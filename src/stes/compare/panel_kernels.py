"""Overlap counts of one row against 512 columns at once.

A *panel* is 512 columns turned on their side, so that each step is one vector with a bit for each
column. A row's overlaps are the sum of the vectors at its own set steps, its *picks*, so clear
steps cost nothing. The sum is kept in a *counter*: plane p is a vector that holds bit p of all 512
counts.

Dense rows go in *teams*. Each step is picked once for the team, under the *pattern* of members that
are set there, and each pattern's sum is then added to those members. A sparse row is a team of one.
"""

import numpy as np

from stes.compare.vector_kernels import (
    LANES,
    add_to,
    count_bits,
    digits,
    inlined,
    load,
    lowest_bit,
    store,
    unsigned,
)
from stes.model.arrays import Array, Ints, Words
from stes.model.compiled import kernel

WIDTH = 64 * LANES
"""The columns in a panel."""
BATCH = 16
"""The picks that are added at once. Lists of picks are padded to a multiple, with a blank step."""
COUNTER = 16 * LANES
"""The words in a counter."""

_SET_BITS = np.array(
    [sorted(range(8), key=lambda bit: not octet >> bit & 1) for octet in range(256)], np.uint16
)
_LOW_HALVES = np.array(
    [sum(1 << bit for bit in range(64) if not bit >> stage & 1) for stage in range(6)], np.uint64
)


@kernel
def transpose(columns: Words, first: int, last: int, panel: Words) -> None:
    """Fill a panel from words `first` to `last` of its columns."""
    for word in range(last - first):
        base = word * WIDTH
        if len(columns) < WIDTH:
            for place in range(WIDTH):
                panel[unsigned(base + place)] = 0
        for site in range(len(columns)):
            place = base + site % 64 * LANES + site // 64
            panel[unsigned(place)] = columns[site, unsigned(first + word)]
        # Each lane is now a square of 64 by 64 bits. Swap its corners at every scale.
        for stage in range(6):
            side = 1 << stage
            for pair in range(32):
                upper = base + (pair + (pair & -side)) * LANES
                lower = upper + side * LANES
                above, below = load(panel, upper), load(panel, lower)
                change = ((above >> side) ^ below) & _LOW_HALVES[stage]
                store(panel, upper, above ^ (change << side))
                store(panel, lower, below ^ change)


@kernel
def pick_alone(
    octets: Array, first: int, last: int, blank: int, picks: Array, starts: Ints
) -> None:
    """List each row's set steps within words `first` to `last`."""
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
    """List the steps of each team's patterns, from the highest pattern down to 1."""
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
        for pattern in range((1 << team) - 1, 0, -1):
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
    members = (team + 1) * COUNTER
    listed = 0
    for leader in range(0, rows, team):
        # A pattern hands its sum to its lowest member, and to the pattern without that member.
        # Going down, the sums that wait all differ in their number of members: one counter each.
        for pattern in range((1 << team) - 1, 0, -1):
            own = count_bits(pattern) * COUNTER
            start, stop = starts[listed], starts[listed + 1]
            listed += 1
            for at in range(start, stop, 256):
                _tally(panel, quads, at, min(at + 256, stop), counters, own, planes)
            _hand_on(counters, own, own - COUNTER, members + lowest_bit(pattern) * COUNTER, planes)
        for member in range(min(team, rows - leader)):
            at = (leader + member) * columns + left
            _read_out(counters, members + member * COUNTER, planes, lanes, counts, at)


@inlined
def _add(a: Array, b: Array, c: Array) -> tuple[Array, Array]:
    """The carries and the sums of three vectors of bits."""
    differ = b ^ c
    return ((a ^ b) & differ) ^ b, a ^ differ


@inlined
def _add_four(panel: Words, quad: int, ones: Array, twos: Array) -> tuple[Array, Array, Array]:
    a, b = load(panel, (quad & 0xFFFF) * LANES), load(panel, (quad >> 16 & 0xFFFF) * LANES)
    c, d = load(panel, (quad >> 32 & 0xFFFF) * LANES), load(panel, (quad >> 48 & 0xFFFF) * LANES)
    early, ones = _add(ones, a, b)
    late, ones = _add(ones, c, d)
    fours, twos = _add(twos, early, late)
    return fours, ones, twos


@inlined
def _tally(
    panel: Words, quads: Words, start: int, stop: int, counters: Words, own: int, planes: int
) -> None:
    """Add up to 256 picks to a counter, with its low planes in registers (Harley and Seal)."""
    p0, p1 = load(counters, own), load(counters, own + LANES)
    p2, p3 = load(counters, own + 2 * LANES), load(counters, own + 3 * LANES)
    p4, p5 = load(counters, own + 4 * LANES), load(counters, own + 5 * LANES)
    p6, p7 = load(counters, own + 6 * LANES), load(counters, own + 7 * LANES)
    overflow = p0 & 0
    for at in range(start >> 2, stop >> 2, 4):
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
    for plane, bits in enumerate((p0, p1, p2, p3, p4, p5, p6, p7)):
        store(counters, own + plane * LANES, bits)
    for at in range(own + 8 * LANES, own + planes * LANES, LANES):
        bits = load(counters, at)
        store(counters, at, bits ^ overflow)
        overflow = overflow & bits


@inlined
def _hand_on(counters: Words, own: int, parent: int, member: int, planes: int) -> None:
    """Add one counter to two others, and clear it."""
    nothing = parent_carry = member_carry = load(counters, own) & 0
    for at in range(0, planes * LANES, LANES):
        bits = load(counters, own + at)
        parent_carry, parent_bits = _add(parent_carry, bits, load(counters, parent + at))
        member_carry, member_bits = _add(member_carry, bits, load(counters, member + at))
        store(counters, parent + at, parent_bits)
        store(counters, member + at, member_bits)
        store(counters, own + at, nothing)


@inlined
def _read_out(counters: Words, own: int, planes: int, lanes: int, counts: Ints, at: int) -> None:
    """Add a counter to ordinary integers, and clear it."""
    for lane in range(lanes):
        total = digits(unsigned(0))
        for plane in range(planes - 1, -1, -1):
            total = total + total + digits(counters[unsigned(own + plane * LANES + lane)])
        add_to(counts, at + lane * 64, total)
    for place in range(own, own + planes * LANES, LANES):
        store(counters, place, load(counters, place) & 0)

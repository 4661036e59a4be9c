"""The depth-first search for frequent patterns, which can stop and be taken up elsewhere."""

import numpy as np

from stes.rules.mining.sweep_kernels import FOUND, HIT, TALLY, advance, deliver, find_children
from stes.runtime import Array, Ints, allocating, kernel, subroutine

FRESH = 1 << 40
"""A task numbers the patterns that it finds from here, apart from those that it was given."""
MOST_STATES = 50_000_000
"""The most states that the children of one pattern may have between them."""

NEXT, STOP, FIRST_ID = range(3)
"""The columns of a trail, which has a row for each depth: the children that are still to visit."""

_WORK_OF_A_PATTERN = 200


@kernel
def grow(
    trail: Ints,
    given: int,
    roots: Ints,
    events: Array,
    after: Ints,
    latest: Ints,
    types: int,
    least_cases: int,
    budget: int,
) -> tuple[Array, Ints, bool]:
    """Follow the first `given` rows of `trail`, and search below until `budget` is spent.

    `roots` are the states of the empty pattern, `events` and `latest` are those of `Cases`, and
    `after` has for each time the first event that begins later. Patterns have at most `len(trail)`
    parts. Returns those found, the trail of what is left, and whether `MOST_STATES` sufficed.
    """
    found, count = np.empty(1024, FOUND), 0
    tallies = np.zeros(0, TALLY)
    entering = np.zeros(_longest_case(roots) + 1)
    states, weights, pattern = roots, np.ones(len(roots)), 0
    stack = [(states, found, np.empty(0, HIT)) for _ in range(0)]
    while True:
        depth, codes = len(stack), 4 * (states.shape[1] - 1) * (states.shape[1] - 1) * types
        if len(tallies) < codes:
            tallies = np.zeros(codes + 1, TALLY)
        children, work = find_children(
            states, weights, events, after, types, least_cases, tallies, entering
        )
        deeper = len(children) if depth + 1 < len(trail) else 0
        held = children[deeper - 1]["first_hit"] + children[deeper - 1]["hits"] if deeper else 0
        if held > MOST_STATES:
            return found[:count], trail[:0], False
        hits = np.empty(held, HIT)
        if deeper:
            deliver(states, weights, events, after, types, children, tallies, entering, hits)
        stack.append((states, children, hits))

        if depth >= given:
            budget -= work + _WORK_OF_A_PATTERN * len(children)
            trail[depth, NEXT], trail[depth, STOP] = 0, deeper
            trail[depth, FIRST_ID] = FRESH + count
            found = _with_room(found, count + len(children))
            for child in children:
                child["parent"], child["size"] = pattern, depth + 1
                found[count] = child
                count += 1
        while len(stack) and trail[len(stack) - 1, NEXT] == trail[len(stack) - 1, STOP]:
            stack.pop()
        if not len(stack) or (depth >= given and budget <= 0):
            return found[:count], trail[: len(stack)], True

        place = trail[len(stack) - 1]
        states, children, hits = stack[-1]
        states, weights = advance(states, children[place[NEXT]], hits, events, after, latest)
        pattern = place[FIRST_ID] + place[NEXT]
        place[NEXT] += 1


@subroutine
def _longest_case(roots: Ints) -> int:
    longest = 0
    for case in range(len(roots)):
        longest = max(longest, roots[case, 1] - roots[case, 0])
    return longest


@allocating
def _with_room(found: Array, needed: int) -> Array:
    if needed <= len(found):
        return found
    larger = np.empty(2 * needed, FOUND)
    for row in range(len(found)):
        larger[row] = found[row]
    return larger

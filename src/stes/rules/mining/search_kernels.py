"""The depth-first search for frequent interval patterns, which another task can resume."""

import numpy as np

from stes.rules.mining.sweep_kernels import FOUND, HIT, TALLY, collect_hits, find_children, project
from stes.runtime import Array, Ints, allocating, kernel, subroutine

FRESH = 1 << 40
"""The first id that a task gives to new patterns, far above the ids of those already known."""
MAX_STATES = 50_000_000
"""The most rows in the projected databases of one pattern's children, taken together."""

NEXT, STOP, FIRST_ID = range(3)
"""The columns of a search cursor, which has a row for each depth: the next child to visit, the end
of the range of children, and the pattern id of child 0."""

_WORK_PER_PATTERN = 200


@kernel
def grow(
    cursor: Ints,
    given: int,
    roots: Ints,
    events: Array,
    after: Ints,
    latest: Ints,
    types: int,
    min_cases: int,
    budget: int,
) -> tuple[Array, Ints, bool]:
    """Descend along the first `given` rows of `cursor`, and search on until `budget` is spent.

    `roots` is the projected database of the empty pattern, `events` and `latest` are those of
    `Cases`, and `after` has for each time the first event that begins later. Patterns have at most
    `len(cursor)` parts. Returns the frequent patterns, the cursor of the unfinished work, and
    whether the search stayed within `MAX_STATES`.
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
            states, weights, events, after, types, min_cases, tallies, entering
        )
        deeper = len(children) if depth + 1 < len(cursor) else 0
        held = children[deeper - 1]["first_hit"] + children[deeper - 1]["hits"] if deeper else 0
        if held > MAX_STATES:
            return found[:count], cursor[:0], False
        hits = np.empty(held, HIT)
        if deeper:
            collect_hits(states, weights, events, after, types, children, tallies, entering, hits)
        stack.append((states, children, hits))

        if depth >= given:
            budget -= work + _WORK_PER_PATTERN * len(children)
            cursor[depth, NEXT], cursor[depth, STOP] = 0, deeper
            cursor[depth, FIRST_ID] = FRESH + count
            found = _with_room(found, count + len(children))
            for child in children:
                child["parent"], child["size"] = pattern, depth + 1
                found[count] = child
                count += 1
        while len(stack) and cursor[len(stack) - 1, NEXT] == cursor[len(stack) - 1, STOP]:
            stack.pop()
        if not len(stack) or (depth >= given and budget <= 0):
            return found[:count], cursor[: len(stack)], True

        place = cursor[len(stack) - 1]
        states, children, hits = stack[-1]
        states, weights = project(states, children[place[NEXT]], hits, events, after, latest)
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

"""The depth-first search for frequent patterns.

A pattern grows by one event at a time, in the order of begin, end and type. All that matters to
the future of an occurrence is its *state*, the row

    next event, open time, ..., open time, stop

whose open times are its last begin and the ends after that. It may grow by any event from `next`
up to `stop`, which is where the case or the reach of `max_gap` ends. Occurrences in the same state
are one row with a weight, so they are counted and never listed.

The open times cut the future into *segments*: segment s runs up to and including open time s. To
an event that begins there the earlier open times no longer matter, so rows that agree on the later
ones share one sweep over the events.
"""

import numpy as np

from stes.model.arrays import Array, Floats, Ints
from stes.model.compiled import inlined, kernel, subroutine

FRESH = 1 << 40
"""A task numbers the patterns that it finds from here, apart from those that it was given."""
MOST_STATES = 50_000_000
"""The most states that the children of one pattern may have between them."""

NEXT, STOP, FIRST_ID = range(3)
"""The columns of a trail, which has a row for each depth: the children that are still to visit."""

# A `relation` is 4 * (the end's slot) + 2 * (begins on an open time) + (is an instant). Slot 2i
# lies just before open time i, and slot 2i + 1 on it.
FOUND = np.dtype(
    [(name, np.int64) for name in ("parent", "size", "type", "segment", "relation", "cases")]
    + [("occurrences", np.float64), ("first_hit", np.int64), ("hits", np.int64)]
)
_TALLY = np.dtype(
    [("last_case", np.int32), ("cases", np.int32), ("hits", np.int64), ("occurrences", np.float64)]
)
_HIT = np.dtype([("row", np.int32), ("event", np.int32), ("weight", np.float64)])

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
    tallies = np.zeros(0, _TALLY)
    entering = np.zeros(_longest_case(roots) + 1)
    states, weights, pattern = roots, np.ones(len(roots)), 0
    stack = [(states, found, np.empty(0, _HIT)) for _ in range(0)]
    while True:
        depth, codes = len(stack), 8 * states.shape[1] * types
        if len(tallies) < codes:
            tallies = np.zeros(2 * codes, _TALLY)
        children, work = _children(
            states, weights, events, after, types, least_cases, tallies, entering
        )
        deeper = len(children) if depth + 1 < len(trail) else 0
        held = children[deeper - 1]["first_hit"] + children[deeper - 1]["hits"] if deeper else 0
        if held > MOST_STATES:
            return found[:count], trail[:0], False
        hits = np.empty(held, _HIT)
        if deeper:
            _deliver(states, weights, events, after, types, children, tallies, entering, hits)
        stack.append((states, children, hits))

        if depth >= given:
            budget -= work + _WORK_OF_A_PATTERN * len(children)
            trail[depth, NEXT], trail[depth, STOP] = 0, deeper
            trail[depth, FIRST_ID] = FRESH + count
            for child in range(len(children)):
                children[child]["parent"], children[child]["size"] = pattern, depth + 1
                found = _appended(found, count, children[child])
                count += 1
        while len(stack) and trail[len(stack) - 1, NEXT] == trail[len(stack) - 1, STOP]:
            stack.pop()
        if not len(stack) or (depth >= given and budget <= 0):
            return found[:count], trail[: len(stack)], True

        place = trail[len(stack) - 1]
        states, children, hits = stack[-1]
        states, weights = _advance(states, children[place[NEXT]], hits, events, after, latest)
        pattern = place[FIRST_ID] + place[NEXT]
        place[NEXT] += 1


@subroutine
def _longest_case(roots: Ints) -> int:
    longest = 0
    for case in range(len(roots)):
        longest = max(longest, roots[case, 1] - roots[case, 0])
    return longest


@kernel
def _appended(rows: Array, count: int, row: Array) -> Array:
    if count == len(rows):
        full, rows = rows, np.empty(2 * count, FOUND)
        for kept in range(count):
            rows[kept] = full[kept]
    rows[count] = row
    return rows


@kernel
def _children(
    states: Ints,
    weights: Floats,
    events: Array,
    after: Ints,
    types: int,
    least_cases: int,
    tallies: Array,
    entering: Floats,
) -> tuple[Array, int]:
    """The frequent patterns that have one more event, and the work that it took to count them."""
    children, count, hits, work = np.empty(8, FOUND), 0, 0, 0
    child, seen = np.empty(1, FOUND)[0], np.empty(len(tallies), np.int64)
    for segment in range(states.shape[1] - 1):
        row = distinct = 0
        while row < len(states):
            next_row, first, stop = _gather(states, weights, row, segment, after, entering)
            weight = 0.0
            for event in range(first, stop):
                weight += entering[stop - event]
                entering[stop - event] = 0
                code = _code(states, row, segment, events[event], types)
                tally = tallies[code]
                seen[distinct] = code
                distinct += tally["hits"] == 0
                tally["cases"] += tally["last_case"] != events[event]["case"] + 1
                tally["last_case"] = events[event]["case"] + 1
                tally["hits"] += 1
                tally["occurrences"] += weight
            work += next_row - row + stop - first
            row = next_row
        for code in seen[:distinct]:
            tally = tallies[code]
            if tally["cases"] >= least_cases:
                child["relation"], child["type"] = divmod(code, types)
                child["segment"], child["first_hit"], child["hits"] = segment, hits, tally["hits"]
                child["cases"], child["occurrences"] = tally["cases"], tally["occurrences"]
                children = _appended(children, count, child)
                count, hits = count + 1, hits + tally["hits"]
            tally["last_case"] = tally["cases"] = tally["hits"] = tally["occurrences"] = 0
    return children[:count], work


@subroutine
def _deliver(
    states: Ints,
    weights: Floats,
    events: Array,
    after: Ints,
    types: int,
    children: Array,
    tallies: Array,
    entering: Floats,
    hits: Array,
) -> None:
    """Sweep again, and note for each child the rows and events that make it."""
    done = 0
    while done < len(children):
        segment, begun = children[done]["segment"], done
        # A tally's hits now say where its next one goes, counted from 1.
        while done < len(children) and children[done]["segment"] == segment:
            child = children[done]
            tallies[child["relation"] * types + child["type"]]["hits"] = child["first_hit"] + 1
            done += 1
        row = 0
        while row < len(states):
            next_row, first, stop = _gather(states, weights, row, segment, after, entering)
            weight = 0.0
            for event in range(first, stop):
                weight += entering[stop - event]
                entering[stop - event] = 0
                tally = tallies[_code(states, row, segment, events[event], types)]
                if tally["hits"]:
                    hit = hits[tally["hits"] - 1]
                    hit["row"], hit["event"], hit["weight"] = row, event, weight
                    tally["hits"] += 1
            row = next_row
        for child in children[begun:done]:
            tallies[child["relation"] * types + child["type"]]["hits"] = 0


@inlined
def _gather(
    states: Ints, weights: Floats, row: int, segment: int, after: Ints, entering: Floats
) -> tuple[int, int, int]:
    """Join the rows from `row` on that have the same future in a segment.

    Returns the row after them, and the range of their events. Each row's weight is added to
    `entering` where its own events begin, counted back from the end of that range.
    """
    last = states.shape[1] - 1
    stop = states[row, last]
    if segment + 1 < last:
        stop = min(stop, after[states[row, segment + 1]])
    first = stop
    for other in range(row, len(states)):
        for column in range(segment + 1, last + 1):
            if states[other, column] != states[row, column]:
                return other, first, stop
        entry = after[states[other, segment]] if segment else states[other, 0]
        if entry < stop:
            entering[stop - entry] += weights[other]
            first = min(first, entry)
    return len(states), first, stop


@inlined
def _code(states: Ints, row: int, segment: int, event: Array, types: int) -> int:
    """One number for the type of an event and its relation to a state."""
    slot, last = 2 * segment, states.shape[1] - 1
    for column in range(segment + 1, last):
        slot += int(event["end"] >= states[row, column]) + int(event["end"] > states[row, column])
    on_time = segment + 1 < last and event["begin"] == states[row, segment + 1]
    relation = 4 * slot + 2 * int(on_time) + int(event["begin"] == event["end"])
    return int(relation * types + event["type"])


@kernel
def _advance(
    states: Ints, child: Array, hits: Array, events: Array, after: Ints, latest: Ints
) -> tuple[Ints, Floats]:
    """The states of a child, and their weights."""
    relation, last = child["relation"], states.shape[1] - 1
    first_kept = child["segment"] + 1 + (relation >> 1 & 1)
    new_end = relation & 0b101 == 0
    end_before = (relation >> 3) + 1 if new_end else last
    grown = np.empty((child["hits"], 3 + last - first_kept + new_end), np.int32)
    weights = np.empty(len(grown))
    for row in range(len(grown)):
        hit = hits[child["first_hit"] + row]
        event, parent = events[hit["event"]], hit["row"]
        grown[row, 0], grown[row, 1] = hit["event"] + 1, event["begin"]
        for column in range(first_kept, last):
            grown[row, 2 + column - first_kept + (column >= end_before)] = states[parent, column]
        if new_end:
            grown[row, 2 + end_before - first_kept] = event["end"]
        grown[row, -1] = min(states[parent, last], after[latest[event["end"]]])
        weights[row] = hit["weight"]
    return grown, weights

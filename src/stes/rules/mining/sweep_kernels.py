"""One step of pattern growth: from a pattern's projected database to those of its children.

A *child* has one more event, and events are added in the order of begin, end and type. How an
occurrence can grow depends only on its *state*, the row
`next event, open time, ..., open time, stop`. Its *open times* are its last begin and the ends
after that. It may grow by any event from `next` up to `stop`, which is where the case or the reach
of `max_gap` ends. Occurrences in the same state are one row with a weight, so they are counted and
never listed. These rows are the pattern's *projected database*.

The open times cut the future into *segments*: segment s runs up to and including open time s. To an
event that begins there the earlier open times no longer matter, so rows that agree on the later
ones share one sweep over the events. A *hit* is a row together with an event that extends it.
"""

import numpy as np

from stes.runtime import Array, Floats, Ints, allocating, inlined, prefetch, subroutine

# A `relation` is 4 * (the end's slot) + 2 * (begins on an open time) + (is an instant). Slot 2i
# lies just before open time i, and slot 2i + 1 on it.
FOUND = np.dtype(
    [(name, np.int64) for name in ("parent", "size", "type", "segment", "relation", "cases")]
    + [("occurrences", np.float64), ("first_hit", np.int64), ("hits", np.int64), ("code", np.int64)]
)
TALLY = np.dtype(
    [
        ("cases_passed", np.int32),
        ("cases", np.int32),
        ("hits", np.int64),
        ("occurrences", np.float64),
    ]
)
HIT = np.dtype([("row", np.int32), ("event", np.int32), ("weight", np.float64)])

_BLOCK = 64
_EVENTS_AHEAD, _ROWS_AHEAD = 128, 16
"""How many events and rows ahead to prefetch, so that cases larger than the cache stay fast."""


@allocating
def find_children(
    states: Ints,
    weights: Floats,
    events: Array,
    after: Ints,
    types: int,
    min_cases: int,
    tallies: Array,
    entering: Floats,
) -> tuple[Array, int]:
    """Find a pattern's frequent extensions by one event, and return them with the work done."""
    seen = np.empty(len(tallies), np.int32)
    distinct, work = _sweep(states, weights, events, after, types, tallies, entering, seen, None)
    return _frequent(tallies, seen[:distinct], states.shape[1] - 2, types, min_cases), work


@inlined
def _sweep(
    states: Ints,
    weights: Floats,
    events: Array,
    after: Ints,
    types: int,
    tallies: Array,
    entering: Floats,
    seen: Ints | None,
    hits: Array | None,
) -> tuple[int, int]:
    """Pair each row of a projected database with each event that can extend it.

    With `seen`, count the pairs by extension, and put each new extension's code there. With `hits`,
    record the pairs of the frequent extensions. Numba compiles away the unused branch. Returns the
    number of new codes, and the work done.
    """
    distinct = work = block = 0
    while block < len(states):
        next_block = _block_end(states, block)
        for segment in range(states.shape[1] - 2, -1, -1):
            row = block
            while row < next_block:
                next_row, first, stop = _gather(states, weights, row, segment, after, entering)
                weight = 0.0
                for event in range(first, stop):
                    weight += entering[stop - event]
                    entering[stop - event] = 0
                    prefetch(events, event + _EVENTS_AHEAD)
                    code = _code(states, row, segment, events[event], types)
                    tally = tallies[code]
                    if seen is not None:
                        seen[distinct] = code
                        distinct += tally["hits"] == 0
                        _add(tally, events[event]["case"], weight)
                    if hits is not None and tally["hits"]:
                        hit = hits[tally["hits"] - 1]
                        hit["row"], hit["event"], hit["weight"] = row, event, weight
                        tally["hits"] += 1
                work += next_row - row + stop - first
                row = next_row
        block = next_block
    return distinct, work


@inlined
def _add(tally: Array, case: int, weight: float) -> None:
    tally["cases"] += tally["cases_passed"] <= case
    tally["cases_passed"] = case + 1
    tally["hits"] += 1
    tally["occurrences"] += weight


@allocating
def _frequent(tallies: Array, seen: Ints, open_times: int, types: int, min_cases: int) -> Array:
    """Return the extensions that occur in at least `min_cases` cases, and reset all counts."""
    children, count, hits = np.empty(len(seen), FOUND), 0, 0
    for code in seen:
        tally = tallies[code]
        if tally["cases"] >= min_cases:
            child, (shape, kind) = children[count], divmod(code, types)
            ahead = int(np.sqrt(shape >> 2))
            child["code"], child["type"], child["segment"] = code, kind, open_times - ahead
            child["relation"] = shape - 4 * ahead * ahead + 8 * child["segment"]
            child["cases"], child["occurrences"] = tally["cases"], tally["occurrences"]
            child["first_hit"], child["hits"] = hits, tally["hits"]
            count, hits = count + 1, hits + tally["hits"]
        tally["cases_passed"] = tally["cases"] = tally["hits"] = tally["occurrences"] = 0
    return children[:count]


@subroutine
def collect_hits(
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
    """Sweep a projected database again, and record the rows and events that form each child."""
    # A tally's hits now say where its next one goes, counted from 1.
    for child in children:
        tallies[child["code"]]["hits"] = child["first_hit"] + 1
    _sweep(states, weights, events, after, types, tallies, entering, None, hits)
    for child in children:
        tallies[child["code"]]["hits"] = 0


@inlined
def _block_end(states: Ints, first: int) -> int:
    """Return where a block of rows ends.

    Rows are swept in blocks, so their events stay in cache.
    """
    row = min(first + _BLOCK, len(states))
    while row < len(states) and states[row, -1] == states[row - 1, -1]:
        row += 1
    return row


@inlined
def _gather(
    states: Ints, weights: Floats, row: int, segment: int, after: Ints, entering: Floats
) -> tuple[int, int, int]:
    """Group the states from `row` on that have the same open times after a segment.

    Returns the row after the group, and the range of events that can extend it. Each row's weight
    is added to `entering` where its own events begin, counted back from the end of that range.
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
        prefetch(after, states[min(other + _ROWS_AHEAD, len(states) - 1), segment])
        entry = after[states[other, segment]] if segment else states[other, 0]
        if entry < stop:
            entering[stop - entry] += weights[other]
            first = min(first, entry)
    return len(states), first, stop


@inlined
def _code(states: Ints, row: int, segment: int, event: Array, types: int) -> int:
    """Encode an event's type, and its temporal relation to a state's open times, as one integer."""
    last = states.shape[1] - 1
    # With n open times ahead an end has 2n + 1 slots, so n * n numbers serve the later segments.
    slot = (last - 1 - segment) * (last - 1 - segment)
    for column in range(segment + 1, last):
        slot += int(event["end"] >= states[row, column]) + int(event["end"] > states[row, column])
    on_time = segment + 1 < last and event["begin"] == states[row, segment + 1]
    shape = 4 * slot + 2 * int(on_time) + int(event["begin"] == event["end"])
    return int(shape * types + event["type"])


@allocating
def project(
    states: Ints, child: Array, hits: Array, events: Array, after: Ints, latest: Ints
) -> tuple[Ints, Floats]:
    """Build a child pattern's projected database from its hits: the states, and their weights."""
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

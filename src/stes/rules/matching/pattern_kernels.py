"""Match given patterns against all cases, for counts, occurrences, and rules' confidence.

A *run* is the events of one type in one case. A *side* is a bit mask of the events of a pattern
that are in a rule's antecedent.
"""

from typing import NamedTuple

import numpy as np

from stes.rules.coded import BEGIN, ITEM, TYPE
from stes.rules.matching.match_kernels import STEPS_LEFT, count, enter_case, new_times, seek
from stes.rules.matching.plan_kernels import LEVEL, make_plan
from stes.runtime import Array, Floats, Ints, allocating, inlined, kernel

RUN = np.dtype([("case", np.int32), ("first", np.int32)])

_FEW = 48
"""The number of occurrences in a case below which listing them is quicker than counting them."""


class Lookup(NamedTuple):
    """An inverted index from each event type to its events, case by case."""

    listed: Array
    """All events as `LISTED` records, sorted by type, case and time."""
    runs: Array
    """For each type and each case that has it, the offset in `listed`; then a final sentinel."""
    first_runs: Ints
    """The offset in `runs` of each type's first case."""
    longest_run: int
    """The most events of one type in one case."""
    latest: Ints
    ticks: Floats
    gapped: bool
    most_steps: int = 10**12
    """The most candidate events to try in measuring one pattern's rules in one case."""


@kernel
def count_in_cases(parts: Ints, bounds: Ints, lookup: Lookup, counts: Floats) -> None:
    """Count each pattern's occurrences in each case into `counts`, which starts as zeros."""
    for pattern in range(len(bounds) - 1):
        events, runs, cases = _candidates(parts[bounds[pattern] : bounds[pattern + 1]], lookup)
        size = len(events)
        plan, times = np.empty(size, LEVEL), new_times(size)
        sums, spare = np.zeros((size, lookup.longest_run + 1)), np.empty((1, size), np.int32)
        if size:
            make_plan(events, np.ones(size, np.bool_), lookup.gapped, plan)
        for row, case in enumerate(cases):
            enter_case(plan, runs[row], lookup.runs)
            counts[pattern, case] = (
                count(plan, times, lookup.listed, lookup.latest, sums, spare) if size else 1
            )


@kernel
def list_occurrences(parts: Ints, lookup: Lookup, rows: Ints) -> None:
    """Write each occurrence of a pattern to a row of `rows`, as positions in `lookup.listed`."""
    events, runs, _ = _candidates(parts, lookup)
    plan, times, found = _plain_plan(events, lookup.gapped), new_times(len(events)), 0
    for row in range(len(runs)):
        if found < len(rows):
            enter_case(plan, runs[row], lookup.runs)
            free = rows[found:]
            found += seek(plan, 0, len(plan), times, lookup.listed, lookup.latest, free, False)


@kernel
def measure_splits(
    block: Ints, owners: Ints, masks: Ints, needed: Floats, lookup: Lookup
) -> tuple[Floats, Floats]:
    """Count, for each candidate rule, the antecedent's occurrences that extend to the pattern.

    A candidate is a row of `block` (given in `owners`, sorted) and a mask of the antecedent's
    parts. Both of its sides have events. Returns the counts, and the median delay of each rule
    whose count reaches `needed`. A count is NaN if it took over `lookup.most_steps`.
    """
    extended, delays = np.zeros(len(masks)), np.full(len(masks), np.nan)
    sums = np.zeros((block.shape[1], lookup.longest_run + 1))
    rows = np.empty((max(_FEW, lookup.longest_run), block.shape[1]), np.int32)
    first = 0
    while first < len(masks):
        stop = first + 1
        while stop < len(masks) and owners[stop] == owners[first]:
            stop += 1
        events, runs, _ = _candidates(block[owners[first]], lookup)
        sides = np.empty(stop - first, np.int64)
        for split in range(len(sides)):
            sides[split] = masks[first + split] >> (block.shape[1] - len(events))
        earliest = _extend(events, runs, sides, lookup, sums, rows, extended[first:stop])
        if np.isnan(extended[first]):
            break

        typical = np.full(len(events), np.nan)
        for split, side in enumerate(sides, first):
            if extended[split] >= needed[split]:
                other = 1
                while side >> other & 1 == side & 1:
                    other += 1
                if np.isnan(typical[other]):
                    typical[other] = _median_delay(earliest, other, lookup.listed, lookup.ticks)
                delays[split] = typical[other] if side & 1 else 0.0 - typical[other]
        first = stop
    return extended, delays


@allocating
def _extend(
    events: Ints, runs: Ints, sides: Ints, lookup: Lookup, sums: Floats, rows: Ints, totals: Floats
) -> Ints:
    """Add to `totals` each antecedent's number of occurrences that extend to the whole pattern.

    Returns the earliest occurrence that starts from each match of the pattern's first event.
    """
    size, listed, latest, type_runs = len(events), lookup.listed, lookup.latest, lookup.runs
    plain, times = _plain_plan(events, lookup.gapped), new_times(size)
    plans = np.empty((0, size), LEVEL)
    firsts = lookup.first_runs[events[0, TYPE]], lookup.first_runs[events[0, TYPE] + 1]
    earliest = np.empty(
        (type_runs[firsts[1]]["first"] - type_runs[firsts[0]]["first"], size), np.int32
    )
    few, spare, agreements = rows[:_FEW], rows[:1], np.empty(_FEW, np.int64)
    kept = supporting = 0
    for row in range(len(runs)):
        enter_case(plain, runs[row], type_runs)
        times[STEPS_LEFT] = lookup.most_steps
        found = seek(plain, 0, size, times, listed, latest, few, False)
        if found < _FEW:
            supporting += found > 0
            _add_distinct(rows, found, size, sides, agreements, totals)
        else:
            plans = plans if len(plans) else _side_plans(events, sides, lookup.gapped)
            for split in range(len(sides)):
                enter_case(plans[split], runs[row], type_runs)
                totals[split] += count(plans[split], times, listed, latest, sums, spare)
            enter_case(plain, runs[row], type_runs)
            found = seek(plain, 0, size, times, listed, latest, rows, True)
        if times[STEPS_LEFT] < 0:
            totals[0] = np.nan
            break
        for occurrence in range(found):
            if not occurrence or rows[occurrence, 0] != rows[occurrence - 1, 0]:
                for event in range(size):
                    earliest[kept, event] = rows[occurrence, event]
                kept += 1
    for split in range(len(sides)):
        totals[split] += supporting
    return earliest[:kept]


@inlined
def _add_distinct(
    rows: Ints, found: int, size: int, sides: Ints, agreements: Ints, totals: Floats
) -> None:
    """Count the distinct matches of each antecedent, beyond the first, in listed occurrences."""
    for occurrence in range(1, found):
        for earlier in range(occurrence):
            same = 0
            for event in range(size):
                same |= int(rows[earlier, event] == rows[occurrence, event]) << event
            agreements[earlier] = same
        for split in range(len(sides)):
            earlier = occurrence - 1
            while earlier >= 0 and sides[split] & ~agreements[earlier]:
                earlier -= 1
            totals[split] += earlier < 0


@allocating
def _median_delay(earliest: Ints, other: int, listed: Array, ticks: Floats) -> float:
    """Return the median time from the begin of a pattern's first event to that of event `other`.

    Where successive occurrences share that other event, only the last and tightest counts.
    """
    waits, kept = np.empty(len(earliest)), 0
    for row in range(len(earliest)):
        if row + 1 == len(earliest) or earliest[row + 1, other] != earliest[row, other]:
            first, later = listed[earliest[row, 0]], listed[earliest[row, other]]
            waits[kept] = ticks[later["begin"]] - ticks[first["begin"]]
            kept += 1
    return float(np.median(waits[:kept]))


@allocating
def _plain_plan(events: Ints, gapped: bool) -> Array:
    plan = np.empty(len(events), LEVEL)
    make_plan(events, np.zeros(len(events), np.bool_), gapped, plan)
    return plan


@allocating
def _side_plans(events: Ints, sides: Ints, gapped: bool) -> Array:
    plans = np.empty((len(sides), len(events)), LEVEL)
    counted = np.empty(len(events), np.bool_)
    for split, side in enumerate(sides):
        for event in range(len(events)):
            counted[event] = side >> event & 1
        make_plan(events, counted, gapped, plans[split])
    return plans


@allocating
def _candidates(parts: Ints, lookup: Lookup) -> tuple[Ints, Ints, Ints]:
    """Find the cases that have all of a pattern's types.

    Returns the pattern's events, each event's run of candidates in each such case, and the cases.
    """
    runs, first_runs = lookup.runs, lookup.first_runs
    at, stop = np.empty(len(parts), np.int64), np.empty(len(parts), np.int64)
    items = rarest = 0
    for part in range(len(parts)):
        at[part], stop[part] = first_runs[parts[part, TYPE]], first_runs[parts[part, TYPE] + 1]
        rarest = part if stop[part] - at[part] < stop[rarest] - at[rarest] else rarest
        items += parts[part, BEGIN] == ITEM
    chosen = np.empty((stop[rarest] - at[rarest], len(parts) - items), np.int32)
    cases, kept = np.empty(len(chosen), np.int32), 0
    for run in range(at[rarest], stop[rarest]):
        cases[kept], complete = runs[run]["case"], True
        for part in range(len(parts)):
            at[part] = _first_from(runs, at[part], stop[part], cases[kept])
            complete &= at[part] < stop[part] and runs[at[part]]["case"] == cases[kept]
            if part >= items:
                chosen[kept, part - items] = at[part]
        kept += complete
    return parts[items:], chosen[:kept], cases[:kept]


@inlined
def _first_from(runs: Array, low: int, high: int, case: int) -> int:
    """Find by binary search a type's first run of events in `case` or in a later case."""
    high = min(high, low + case - runs[low]["case"])
    if low < high and runs[high - 1]["case"] < case:
        return high
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if runs[middle]["case"] < case else (low, middle)
    return low

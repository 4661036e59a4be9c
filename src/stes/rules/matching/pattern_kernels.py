"""Takes given patterns through all their cases: for counts, occurrences, and the rules in them."""

from typing import NamedTuple

import numpy as np

from stes.rules.coded import BEGIN, ITEM, TYPE
from stes.rules.matching.match_kernels import count, enter_case, new_times, seek
from stes.rules.matching.plan_kernels import LEVEL, make_plan
from stes.runtime import Array, Floats, Ints, allocating, inlined, kernel

RUN = np.dtype([("case", np.int32), ("first", np.int32)])

_FEW = 48
"""A case with fewer occurrences than this has them listed and compared, which is quicker."""


class Lookup(NamedTuple):
    """The events of `Cases`, by type."""

    listed: Array
    runs: Array
    """A `RUN` in `listed` for each type and case that has it, and one more to end the last."""
    first_runs: Ints
    """Where the runs of each type begin."""
    longest_run: int
    latest: Ints
    ticks: Floats
    gapped: bool


@kernel
def count_in_cases(parts: Ints, bounds: Ints, lookup: Lookup, counts: Floats) -> None:
    """Fill `counts`, which is pattern by case and holds zeros, with the occurrences."""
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
    """Fill `rows` with the occurrences of a pattern that has events, as places in `listed`."""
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
    """For each split, its antecedent's occurrences that extend, and its delay if they suffice.

    A split is a row of `block` (`owners`, sorted) and a mask whose bits are the antecedent's parts.
    Both of its sides have events.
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

        typical = np.full(len(events), np.nan)
        for split, side in enumerate(sides, first):
            if extended[split] >= needed[split]:
                other = 1
                while side >> other & 1 == side & 1:
                    other += 1
                if np.isnan(typical[other]):
                    typical[other] = _typical_delay(earliest, other, lookup.listed, lookup.ticks)
                delays[split] = typical[other] if side & 1 else 0.0 - typical[other]
        first = stop
    return extended, delays


@allocating
def _extend(
    events: Ints, runs: Ints, sides: Ints, lookup: Lookup, sums: Floats, rows: Ints, totals: Floats
) -> Ints:
    """Add up each side's choices that extend. Returns each first event's earliest occurrence."""
    size, listed, latest, type_runs = len(events), lookup.listed, lookup.latest, lookup.runs
    plain, times = _plain_plan(events, lookup.gapped), new_times(size)
    plans = np.empty((0, size), LEVEL)
    firsts = lookup.first_runs[events[0, TYPE]], lookup.first_runs[events[0, TYPE] + 1]
    earliest = np.empty(
        (type_runs[firsts[1]]["first"] - type_runs[firsts[0]]["first"], size), np.int32
    )
    few, spare, agreements = rows[:_FEW], rows[:1], np.empty(_FEW, np.int64)
    kept = inhabited = 0
    for row in range(len(runs)):
        enter_case(plain, runs[row], type_runs)
        found = seek(plain, 0, size, times, listed, latest, few, False)
        if found < _FEW:
            inhabited += found > 0
            _add_distinct(rows, found, size, sides, agreements, totals)
        else:
            plans = plans if len(plans) else _side_plans(events, sides, lookup.gapped)
            for split in range(len(sides)):
                enter_case(plans[split], runs[row], type_runs)
                totals[split] += count(plans[split], times, listed, latest, sums, spare)
            enter_case(plain, runs[row], type_runs)
            found = seek(plain, 0, size, times, listed, latest, rows, True)
        for occurrence in range(found):
            if not occurrence or rows[occurrence, 0] != rows[occurrence - 1, 0]:
                for event in range(size):
                    earliest[kept, event] = rows[occurrence, event]
                kept += 1
    for split in range(len(sides)):
        totals[split] += inhabited
    return earliest[:kept]


@inlined
def _add_distinct(
    rows: Ints, found: int, size: int, sides: Ints, agreements: Ints, totals: Floats
) -> None:
    """Count, for each side, the occurrences after the first that differ there from all before."""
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
def _typical_delay(earliest: Ints, other: int, listed: Array, ticks: Floats) -> float:
    """The median wait from the first event to another. Of several for one, the last counts."""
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
    """A pattern's events, and for each case that has all its types, their runs and that case."""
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
    """The first run of `case` or a later one. Cases are distinct, which bounds how far it lies."""
    high = min(high, low + case - runs[low]["case"])
    if low < high and runs[high - 1]["case"] < case:
        return high
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if runs[middle]["case"] < case else (low, middle)
    return low

"""Count or list a pattern's occurrences in one case, by backtracking along a matching plan.

A *plan* (see `plan_kernels`) has a *level* for each event of the pattern. A level's *candidates*
are the case's events that may match it. `listed` holds all events, sorted by type and then by time.
`times` holds the time now assigned to each point of the pattern's relative time line, and `latest`
is `Cases.latest`.
"""

import numpy as np

from stes.rules.matching.plan_kernels import AFTER_ALL, BEFORE_ALL, COUNTED, GREEDY, SOUGHT
from stes.runtime import Array, Floats, Ints, allocating, inlined, subroutine

LISTED = np.dtype([(name, np.int32) for name in ("begin", "end", "top_end", "event")])
"""An event in the index by type. `top_end` is the latest end so far among its type, and `event` its
position in `Cases.events`."""

STEPS_LEFT = -3
"""The place in `times` that counts down the candidates tried. Matching gives up below zero."""

_NOT_MEMOISED = -1
_NEVER = np.iinfo(np.int32).max


@allocating
def new_times(events: int) -> Ints:
    """Allocate the times of a pattern's points, the steps left, and two sentinels for no bound."""
    times = np.zeros(2 * events + 3, np.int64)
    times[STEPS_LEFT], times[BEFORE_ALL], times[AFTER_ALL] = 1 << 62, -1, _NEVER
    return times


@inlined
def enter_case(plan: Array, runs_of_events: Ints, runs: Array) -> None:
    """Reset a matching plan for a new case, pointing each level at the events of its type."""
    for number in range(len(plan)):
        level = plan[number]
        run = runs_of_events[level["event"]]
        level["first"], level["stop"] = runs[run]["first"], runs[run + 1]["first"]
        level["known"] = _NOT_MEMOISED


@subroutine
def count(
    plan: Array, times: Ints, listed: Array, latest: Ints, sums: Floats, spare: Ints
) -> float:
    """Count the ways to match a plan's counted events that extend to the whole pattern.

    `sums` memoises for each level the total from each candidate on, so the cost of a chain of
    events is the sum of its choices and not their product. `spare` has room for one occurrence.
    """
    number = _past_uncounted(plan, 0, times, listed, latest, spare)
    if number < 0:
        return 0.0
    _open(plan[number], times, listed, latest)
    while times[STEPS_LEFT] >= 0:
        level, total = plan[number], 0.0
        if level["known"] <= level["wanted"]:
            if level["wanted"] < level["limit"]:
                total = sums[number, level["limit"] - level["wanted"]]
            number = level["back"]
            if number < 0:
                return total
        elif _place(plan, number, level["known"] - 1, times, listed, latest):
            following = _past_uncounted(plan, number + 1, times, listed, latest, spare)
            if 0 <= following < len(plan):
                number = following
                _open(plan[number], times, listed, latest)
                continue
            total = 1.0 if following > 0 else 0.0
        level = plan[number]
        level["known"] -= 1
        tried = level["limit"] - level["known"]
        sums[number, tried] = sums[number, tried - 1] + total
    return np.nan


@subroutine
def seek(
    plan: Array,
    first: int,
    stop: int,
    times: Ints,
    listed: Array,
    latest: Ints,
    rows: Ints,
    only_earliest: bool,
) -> int:
    """List in `rows` the matches of the plan's levels from `first` to `stop`, and count them.

    It stops when `rows` is full. With `only_earliest`, each match of the first level comes with
    only the earliest match of the others.
    """
    number, found, entering = first, 0, True
    while number >= first and times[STEPS_LEFT] >= 0:
        level = plan[number]
        if entering:
            _open(level, times, listed, latest)
            level["at"], level["found_before"], entering = level["wanted"] - 1, found, False
        level["at"] += 1
        if level["at"] >= level["known"]:
            if found == level["found_before"]:
                level["known"] = min(level["known"], level["wanted"])
            number -= 1
        elif _place(plan, number, level["at"], times, listed, latest):
            if number + 1 < stop:
                number, entering = number + 1, True
                continue
            for chosen in range(first, stop):
                rows[found, chosen] = plan[chosen]["at"]
            found += 1
            if found == len(rows):
                break
            number = first if only_earliest else number
    return found


@subroutine
def _past_uncounted(
    plan: Array, number: int, times: Ints, listed: Array, latest: Ints, spare: Ints
) -> int:
    """Match the uncounted levels from `number` on, and return the level after them, or -1."""
    while number < len(plan) and plan[number]["kind"] != COUNTED:
        stop = number + 1
        if plan[number]["kind"] == GREEDY:
            exists = _place_first_to_end(plan, number, times, listed, latest)
        else:
            while stop < len(plan) and plan[stop]["kind"] == SOUGHT:
                stop += 1
            exists = seek(plan, number, stop, times, listed, latest, spare, False) > 0
        if not exists:
            return -1
        number = stop
    return number


@subroutine
def _place_first_to_end(plan: Array, number: int, times: Ints, listed: Array, latest: Ints) -> bool:
    """Match a level to the candidate event that ends first, and tell whether there is one."""
    level, exists = plan[number], False
    _open(level, times, listed, latest)
    for candidate in range(level["wanted"], level["limit"]):
        if listed[candidate]["begin"] > level["most_end"]:
            break
        if _place(plan, number, candidate, times, listed, latest):
            level["most_end"], exists = listed[candidate]["end"] - 1, True
    return exists


@inlined
def _open(level: Array, times: Ints, listed: Array, latest: Ints) -> None:
    """Find the range of events that may match a level, given the times already assigned."""
    least_begin = times[level["begin_low"]] + (level["begin_low"] != level["begin"])
    level["least_end"] = times[level["end_low"]] + (level["end_low"] != level["end"])
    level["most_end"] = times[level["end_high"]] - (level["end_high"] != level["end"])
    if level["known"] == _NOT_MEMOISED:
        most_begin = times[level["begin_high"]] - (level["begin_high"] != level["begin"])
        if level["first_end"] != AFTER_ALL:
            most_begin = min(most_begin, latest[times[level["first_end"]]])
        low, high = level["first"], level["stop"]
        while low < high and listed[high - 1]["begin"] > most_begin:
            middle = (low + high) >> 1
            low, high = (
                (low, middle) if listed[middle]["begin"] > most_begin else (middle + 1, high)
            )
        level["known"] = level["limit"] = high

    last_begin = times[level["last_begin"]]
    low, high = level["first"], level["limit"]
    while low < high:
        middle = (low + high) >> 1
        event = listed[middle]
        early = event["begin"] < least_begin or event["top_end"] < level["least_end"]
        if early or (last_begin >= 0 and latest[event["top_end"]] < last_begin):
            low = middle + 1
        else:
            high = middle
    level["wanted"] = low


@inlined
def _place(
    plan: Array, number: int, candidate: int, times: Ints, listed: Array, latest: Ints
) -> bool:
    """Match a level to a candidate event and assign its times. Return False if it does not fit."""
    level, event = plan[number], listed[candidate]
    times[STEPS_LEFT] -= 1
    if not level["least_end"] <= event["end"] <= level["most_end"]:
        return False
    if (event["begin"] == event["end"]) != (level["begin"] == level["end"]):
        return False
    if level["last_begin"] >= 0 and latest[event["end"]] < times[level["last_begin"]]:
        return False
    times[level["begin"]], times[level["end"]] = event["begin"], event["end"]
    for later in range(number + 1, len(plan)):
        if plan[later]["depends_on"] == number:
            plan[later]["known"] = _NOT_MEMOISED
    return True

"""Follows a plan (see `plan_kernels`) through one case, to count or to list occurrences.

`listed` has all events by type and then in order. `times` has the time that each point of the
pattern has at the moment, and `latest` is that of `Cases`.
"""

import numpy as np

from stes.rules.matching.plan_kernels import AFTER_ALL, BEFORE_ALL, COUNTED, GREEDY, SOUGHT
from stes.runtime import Array, Floats, Ints, allocating, inlined, subroutine

LISTED = np.dtype([(name, np.int32) for name in ("begin", "end", "top_end", "event")])
"""`top_end` is the latest end so far in the type, and `event` the position in `Cases.events`."""

_FORGOTTEN = -1
_NEVER = np.iinfo(np.int32).max


@allocating
def new_times(events: int) -> Ints:
    """Room for the points of a pattern."""
    times = np.zeros(2 * events + 2, np.int32)
    times[BEFORE_ALL], times[AFTER_ALL] = -1, _NEVER
    return times


@inlined
def enter_case(plan: Array, runs_of_events: Ints, runs: Array) -> None:
    """Point each level at the case's run of events of its type."""
    for number in range(len(plan)):
        level = plan[number]
        run = runs_of_events[level["event"]]
        level["first"], level["stop"] = runs[run]["first"], runs[run + 1]["first"]
        level["known"] = _FORGOTTEN


@subroutine
def count(
    plan: Array, times: Ints, listed: Array, latest: Ints, sums: Floats, spare: Ints
) -> float:
    """How many choices of the counted events extend to the whole pattern.

    `sums` keeps for each level the total from each candidate on, which makes a chain of events cost
    its length and not the product of its choices. `spare` is room for one occurrence.
    """
    number = _past_uncounted(plan, 0, times, listed, latest, spare)
    if number < 0:
        return 0.0
    _open(plan[number], times, listed, latest)
    while True:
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
    """Fill `rows` with the choices for some levels, in order, and return how many it now holds.

    With `only_earliest`, each choice for the first level comes with just one for the others.
    """
    number, found, entering = first, 0, True
    while number >= first:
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
    """The next counted level or the end of the plan, or -1 if an event before it is absent."""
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
    """Find a level's candidates from the times of the points around it."""
    least_begin = times[level["begin_low"]] + (level["begin_low"] != level["begin"])
    level["least_end"] = times[level["end_low"]] + (level["end_low"] != level["end"])
    level["most_end"] = times[level["end_high"]] - (level["end_high"] != level["end"])
    if level["known"] == _FORGOTTEN:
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
    """Give a level's points the times of a candidate, if its end fits."""
    level, event = plan[number], listed[candidate]
    if not level["least_end"] <= event["end"] <= level["most_end"]:
        return False
    if (event["begin"] == event["end"]) != (level["begin"] == level["end"]):
        return False
    if level["last_begin"] >= 0 and latest[event["end"]] < times[level["last_begin"]]:
        return False
    times[level["begin"]], times[level["end"]] = event["begin"], event["end"]
    for later in range(number + 1, len(plan)):
        if plan[later]["hinge"] == number:
            plan[later]["known"] = _FORGOTTEN
    return True

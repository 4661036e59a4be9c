"""A plan for finding one given pattern in a case: the order of its events, and what bounds each.

Only the `COUNTED` events tell occurrences apart. For the others it is enough that they exist, so
each is looked for as soon as the counted events around it have their times.
"""

import numpy as np

from stes.model.arrays import Bools, Ints
from stes.model.compiled import kernel, subroutine
from stes.rules.coded import BEGIN, END

COUNTED, SOUGHT, GREEDY = range(3)
"""A greedy event is sought too, but has a stretch of the time line to itself. The one that ends
first then leaves the most room for the rest, and no other need be tried."""

BEFORE_ALL, AFTER_ALL = -2, -1
"""Two more points of every time line, which stand for no bound."""

_PLANNED = (
    *("event", "kind"),
    *("begin", "end"),  # its points on the relative time line
    *("begin_low", "begin_high", "end_low", "end_high"),  # the nearest points that have a time
    *("first_end", "last_begin"),  # of those that have a time, the points that `max_gap` ties it to
    "hinge",  # the last earlier level that can change what is remembered for this one
    "back",  # the counted level before it
)
_WORKING = (
    *("first", "stop"),  # the case's events of its type
    *("wanted", "limit"),  # those of them that begin within bounds
    *("least_end", "most_end"),
    "known",  # from here to `limit`, the outcome is remembered
    *("at", "found_before"),
)
LEVEL = np.dtype([(name, np.int32) for name in (*_PLANNED, *_WORKING)])


@kernel
def make_plan(events: Ints, counted: Bools, gapped: bool, plan: Ints) -> None:
    """Fill `plan` with a `LEVEL` for each of a pattern's events. With none counted, in order."""
    _order(events, counted, gapped, plan)
    placed_by = np.full(2 * len(events), -1)
    back = -1
    for number, level in enumerate(plan):
        if level["kind"] != SOUGHT:
            # A sought event is one choice of many, so it must not bind what comes after its group.
            for point, other in enumerate(placed_by):
                if other >= 0 and plan[other]["kind"] == SOUGHT:
                    placed_by[point] = -1
        level["begin"], level["end"] = events[level["event"], BEGIN], events[level["event"], END]
        level["back"], level["hinge"] = back, -1
        back = number if level["kind"] == COUNTED else back
        _bound(plan, number, placed_by, gapped)
        for point in (level["begin"], level["end"]):
            if placed_by[point] < 0:
                placed_by[point] = number


@subroutine
def _order(events: Ints, counted: Bools, gapped: bool, plan: Ints) -> None:
    first_end, last_counted = events[0, END], -1
    for event in range(len(events)):
        first_end = min(first_end, events[event, END])
        last_counted = event if counted[event] else last_counted
    planned, waiting_from, waiting_until = 0, 0, -1
    for event in range(len(events)):
        may_be_greedy = not gapped and waiting_until < 0 and event < last_counted
        if counted[event] or (may_be_greedy and _is_alone(events, event)):
            plan[planned]["event"] = event
            plan[planned]["kind"] = COUNTED if counted[event] else GREEDY
            planned += 1
            if waiting_until <= events[event, BEGIN]:
                planned = _seek_uncounted(counted, waiting_from, event, plan, planned)
                waiting_from, waiting_until = event + 1, -1
        else:
            tied_to_last = gapped and events[event, END] == first_end
            waiting_until = max(
                waiting_until, 2 * len(events) if tied_to_last else events[event, END]
            )
    _seek_uncounted(counted, waiting_from, len(events), plan, planned)


@subroutine
def _seek_uncounted(counted: Bools, first: int, stop: int, plan: Ints, planned: int) -> int:
    for event in range(first, stop):
        if not counted[event]:
            plan[planned]["event"], plan[planned]["kind"] = event, SOUGHT
            planned += 1
    return planned


@subroutine
def _is_alone(events: Ints, event: int) -> bool:
    """Whether no other event begins or ends during this one."""
    for other in range(len(events)):
        for point in (events[other, BEGIN], events[other, END]):
            if other != event and events[event, BEGIN] <= point <= events[event, END]:
                return False
    return True


@subroutine
def _bound(plan: Ints, number: int, placed_by: Ints, gapped: bool) -> None:
    """Tie a level to the points that earlier levels have placed."""
    level = plan[number]
    level["begin_low"] = level["end_low"] = level["last_begin"] = BEFORE_ALL
    level["begin_high"] = level["end_high"] = level["first_end"] = AFTER_ALL
    for point in range(len(placed_by)):
        if placed_by[point] < 0:
            continue
        if point <= level["begin"]:
            level["begin_low"] = point
        elif point <= level["end"]:
            level["end_low"] = point
        if point >= level["begin"] and level["begin_high"] == AFTER_ALL:
            level["begin_high"] = point
        if point >= level["end"] and level["end_high"] == AFTER_ALL:
            level["end_high"] = point
    for earlier in plan[: number if gapped else 0]:
        begin, end = earlier["begin"], earlier["end"]
        if placed_by[end] >= 0 and (level["first_end"] == AFTER_ALL or end < level["first_end"]):
            level["first_end"] = end
        if placed_by[begin] >= 0 and begin > level["end"]:
            level["last_begin"] = max(level["last_begin"], begin)

    # A level remembers its outcomes by candidate, so they outlast a change of its own lower bound.
    _depend(plan, number - 1, level["begin_low"], placed_by)
    for point in (level["begin_high"], level["end_low"], level["end_high"]):
        _depend(plan, number, point, placed_by)
    for point in (level["first_end"], level["last_begin"]):
        _depend(plan, number, point, placed_by)


@subroutine
def _depend(plan: Ints, last: int, point: int, placed_by: Ints) -> None:
    """The levels up to `last` must forget their outcomes whenever `point` gets a new time."""
    if point >= 0:
        for level in plan[placed_by[point] + 1 : last + 1]:
            level["hinge"] = max(level["hinge"], placed_by[point])

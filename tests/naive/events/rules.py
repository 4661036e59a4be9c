"""Interval patterns and rules, by trying every subset of every case.

A case is a pair of a set of items and a set of (type, begin, end).
"""

from collections import defaultdict
from itertools import combinations
from statistics import median


def in_order(events):
    return tuple(sorted(events, key=lambda event: (event[1], event[2], event[0])))


def relative(events):
    times = sorted({time for _, begin, end in events for time in (begin, end)})
    return in_order((name, times.index(begin), times.index(end)) for name, begin, end in events)


def subsets(values, most):
    for size in range(min(most, len(values)) + 1):
        yield from combinations(values, size)


def occurrences(cases, max_size=None, max_gap=None):
    """For each pattern (events, items), the list of its (case number, real events)."""
    found = defaultdict(list)
    most = 99 if max_size is None else max_size
    for number, (items, events) in enumerate(cases):
        for chosen in subsets(in_order(events), most):
            gap = chosen[-1][1] - min(end for *_, end in chosen) if chosen else 0
            if max_gap is None or gap <= max_gap:
                for plain in subsets(sorted(items), most - len(chosen)):
                    found[relative(chosen), plain].append((number, chosen))
    del found[(), ()]
    return found


def case_count(places):
    return len({number for number, _ in places})


def patterns(cases, least, max_size=None, max_gap=None):
    """For each pattern in at least `least` cases, its cases and occurrences."""
    return {
        pattern: (case_count(places), len(places))
        for pattern, places in occurrences(cases, max_size, max_gap).items()
        if case_count(places) >= least
    }


def closed(frequent):
    """The patterns that lie in no other of as many cases."""
    inside = {
        (relative(some), plain)
        for (events, items), (count, _) in frequent.items()
        for some in subsets(events, 99)
        for plain in subsets(items, 99)
        if 0 < len(some) + len(plain) < len(events) + len(items)
        and frequent[relative(some), plain][0] == count
    }
    return set(frequent) - inside


def rules(cases, least, max_size=None, max_gap=None):
    """For each (antecedent, its items, consequent, its items): support, confidence, lift, delay."""
    every, found = occurrences(cases, max_size, max_gap), {}
    for (events, items), places in every.items():
        if case_count(places) < least:
            continue
        for left in subsets(range(len(events)), 99):
            for left_items in subsets(items, 99):
                first = tuple(events[at] for at in left)
                second = tuple(event for event in events if event not in first)
                right_items = tuple(item for item in items if item not in left_items)
                if not (first or left_items) or not (second or right_items):
                    continue
                before = every[relative(first), left_items]
                after = every[relative(second), right_items]
                confidence, wait = case_count(places) / case_count(before), None
                if first and second:
                    extended = {(case, *(real[at] for at in left)) for case, real in places}
                    confidence, wait = len(extended) / len(before), delay(places, left)
                support = case_count(places) / len(cases)
                lift = support * len(cases) ** 2 / case_count(before) / case_count(after)
                found[first, left_items, second, right_items] = support, confidence, lift, wait
    return found


def delay(places, left):
    """Each first event's earliest occurrence counts, unless the next shares its other side's."""
    other = next(at for at in range(len(places[0][1])) if (at in left) != (0 in left))
    earliest = {}
    for case, real in places:
        earliest.setdefault((case, real[0]), (case, real[other]))
    pairs = list(earliest.items())
    waits = [
        later[1][1] - first[1][1]
        for (first, later), following in zip(pairs, [*pairs[1:], (None, None)], strict=True)
        if later != following[1]
    ]
    return median(waits) if 0 in left else -median(waits)


def predicts(antecedent, consequent):
    """Whether all of the antecedent has begun before the consequent does, and has ended by then."""
    if not (antecedent and consequent):
        return False
    moment = min(begin for _, begin, _ in consequent)
    return all(begin < moment and end <= moment for _, begin, end in antecedent)


def shift_distribution(pattern, moved, events, units, max_gap):
    """The observed count of events that can be the pattern's event `moved`, and its distribution.

    `events` are (case, type, begin, end). A unit is a list of shifts, starting with the zero shift,
    and a shift is a list of pairs of an event and the (begin, end) that it is moved to.
    """

    def fits(event, span):
        others = [other[1:] for other in events if other[0] == event[0] and other != event]
        for rest in combinations(others, len(pattern) - 1):
            chosen = in_order([*rest, (event[1], *span)])
            gap = chosen[-1][1] - min(end for *_, end in chosen)
            is_placed = chosen[moved] == (event[1], *span) and relative(chosen) == pattern
            if is_placed and (max_gap is None or gap <= max_gap):
                return True
        return False

    observed, chances = 0, {0: 1.0}
    for shifts in units:
        counts = [sum(fits(*pair) for pair in shift) for shift in shifts]
        observed, summed = observed + counts[0], defaultdict(float)
        for total, chance in chances.items():
            for count in counts:
                summed[total + count] += chance / len(counts)
        chances = summed
    return observed, chances

"""Coincidence rates and event synchronisation by plain loops, on `naive.similarity`'s series."""

import math

from naive.sites.similarity import MISSING, NO, is_event


def event_steps(series):
    return [step for step, cell in enumerate(series) if is_event(cell)]


def share_met(steps, series, offsets):
    windows = [[series[t + d] for d in offsets if 0 <= t + d < len(series)] for t in steps]
    met = [any(map(is_event, window)) for window in windows if MISSING not in window]
    return sum(met) / len(met) if met else math.nan


def coincidence(leader, follower, within, lag):
    ours, theirs = event_steps(leader), event_steps(follower)
    margin = lag + within or -1
    late = [t for t in theirs if t > theirs[0] + margin]
    early = [t for t in ours if t < ours[-1] - margin]
    inner = [t for t in late if t < theirs[-1] - margin]
    return {
        "precursor": share_met(late, leader, range(-lag - within, -lag + 1)),
        "trigger": share_met(early, follower, range(lag, lag + within + 1)),
        "around": share_met(inner, leader, range(-lag - within, -lag + within + 1)),
    }


def synchronization(leader, follower, within, lag):
    leader, follower = [NO] * lag + leader, follower + [NO] * lag
    ours, theirs = event_steps(leader), event_steps(follower)
    pairs = []
    for i in range(1, len(ours) - 1):
        for j in range(1, len(theirs) - 1):
            gaps = [ours[i + 1] - ours[i], ours[i] - ours[i - 1]]
            gaps += [theirs[j + 1] - theirs[j], theirs[j] - theirs[j - 1]]
            if abs(theirs[j] - ours[i]) <= min(min(gaps) / 2, within):
                pairs.append((ours[i], theirs[j]))

    def seen(steps):
        return sum(MISSING not in (leader[step], follower[step]) for step in steps)

    total = 0
    for early, late in pairs:
        both_ways = any(b < a and (a == early or b == late) for a, b in pairs)
        if early <= late and seen([early, late]) == 2:
            total += 0.5 if early == late or both_ways else 1
    if not seen(ours) or not seen(theirs):
        return math.nan
    return total and total / math.sqrt(seen(ours[1:-1]) * seen(theirs[1:-1]))

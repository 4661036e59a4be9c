"""Similarity by plain loops. A series is a list with a level, NO or MISSING for each step."""

import math

NO, MISSING = "no event", "missing"


def is_event(cell):
    return cell not in (NO, MISSING)


def score(a, b, measure, classes):
    d = abs(a - b) / (abs(a) + abs(b)) if a or b else 0
    return {
        "binary": 1,
        "ratio": 1 - d,
        "ratio-reciprocal": 1 / (1 + d),
        "ordinal": 1 - abs(a - b) / (classes - 1),
        "nominal": a == b,
    }[measure]


def observed_at_both(ours, theirs, lag=0):
    steps = [t for t in range(len(ours)) if 0 <= t + lag < len(theirs)]
    cells = {t: (ours[t], theirs[t + lag]) for t in steps}
    return {t: pair for t, pair in cells.items() if MISSING not in pair}


def most_pairs(ours, theirs, tolerance):
    """Return the size of a maximum matching of events within `tolerance`, by augmenting paths."""
    partner, theirs = {}, set(theirs)

    def place(step, tried):
        for near in range(step + tolerance, step - tolerance - 1, -1):
            if near in theirs and near not in tried:
                tried.add(near)
                if near not in partner or place(partner[near], tried):
                    partner[near] = step
                    return True
        return False

    return sum(place(step, set()) for step in ours)


def sums(ours, theirs, measure="binary", lag=0, tolerance=0, classes=2):
    """Return the summed score and the union of two series, whose ratio is their similarity."""
    cells = observed_at_both(ours, theirs, lag)
    a = [t for t, pair in cells.items() if is_event(pair[0])]
    b = [t for t, pair in cells.items() if is_event(pair[1])]
    if tolerance:
        pairs = most_pairs(a, b, tolerance)
        return pairs, len(a) + len(b) - pairs
    return sum(score(*cells[t], measure, classes) for t in {*a} & {*b}), len({*a, *b})


def similarity(rows, columns, min_union=1, **options):
    table = [[sums(ours, theirs, **options) for theirs in columns] for ours in rows]
    return [[s / u if u >= min_union else math.nan for s, u in line] for line in table]

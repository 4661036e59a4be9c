"""Shapes by their definitions, as (first, last) points."""

import math
from statistics import fmean, pstdev


def stretches(values):
    """Every stretch of two or more points with no missing value."""
    points = range(len(values))
    pairs = ((a, b) for a in points for b in points[a + 1 :])
    return [(a, b) for a, b in pairs if not any(map(math.isnan, values[a : b + 1]))]


def increases(values, tolerance):
    rising = [
        (a, b)
        for a, b in stretches(values)
        if all(values[i + 1] - values[i] > tolerance for i in range(a, b))
    ]
    return [(a, b) for a, b in rising if (a - 1, b) not in rising and (a, b + 1) not in rising]


def sustains(values, tolerance, min_length):
    def steady(a, b):
        part = values[a : b + 1]
        return b < len(values) and all(abs(v - fmean(part)) <= tolerance + 1e-9 for v in part)

    found, a = [], 0
    while a < len(values):
        b = a
        while steady(a, b + 1):
            b += 1
        if b - a + 1 >= min_length:
            found.append((a, b))
            a = b
        a += 1
    return found


def peaks(values, prominence):
    """Tops that stand out on both sides; a base is the nearest lowest point before the next."""

    def side(top, step, stops):
        points = []
        while 0 <= (top := top + step) < len(values):
            if math.isnan(values[top]) or stops(top):
                break
            points.append(top)
        return points

    def stands_out(top):
        left = side(top, -1, lambda i: values[i] >= values[top])
        right = side(top, 1, lambda i: values[i] > values[top])
        return all(any(values[top] - values[i] >= prominence for i in s) for s in (left, right))

    tops = [top for top in range(len(values)) if stands_out(top)]
    return [
        tuple(min(side(top, step, tops.__contains__), key=values.__getitem__) for step in (-1, 1))
        for top in tops
    ]


def matches(values, template, max_distance):
    def normal(part):
        return [(v - fmean(part)) / (pstdev(part) or 1) for v in part]

    fitting = [(a, b) for a, b in stretches(values) if b - a + 1 == len(template)]
    scored = [
        (round(math.dist(normal(values[a : b + 1]), normal(template)), 9), a, b) for a, b in fitting
    ]
    found = []
    for distance, a, b in sorted(scored):
        if distance <= max_distance and all(b < c or d < a for c, d in found):
            found.append((a, b))
    return sorted(found)

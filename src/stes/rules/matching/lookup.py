"""Index the cases' events by type, and count given patterns in each case in parallel."""

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from stes.chance import case_bits
from stes.rules.cases.arrays import Cases
from stes.rules.coded import Patterns
from stes.rules.matching.match_kernels import LISTED
from stes.rules.matching.pattern_kernels import RUN, Lookup, count_in_cases
from stes.runtime import Client, Floats, Ints, Words, fits_in_memory, parallel_map, slices

_EVENTS_PER_TASK = 5_000_000


def lookup_of(cases: Cases, patterns: Patterns) -> Lookup:
    """Index the cases' events by type and case, allowing for pattern types that no case has."""
    order = np.argsort(cases.events["type"], kind="stable")
    events = cases.events.take(order)
    listed = np.empty(len(order), LISTED)
    listed["begin"], listed["end"], listed["event"] = events["begin"], events["end"], order
    types = events["type"].astype(np.int64)
    listed["top_end"] = np.maximum.accumulate(types << 32 | events["end"]) & 0xFFFFFFFF

    firsts = np.flatnonzero(np.diff(types << 32 | events["case"], prepend=-1))
    runs = np.empty(len(firsts) + 1, RUN)
    runs["first"] = np.append(firsts, len(order))
    runs["case"] = np.append(events["case"][firsts], len(cases))
    first_runs = np.searchsorted(types[firsts], np.arange(len(patterns.names) + 1))
    longest = int(np.diff(runs["first"]).max(initial=0))
    gapped = cases.gap < math.inf
    return Lookup(listed, runs, first_runs, longest, cases.latest, cases.ticks, gapped)


def patterns_per_task(cases: Cases) -> int:
    """Estimate how many patterns one task can match against all cases in well under a second."""
    events = len(cases) + 4 * len(cases.events) // max(1, len(cases.names))
    return max(1, _EVENTS_PER_TASK // max(events, 1_000))


def case_counts(patterns: Patterns, cases: Cases, client: Client) -> Iterator[Floats]:
    """Count each pattern's occurrences in each case, yielding blocks of pattern by case."""
    tasks = [
        patterns.bounds[rows.start : rows.stop + 1]
        for rows in slices(len(patterns), patterns_per_task(cases))
    ]
    shared = patterns.parts, lookup_of(cases, patterns), len(cases)
    return parallel_map(_count, tasks, *shared, label="Counting patterns", client=client)


def case_presence(patterns: Patterns, cases: Cases, client: Client) -> Words:
    """Mark the cases in which each pattern occurs, as a row of bits for each pattern."""
    what = f"Marking {len(patterns):,} patterns in {len(cases):,} cases"
    fits_in_memory(len(patterns) * len(cases) / 4, what, "Raise `min_support=`.")
    blocks = chain([np.empty((0, len(cases)))], case_counts(patterns, cases, client))
    return np.concatenate([case_bits(block > 0) for block in blocks])


def totals(patterns: Patterns, cases: Cases, client: Client) -> tuple[Ints, Floats]:
    """Count, for each pattern, the cases in which it occurs and its occurrences in all cases."""
    distinct, places = patterns.distinct()
    blocks = chain([np.empty((0, 0))], case_counts(distinct, cases, client))
    sums = [(np.count_nonzero(block, axis=1), block.sum(axis=1)) for block in blocks]
    holders, occurrences = map(np.concatenate, zip(*sums, strict=True))
    return holders[places], occurrences[places]


def _count(bounds: Ints, parts: Ints, lookup: Lookup, cases: int) -> Floats:
    counts = np.zeros((len(bounds) - 1, cases))
    count_in_cases(parts, bounds, lookup, counts)
    return counts

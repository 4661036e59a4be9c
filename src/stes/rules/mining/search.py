"""Spreads the search for frequent patterns over tasks, and stops it at its limits."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stes.model import checks
from stes.rules.cases.arrays import Cases
from stes.rules.mining import search_kernels
from stes.rules.mining.frequent import Frequent, collect
from stes.rules.mining.search_kernels import FIRST_ID, FRESH, NEXT, STOP
from stes.runtime import (
    Array,
    Bools,
    Client,
    InputError,
    Ints,
    LimitError,
    parallel_map,
    threads,
)

MAX_PATTERNS = 1_000_000
MOST_PARTS = 1_000
"""The most events and items in one pattern. A larger one's occurrences could pass any float."""

_BUDGET = 20_000_000
"""The events that a task may sweep before it hands back the rest: about a tenth of a second."""

_Data = tuple[Ints, Array, Ints, Ints, int, int]

ADVICE = "Raise `min_support=`, or give a smaller `max_size=` or `max_gap=`"


def search(
    cases: Cases,
    min_support: float,
    max_size: int | None,
    max_patterns: int | None,
    client: Client,
    among: Bools | None = None,
) -> Frequent:
    """All patterns that are frequent in the cases, or `among` some of them."""
    share = checks.share("min_support", min_support)
    size = checks.whole_or_none("max_size", max_size) or MOST_PARTS + 1
    limit = checks.whole_or_none("max_patterns", max_patterns) or math.inf
    if not len(cases):
        raise InputError("There is no case to mine: the table is empty, or nothing was observed.")
    total = len(cases) if among is None else int(among.sum())
    least = max(1, checks.least_count(share, total))
    if among is not None:
        cases = cases.only(among[cases.events["case"]])
    found = _Search(_kernel_data(cases, least), limit, client).everything(min(size, MOST_PARTS + 1))
    return collect(found, cases, total)


def _kernel_data(cases: Cases, least: int) -> _Data:
    types = cases.events["type"]
    events = cases.events.compress(np.bincount(types)[types] >= least)
    bounds = np.searchsorted(events["case"], np.arange(len(cases) + 1)).astype(np.int32)
    after = np.cumsum(np.bincount(events["begin"], minlength=len(cases.ticks)), dtype=np.int32)
    roots = np.column_stack([bounds[:-1], bounds[1:]])
    return roots, events, after, cases.latest, len(cases.names), least


@dataclass(frozen=True)
class _Search:
    data: _Data
    limit: float
    client: Client

    def everything(self, size: int) -> Array:
        """The `FOUND` records of all patterns up to a size."""
        found, count, probed = [], 0, False
        for batch in self._batches(size):
            found.append(batch)
            count += len(batch)
            if not probed and count > max(self.limit / 30, 10_000):
                self._probe(size)
                probed = True
        return np.concatenate(found)

    def _probe(self, size: int) -> None:
        """Pass the limit early, if it is to be passed, by counting only the small patterns.

        Those of the largest size are counted but not grown, which takes far less time for each.
        """
        counts = [1]
        for smaller in range(2, size):
            count, at_least = 0, counts[-1]
            for batch in self._batches(smaller):
                count += len(batch)
                # The smaller ones were counted before, and need not be waited for again.
                at_least += int(np.count_nonzero(batch["size"] == smaller))
                self._check(batch, at_least)
            counts.append(count)
            if counts[-1] < 3 * counts[-2]:
                return

    def _batches(self, size: int) -> Iterator[Array]:
        """The patterns, numbered from 1 as they come. What tasks leave makes the next round."""
        # A task first retraces its trail, which must remain a small part of its work.
        shared = size, max(_BUDGET, 60 * len(self.data[1])), self.data
        trails, types = [np.empty((0, 3), np.int64)], [-1]
        for number in itertools.count(1):
            left: list[Ints] = []
            label = f"Growing patterns, round {number}"
            for found, trail in parallel_map(
                _grow, trails, *shared, label=label, client=self.client
            ):
                for ids in (found["parent"], trail[:, FIRST_ID]):
                    ids[ids >= FRESH] += len(types) - FRESH
                types.extend(found["type"].tolist())
                path = [types[pattern] for pattern in trail[:-1, FIRST_ID] + trail[:-1, NEXT] - 1]
                self._check(found, max(len(types) - 1, _subsequences(path)))
                left.extend(_branches(trail))
                yield found
            if not left:
                return
            # Few tasks keep a small search quick. Each round that is needed shows it to be larger.
            trails = _shared_out(left, threads(self.client) * 2 ** min(number + 1, 7))

    def _check(self, found: Array, at_least: int) -> None:
        if at_least > self.limit:
            raise LimitError(
                f"More than {self.limit:,} patterns are frequent, which is the limit. {ADVICE}; "
                "or, to have them all, raise `max_patterns=`."
            )
        if found["size"].max(initial=0) > MOST_PARTS or np.isinf(found["occurrences"]).any():
            raise LimitError(
                f"A frequent pattern has over {MOST_PARTS:,} parts or 1e308 occurrences. {ADVICE}."
            )


def _subsequences(types: list[int]) -> int:
    """How many distinct subsequences a frequent pattern's types have. Each is a frequent pattern.

    >>> _subsequences([7, 7, 7]), _subsequences([1, 2, 3])
    (3, 7)
    """
    ending_in: dict[int, int] = {}
    for last in types:
        ending_in[last] = 1 + sum(ending_in.values())
    return sum(ending_in.values())


def _grow(given: Ints, size: int, budget: int, data: _Data) -> tuple[Array, Ints]:
    trail = np.zeros((size, 3), np.int64)
    trail[: len(given)] = given
    # The first task only finds the single parts, which are then shared out.
    budget = budget if len(given) else 0
    found, left, fitted = search_kernels.grow(trail, len(given), *data, budget)
    if not fitted:
        raise LimitError(
            f"So many events overlap that growing one pattern needs over "
            f"{search_kernels.MOST_STATES:,} partial occurrences, which is the limit. {ADVICE}."
        )
    return found.copy(), left.copy()


def _branches(trail: Ints) -> Iterator[Ints]:
    """A trail of its own for the children that are left at each depth."""
    for depth in np.flatnonzero(trail[:, NEXT] < trail[:, STOP]):
        branch = trail[: depth + 1].copy()
        branch[:-1, STOP] = branch[:-1, NEXT]
        branch[:-1, NEXT] -= 1
        yield branch


def _shared_out(branches: list[Ints], tasks: int) -> list[Ints]:
    """About so many tasks. Only the shallowest branches are cut, since they hold most work."""
    depths = sorted(map(len, branches))
    trails, cuts = [], math.ceil(tasks / depths.count(depths[0]))
    for branch in sorted(branches, key=len):
        first, stop = branch[-1, NEXT], branch[-1, STOP]
        pieces = min(stop - first, cuts) if len(branch) == depths[0] else 1
        for bounds in itertools.pairwise(first + (stop - first) * np.arange(pieces + 1) // pieces):
            trails.append(branch.copy())
            trails[-1][-1, [NEXT, STOP]] = bounds
    return trails

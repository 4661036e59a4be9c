"""Spreads the search over tasks, and collects its patterns in a fixed order."""

import itertools
from collections.abc import Iterator

import numpy as np

from stes.model import checks, work
from stes.model.arrays import Array, Bools, Ints
from stes.model.errors import InputError, LimitError
from stes.rules import search_kernels
from stes.rules.cases import Cases
from stes.rules.coded import BEGIN, ITEM, Frequent, Patterns
from stes.rules.search_kernels import FIRST_ID, FOUND, FRESH, NEXT, STOP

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
    client: work.Client,
    among: Bools | None = None,
) -> Frequent:
    """All patterns that are frequent in the cases, or `among` some of them."""
    share = checks.share("min_support", min_support)
    size = MOST_PARTS + 1 if max_size is None else checks.whole("max_size", max_size)
    limit = np.inf if max_patterns is None else checks.whole("max_patterns", max_patterns)
    if not len(cases):
        raise InputError("There is no case to mine: the table is empty, or nothing was observed.")
    total = len(cases) if among is None else int(among.sum())
    least = max(1, checks.least_count(share, total))
    if among is not None:
        cases = cases.only(among[cases.events["case"]])

    found, count = [], 0
    for batch in _batches(_without_rare_types(cases, least), least, size, client):
        found.append(batch)
        count += len(batch)
        if count > limit:
            raise LimitError(
                f"More than {limit:,} patterns are frequent, which is the limit. {ADVICE}; or, "
                "to have them all, raise `max_patterns=`."
            )
        if batch["size"].max(initial=0) > MOST_PARTS or np.isinf(batch["occurrences"]).any():
            raise LimitError(
                f"A frequent pattern has over {MOST_PARTS:,} parts or 1e308 occurrences. {ADVICE}."
            )
    return _collect(np.concatenate(found), cases, total)


def _without_rare_types(cases: Cases, least: int) -> Cases:
    types = cases.events["type"]
    return cases.only(np.bincount(types)[types] >= least)


def _batches(cases: Cases, least: int, size: int, client: work.Client) -> Iterator[Array]:
    """The patterns, numbered from 1 as they come. What a task leaves is shared out in a round."""
    events = cases.events
    bounds = np.searchsorted(events["case"], np.arange(len(cases) + 1)).astype(np.int32)
    after = np.cumsum(np.bincount(events["begin"], minlength=len(cases.ticks)), dtype=np.int32)
    roots = np.column_stack([bounds[:-1], bounds[1:]])
    data = roots, events, after, cases.latest, len(cases.names), least
    # A task first retraces its trail, which must remain a small part of its work.
    shared = min(size, MOST_PARTS + 1), max(_BUDGET, 20 * len(events)), data

    trails, count = [np.empty((0, 3), np.int64)], 1
    for number in itertools.count(1):
        left = []
        label = f"Growing patterns, round {number}"
        for found, trail in work.spread(_grow, trails, *shared, label=label, client=client):
            for ids in (found["parent"], trail[:, FIRST_ID]):
                ids[ids >= FRESH] += count - FRESH
            count += len(found)
            left.extend(_branches(trail))
            yield found
        if not left:
            return
        # Few tasks keep a small search quick. Each round that is needed shows it to be larger.
        trails = _shared_out(left, work.threads(client) * 4 ** min(number, 4))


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
    """Cut the branches' ranges of children into about so many tasks, the shallow ones first."""
    trails = []
    for branch in sorted(branches, key=len):
        first, stop = branch[-1, NEXT], branch[-1, STOP]
        pieces = min(stop - first, -(-tasks // len(branches)))
        for bounds in itertools.pairwise(first + (stop - first) * np.arange(pieces + 1) // pieces):
            trails.append(branch.copy())
            trails[-1][-1, [NEXT, STOP]] = bounds
    return trails


def _collect(found: Array, cases: Cases, total: int) -> Frequent:
    """Spell the patterns out, by size and then in an order that no task's timing can change."""
    found = np.concatenate([np.zeros(1, FOUND), found])
    found[0]["cases"] = found[0]["occurrences"] = total
    by_size = np.argsort(found["size"], kind="stable")
    groups = np.split(by_size, np.cumsum(np.bincount(found["size"]))[:-1])
    row_of = np.zeros(len(found), np.int64)
    blocks = [np.empty((1, 0, 3), np.int32)]
    for ids in groups[1:]:
        steps = found[ids]
        parents = row_of[steps["parent"]]
        order = np.lexsort([steps["relation"], steps["segment"], steps["type"], parents])
        ids[:] = ids[order]
        row_of[ids] = np.arange(len(ids))
        blocks.append(_extended(blocks[-1][parents[order]], steps[order], cases.items))
    order = np.concatenate(groups)
    patterns = Patterns.of_blocks(blocks, cases.names)
    return Frequent(patterns, found["cases"][order], found["occurrences"][order])


def _extended(parents: Ints, steps: Array, items: int) -> Ints:
    """Add an event to each of some patterns of one size, and renumber their time lines."""
    relation = steps["relation"]
    new_begin, new_end, instant = relation & 0b10 == 0, relation & 0b101 == 0, relation & 1 == 1
    first_open = parents[:, -1, BEGIN] if parents.size else np.where(steps["type"] < items, ITEM, 0)
    begin, end = first_open + steps["segment"], first_open + (relation >> 3)
    times = parents[:, :, BEGIN:]
    moves = [
        (times >= at[:, None, None]) & new[:, None, None]
        for at, new in ((begin, new_begin), (end, new_end))
    ]
    times += np.add(*moves, dtype=np.int32)
    added = np.column_stack([steps["type"], begin, np.where(instant, begin, end + new_begin)])
    return np.concatenate([parents, added[:, None]], axis=1, dtype=np.int32)

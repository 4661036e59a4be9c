"""The cases that the miners search, with their items and events as integer-coded arrays."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from stes.model import checks
from stes.model.table import clock_of
from stes.model.time import Clock, Duration
from stes.rules.cases.tables import Source, case_codes, case_table, spans
from stes.runtime import Array, Bools, Floats, Ints, fits_in_memory

EVENT = np.dtype([(name, np.int32) for name in ("type", "begin", "end", "case")])

_BYTES_PER_ROW = 160


@dataclass(frozen=True)
class Cases:
    """The distinct items and events of all cases, sorted by case, begin, end and type.

    Each time is replaced by its *rank* among the distinct times, with the cases laid one after
    another. An item is coded as an instant before all else in its case, so the search can treat
    items as events.
    """

    ids: pd.Index
    """The id of each case, in sorted order."""
    names: Array
    """The name of each type code: first the items, sorted, and then the event types, sorted."""
    items: int
    """The number of type codes that stand for items."""
    events: Array
    """An `EVENT` record (type, begin, end, case) for each event and item."""
    rows: Ints
    """The position of each event's row in the table that it came from."""
    ticks: Floats
    """The real time of each time rank, in the clock's ticks since an arbitrary origin."""
    latest: Ints
    """For each time rank, the latest begin that `max_gap` allows in an occurrence with an end
    there."""
    clock: Clock
    gap: float
    """The `max_gap` of occurrences in ticks, or infinity."""

    @classmethod
    def of(cls, source: Source, max_gap: Duration | None = None) -> Self:
        """Validate an event table or event matrices, and code their cases as arrays."""
        return cls.of_table(case_table(source), max_gap)

    @classmethod
    def of_table(cls, table: pd.DataFrame, max_gap: Duration | None) -> Self:
        """Code as arrays a table that `case_table` has already validated."""
        what = f"Coding {len(table):,} events"
        fits_in_memory(_BYTES_PER_ROW * len(table), what, "Give fewer cases.")
        clock = clock_of(table)
        start, end = spans(table)
        cases, ids = case_codes(table)
        typed = table["type"].notna().to_numpy()
        start, end, cases = start[typed], end[typed], cases[typed]
        timed = ~np.isnan(start)
        types, names, items = _type_codes(table["type"][typed], timed)

        gap = math.inf
        if max_gap is not None and timed.any():
            gap = clock.duration("max_gap", max_gap)
        ranks, ticks, latest = _ranks(np.tile(cases, 2), np.concatenate([start, end]), gap)
        events, order = _records(types, ranks[: len(types)], ranks[len(types) :], cases)
        rows = np.flatnonzero(typed)[order]
        return cls(ids, names, items, events, rows, ticks, latest, clock, gap)

    def only(self, kept: Bools) -> Self:
        """Return the same cases with only the events that `kept` marks."""
        return replace(self, events=self.events.compress(kept), rows=self.rows[kept])

    def __len__(self) -> int:
        return len(self.ids)


def _type_codes(types: pd.Series, timed: Bools) -> tuple[Ints, Array, int]:
    codes, names = pd.factorize(types, sort=True)
    codes = codes + len(names) * timed
    used = np.bincount(codes, minlength=2 * len(names)) > 0
    both = np.tile(names.to_numpy(dtype=object), 2)
    return (np.cumsum(used) - 1)[codes], both[used], int(used[: len(names)].sum())


def _ranks(cases: Ints, ticks: Floats, gap: float) -> tuple[Ints, Floats, Ints]:
    """Rank times within cases.

    Returns the ranks, each rank's time, and the last rank within `gap` of each.
    """
    moments, times = _numbered(np.where(np.isnan(ticks), -np.inf, ticks))
    ranks, keys = _numbered(cases.astype(np.int64) * len(times) + moments)
    moments = keys % max(1, len(times))
    real = np.isfinite(times)
    within = np.full(len(times), len(times) - 1)
    if gap < math.inf:
        bound = checks.inclusive(gap, np.abs(times[real]).max())
        within[real] = np.searchsorted(times, times[real] + bound, "right") - 1
    latest = np.searchsorted(keys, keys - moments + within[moments], "right") - 1
    return ranks, times[moments], latest.astype(np.int32)


def _numbered(values: Array) -> tuple[Ints, Array]:
    distinct, codes = np.unique(values, return_inverse=True)
    return codes, distinct


def _records(types: Ints, begins: Ints, ends: Ints, cases: Ints) -> tuple[Array, Ints]:
    """Sort events into `EVENT` records without duplicates, and return them with their sources."""
    intervals = _numbered(begins.astype(np.int64) << 31 | ends)[0]
    order = np.unique(intervals.astype(np.int64) << 31 | types, return_index=True)[1]
    events = np.zeros(len(order), EVENT)
    for name, column in {"type": types, "begin": begins, "end": ends, "case": cases}.items():
        events[name] = column[order]
    return events, order

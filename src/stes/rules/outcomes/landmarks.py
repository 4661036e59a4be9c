"""Cut cases off at the time of prediction, so that nothing later can be seen.

That time is the *landmark*. A *snapshot* is what is known of one case then. A long record gives a
snapshot at each of many landmarks, with only the events of a recent window.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from stes.model import meant, ragged
from stes.model.matrix import EventMatrix
from stes.model.table import clock_of
from stes.model.time import Clock, Duration
from stes.rules.cases.columns import check_columns
from stes.rules.cases.tables import case_codes, spans, stacked
from stes.rules.coded import ONGOING, RECENT
from stes.runtime import Bools, Floats, InputError, Ints, counted, fits_in_memory, listing

OPEN_END = 1.0
"""The end of an event that is still going on. Times count from the landmark, so it is last."""
_BYTES_PER_ROW = 300


@dataclass(frozen=True)
class Snapshots:
    """What was known of each case at its landmark, and what happened afterwards."""

    ids: pd.Index
    table: pd.DataFrame
    """The known rows, with each snapshot's position as `case`, and ticks since the landmark."""
    at_risk: Bools
    """Whether a risk can be given: the outcome has not come yet, and enough was observed."""
    followed: Bools
    """Whether the whole horizon was observed."""
    waits: Floats
    """The ticks from the landmark to the outcome, or NaN if it did not come within the horizon."""
    times: Floats | None = None
    """For windows of records, the ticks of each landmark."""
    records: Ints | None = None


@dataclass(frozen=True)
class Landmark:
    """What to predict and when. Lengths are in ticks."""

    outcome: str
    at: float
    horizon: float | None
    every: float | None
    dated: bool
    lasting: list[str]
    """The types whose events last, so that a blank end means one that is still going on."""

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        outcome: str,
        at: Duration,
        horizon: Duration | None,
        every: Duration | None,
    ) -> Self:
        """Validate the options of `fit_outcome` against a table."""
        clock, types = clock_of(table), table["type"][table["start"].notna()].unique().tolist()
        if not (named := meant(str(outcome), types)):
            raise InputError(
                f"`outcome=` names {outcome!r}, which is no type of event. The data has "
                f"{listing(types, 20)}."
            )
        given = {"at": at, "horizon": horizon, "every": every}
        ticks = {name: clock.duration(name, v) for name, v in given.items() if v is not None}
        if math.inf in ticks.values() or 0 in (ticks.get("horizon"), ticks.get("every")):
            raise InputError("`horizon=` and `every=` must be above 0, and they and `at=` finite.")
        if every is not None and horizon is None:
            raise InputError("With `every=`, give a `horizon=` within which the outcome must come.")
        lasting = sorted(table["type"][np.less(*spans(table))].unique())
        lengths = ticks["at"], ticks.get("horizon"), ticks.get("every")
        return cls(next(iter(named)), *lengths, not clock.numeric, lasting)

    @property
    def clock(self) -> Clock:
        """A clock that can put the lengths into words."""
        return Clock("timestamp" if self.dated else None)

    def snapshots(
        self, table: pd.DataFrame, matrices: list[EventMatrix], columns: list[str]
    ) -> Snapshots:
        """Take the snapshots of a validated table, which came from `matrices` if there are any."""
        clock = clock_of(table)
        if table["start"].notna().any() and clock.numeric == self.dated:
            kinds = ("plain numbers", "dates")[:: 1 if self.dated else -1]
            raise InputError(f"The times are {kinds[0]}, but the model was fitted on {kinds[1]}.")
        check_columns(table, columns)
        start, end = clock.ticks(table["start"]), clock.ticks(table["end"])
        is_open = np.isnan(end) & table["type"].isin(self.lasting).to_numpy()
        end = np.where(is_open, np.inf, np.fmax(start, end))
        cases, ids = case_codes(table)
        # A step that begins at the landmark is not known yet, nor whether a run goes on in it.
        early = np.diff(clock.ticks(matrices[0].edges)).min() / 1024 if matrices else 0.0
        rows = _Rows(table, cases, start, end, (table["type"] == self.outcome).to_numpy(), columns)
        if self.every is None:
            return self._of_cases(rows, ids, early)
        return self._of_windows(rows, ids, early, matrices)

    def _of_cases(self, rows: "_Rows", ids: pd.Index, early: float) -> Snapshots:
        landmarks = _by_case(np.fmin, rows.start, rows.cases, len(ids)) + self.at - early
        outcomes = rows.start[rows.is_outcome], rows.cases[rows.is_outcome]
        waits = _by_case(np.fmin, *outcomes, len(ids)) - landmarks
        known = np.flatnonzero(~(rows.start > landmarks[rows.cases]))
        table = rows.since(known, rows.cases[known], landmarks)
        in_time = np.where(waits <= (self.horizon or np.inf), waits - early, np.nan)
        return Snapshots(ids, table, ~(waits <= 0), np.ones(len(ids), bool), in_time)

    def _of_windows(
        self, rows: "_Rows", ids: pd.Index, early: float, matrices: list[EventMatrix]
    ) -> Snapshots:
        """Take each record's snapshots, at landmarks that count back from the end of the data."""
        assert self.every
        assert self.horizon
        clock, timed = clock_of(rows.table), ~np.isnan(rows.start)
        first = _by_case(np.fmin, rows.start, rows.cases, len(ids))
        ends = np.where(np.isinf(rows.end), rows.start, rows.end)
        last = _by_case(np.fmax, ends, rows.cases, len(ids))
        if matrices:
            clock = Clock.of(matrices[0].edges)
            first[:], last[:] = clock.ticks(matrices[0].edges[[0, -1]])
        elif not timed.any():
            raise InputError("The table has no event with a start, so there is no time to predict.")
        count = max(1, int((np.nanmax(last) - np.nanmin(first) - self.at) // self.every) + 1)
        copies = len(ids) * float(count) + timed.sum() * (1 + self.at / self.every)
        what = f"{counted(len(ids), 'record')} by {counted(count, 'window')}"
        fits_in_memory(_BYTES_PER_ROW * copies, what, "Give a longer `every=`.")
        times = np.nanmax(last) - self.every * np.arange(count)[::-1]
        landmarks = np.tile(times - early, len(ids))

        def overlapping(chosen: Ints, begin: Floats, stop: Floats) -> tuple[Ints, Ints]:
            """Pair rows with their record's snapshots from `begin` up to, and not at, `stop`."""
            low, high = np.searchsorted(times - early, [begin[chosen], stop[chosen]])
            sizes = high - low
            places = np.repeat(rows.cases[chosen] * count + low, sizes)
            return chosen.repeat(sizes), places + ragged.places(ragged.bounds(sizes))

        typed, outcomes = (
            np.flatnonzero(rows.table["type"].notna()),
            np.flatnonzero(rows.is_outcome),
        )
        begin, stop = np.where(timed, [rows.start, rows.end + self.at], [[-np.inf], [np.inf]])
        table = rows.since(*overlapping(typed, begin, stop), landmarks, min(self.horizon, self.at))
        coming, places = overlapping(outcomes, rows.start - self.horizon, rows.start)
        waits = _by_case(np.fmin, rows.start[coming], places, len(landmarks)) - landmarks - early
        at_risk = ((times - self.at >= first[:, None]) | (times == times[-1])).ravel()
        at_risk[overlapping(outcomes, rows.start, rows.end)[1]] = False
        followed = (times + self.horizon <= last[:, None]).ravel()
        for events in matrices:
            at_risk &= _observed(events, ids, times - self.at, times) >= 0.5
            if events.name == self.outcome:
                followed &= _observed(events, ids, times, times + self.horizon) == 1
        index = pd.MultiIndex.from_product([ids, clock.times(times)], names=["case", "time"])
        records = np.arange(len(ids)).repeat(count)
        return Snapshots(index, table, at_risk, followed, waits, landmarks, records)


@dataclass(frozen=True)
class _Rows:
    """A validated table with its times in ticks. An end that is not known is infinite."""

    table: pd.DataFrame
    cases: Ints
    start: Floats
    end: Floats
    is_outcome: Bools
    columns: list[str]

    def since(
        self, rows: Ints, snapshots: Ints, landmarks: Floats, recent: float | None = None
    ) -> pd.DataFrame:
        """Tabulate rows as they were known at their snapshots' landmarks.

        Events that ended less than `recent` before get a type of their own, if that is given.
        """
        start, end = (times[rows] - landmarks[snapshots] for times in (self.start, self.end))
        end = np.where(np.isnan(start), np.nan, np.where(end > 0, OPEN_END, end))
        table = self.table[["type", *self.columns]].iloc[rows].reset_index(drop=True)
        table = table.assign(case=snapshots, start=start, end=end)
        if recent is not None:
            table = with_suffix(table, (-recent < end) & (end <= 0), RECENT)
        return table


def completed(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Give ongoing events types of their own, and declare each of `count` snapshots as a case."""
    table = table[["case", "type", "start", "end"]]
    table = with_suffix(table, (table["end"] == OPEN_END).to_numpy(), ONGOING)
    return stacked([table, pd.DataFrame({"case": np.arange(count)})])


def with_suffix(table: pd.DataFrame, marked: Bools, suffix: str) -> pd.DataFrame:
    """Append a suffix to the types of the marked rows."""
    if not marked.any():
        return table
    return table.assign(type=table["type"].mask(marked, table["type"] + suffix))


def _by_case(extreme: np.ufunc, values: Floats, cases: Ints, count: int) -> Floats:
    """Return the least or the greatest value of each case, or NaN if it has none."""
    found = np.full(count, np.nan)
    extreme.at(found, cases, values)
    return found


def _observed(events: EventMatrix, ids: pd.Index, begins: Floats, ends: Floats) -> Floats:
    """Return the share of the steps that were observed, by site and then by span of time."""
    edges = Clock.of(events.edges).ticks(events.edges)
    low, high = np.searchsorted(edges[:-1], [begins, ends])
    shares, sites = np.zeros((len(ids), len(begins))), events.sites.get_indexer(ids)
    for row in np.flatnonzero(sites >= 0):
        seen = ragged.bounds(~events.is_missing(slice(sites[row], sites[row] + 1))[0])
        shares[row] = np.where(high > low, (seen[high] - seen[low]) / np.maximum(high - low, 1), 1)
    return shares.ravel()

"""`cut_cases`, which cuts long records into a case for each site and period."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stes.model import checks
from stes.model.matrix import EventMatrix
from stes.model.table import clock_of
from stes.model.time import Duration, TimeGrid, as_number, time_grid_of
from stes.rules.cases.tables import Source, case_codes, case_table, matrices_of, run_table, stacked
from stes.runtime import (
    Bools,
    Floats,
    InputError,
    Ints,
    counted,
    fits_in_memory,
    slices,
    warn,
)

_BYTES_PER_CASE = 500
_CELLS_AT_ONCE = 10_000_000


def cut_cases(
    source: Source,
    *,
    period: str | None = None,
    window: Duration | None = None,
    min_case_coverage: float = 0,
    own_spans: bool = False,
) -> pd.DataFrame:
    """Cut long records into cases, one for each record and calendar period or fixed window.

    An event belongs to the case in which it begins, and keeps its end. A period with no event is a
    case too, since leaving it out would inflate every support.

    Parameters
    ----------
    source
        An `EventMatrix` or a list of them, whose cases are the sites and periods with an observed
        step. Or an event table, each of whose cases is a record; its untimed items are copied to
        each of their record's periods.
    period
        A calendar period, such as "YS", "YS-OCT" or "MS". Give this or `window`.
    window
        A fixed length, such as "10D". For matrices, a bare number counts time steps.
    min_case_coverage
        For matrices, the share of a period that must be observed, in every matrix, to make a case.
    own_spans
        For a table, take each record to cover only the span of its own starts. A table does not say
        what was observed, so by default each covers the span of all the starts.

    Returns
    -------
    DataFrame
        An event table with a new `case`, the old one as `record`, and the `period`.

    Examples
    --------
    >>> storms = pd.DataFrame({"type": "storm", "start": ["2021-07-14", "2023-02-01"]})
    >>> cut_cases(storms, period="YS")[["case", "type", "start"]]
             case   type      start
    0  2021-01-01  storm 2021-07-14
    1  2022-01-01    NaN        NaT
    2  2023-01-01  storm 2023-02-01
    """
    given = {"period": period, "window": window}
    lengths = [(option, length) for option, length in given.items() if length is not None]
    if len(lengths) != 1:
        raise InputError("Give one of `period=`, such as YS, and `window=`, such as 10D.")
    least = checks.share("min_case_coverage", min_case_coverage)
    if matrices := matrices_of(source):
        return _cut_matrices(matrices, *lengths[0], least)
    if least:
        raise InputError(
            "A table does not say what was observed, so `min_case_coverage=` needs series."
        )
    return _cut_table(case_table(source), *lengths[0], own_spans)


def _cut_table(table: pd.DataFrame, option: str, length: Duration, own_spans: bool) -> pd.DataFrame:
    timed = table["start"].notna().to_numpy()
    if not timed.any():
        raise InputError(f"The table has no event with a start, so `{option}=` has nothing to cut.")
    starts = pd.Index(table["start"][timed])
    time_grid = TimeGrid.parse(option, length, starts[[clock_of(table).ticks(starts).argmin()]])
    numbers = time_grid.numbers(starts)
    records, ids = case_codes(table)
    observed = np.ones(_shape(len(ids), numbers.max() + 1, option), bool)
    if own_spans:
        eventful = np.zeros_like(observed)
        eventful[records[timed], numbers] = True
        observed = np.logical_or.accumulate(eventful, axis=1)
        observed &= np.logical_or.accumulate(eventful[:, ::-1], axis=1)[:, ::-1]
        if spanless := int((~observed.any(axis=1)).sum()):
            warn(f"Left out {counted(spanless, 'record')} with no event, and so no span.")

    items = np.flatnonzero(~timed & table["type"].notna().to_numpy())
    copies, their_numbers = np.nonzero(observed[records[items]])
    rows = np.concatenate([np.flatnonzero(timed), items[copies]])
    places = records[rows], np.concatenate([numbers, their_numbers])
    return _in_cases(
        table.iloc[rows], places, observed, ids if "case" in table else None, time_grid
    )


def _cut_matrices(
    matrices: list[EventMatrix], option: str, length: Duration, least: float
) -> pd.DataFrame:
    first = min(matrices, key=lambda events: events.time[0])
    if as_number(length) is None:
        time_grid = TimeGrid.parse(option, length, first.time)
    else:
        step = time_grid_of(first.edges)
        time_grid = replace(step, size=step.size * checks.whole(option, as_number(length)))
    sites = matrices[0].sites.append([events.sites for events in matrices[1:]]).unique()
    periods = max(time_grid.numbers(events.time[-1:])[0] for events in matrices) + 1
    coverage = np.zeros((len(matrices), *_shape(len(sites), periods, option)))
    for shares, events in zip(coverage, matrices, strict=True):
        shares[sites.get_indexer(events.sites)] = _coverage(events, time_grid, periods)
    seen = coverage.any(axis=0)
    observed = seen & (coverage.min(axis=0) >= least * (1 - 1e-9))
    if thin := int((seen & ~observed).sum()):
        warn(f"Left out {counted(thin, 'case')} of which less than {least:.0%} was observed.")

    table = run_table(matrices)
    records, numbers = sites.get_indexer(table["case"]), time_grid.numbers(pd.Index(table["start"]))
    kept = observed[records, numbers]
    return _in_cases(table[kept], (records[kept], numbers[kept]), observed, sites, time_grid)


def _shape(records: int, periods: int, option: str) -> tuple[int, int]:
    what = f"{counted(records, 'record')} by {counted(int(periods), 'period')}"
    advice = f"Give a longer `{option}=`, or look for a mistyped time."
    fits_in_memory(float(records) * periods * _BYTES_PER_CASE, what, advice)
    return records, periods


def _coverage(events: EventMatrix, time_grid: TimeGrid, periods: int) -> Floats:
    """Compute, for each site and period, the share of the time that was observed."""
    numbers, firsts = np.unique(time_grid.numbers(events.time), return_index=True)
    step_lengths = np.diff(time_grid.clock.ticks(events.edges))
    period_lengths = np.diff(time_grid.clock.ticks(time_grid.starts(np.arange(periods + 1))))
    sites, steps = events.shape
    seen = np.zeros((sites, periods))
    for rows in slices(sites, max(1, _CELLS_AT_ONCE // steps)):
        seen[rows, numbers] = np.add.reduceat(
            ~events.is_missing(rows) * step_lengths, firsts, axis=1
        )
    return np.asarray(seen / period_lengths)


def _in_cases(
    table: pd.DataFrame,
    places: tuple[Ints, Ints],
    observed: Bools,
    records: pd.Index | None,
    time_grid: TimeGrid,
) -> pd.DataFrame:
    """Give each row the case of its record and period, and declare the observed empty cases."""
    empty = observed.copy()
    empty[places] = False
    record, number = (np.concatenate(pair) for pair in zip(places, np.nonzero(empty), strict=True))
    table = stacked([table, pd.DataFrame(index=range(empty.sum()))])
    starts = time_grid.starts(np.arange(observed.shape[1]))
    labels = {"case": starts.astype("str")[number], "period": starts[number]}
    if records is not None:
        labels["case"] = records.astype("str")[record] + " " + labels["case"]
        labels["record"] = records[record]
    return table.assign(**labels).iloc[np.lexsort([number, record])].reset_index(drop=True)

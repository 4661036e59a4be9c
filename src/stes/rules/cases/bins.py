"""Encode durations and gaps in event types, since a relative time line keeps only order."""

import itertools
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from stes.model import checks, type_codes
from stes.model.table import clock_of
from stes.model.time import Clock, Duration
from stes.rules.cases.tables import Source, case_codes, case_table, spans, stacked
from stes.runtime import Bools, Floats, InputError

Bins: TypeAlias = int | Duration | Sequence[Duration]

_WORDS = {2: ("short", "long"), 3: ("short", "medium", "long")}


def duration_bins(
    table: Source,
    bins: Bins,
    *,
    labels: Sequence[str] | None = None,
    types: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Split event types by duration, so that `rain` becomes `rain:short` or `rain:long`.

    Parameters
    ----------
    table
        An event table or event matrices, as for `mine_patterns`.
    bins
        The lengths at which a new class begins, such as `["6h", "2D"]`. A whole number asks for so
        many classes, cut at each type's own quantiles; a length on a quantile goes below.
    labels
        The names of the classes. By default two are short and long, three have medium too, and more
        are numbered from 1.
    types
        The event types to split. By default all are split.

    Returns
    -------
    DataFrame
        The event table, with each event's class appended to its `type`.

    References
    ----------
    Pray and Ruiz (2005), "Mining Expressive Temporal Associations from Complex Data", MLDM (the
    algorithm Apriori Sets And Sequences).

    Examples
    --------
    >>> table = pd.DataFrame({"type": "rain", "start": [0, 10], "end": [2, 16]})
    >>> duration_bins(table, [6])["type"].tolist()
    ['rain:short', 'rain:long']
    """
    table = case_table(table)
    start, end = spans(table)
    chosen = _chosen(table, types)
    names = table["type"].copy()
    names[chosen] = _binned(
        names[chosen], start[chosen], end[chosen], bins, labels, clock_of(table)
    )
    return table.assign(type=names)


def gap_bins(
    table: Source,
    bins: Bins | None = None,
    *,
    labels: Sequence[str] | None = None,
    types: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Add an event, such as `rain:gap:long`, for each gap between a case's events of one type.

    A gap lasts from the end of the type's earlier events to the begin of its next.

    Parameters
    ----------
    table
        An event table or event matrices, as for `mine_patterns`.
    bins
        The lengths at which a new class of gap begins, or a number of classes, as in
        `duration_bins`. Without it, all gaps of `rain` have the type `rain:gap`.
    labels
        The names of the classes. By default two are short and long, three have medium too, and more
        are numbered from 1.
    types
        The event types whose gaps are added. By default those of all types are.

    Returns
    -------
    DataFrame
        The event table, followed by a row for each gap.

    References
    ----------
    Pray and Ruiz (2005), "Mining Expressive Temporal Associations from Complex Data", MLDM (the
    algorithm Apriori Sets And Sequences).

    Examples
    --------
    >>> table = pd.DataFrame({"type": "rain", "start": [0, 3, 20], "end": [2, 5, 21]})
    >>> gap_bins(table, [10]).tail(2)
                 type  start  end
    3  rain:gap:short      2    3
    4   rain:gap:long      5   20
    """
    table = case_table(table)
    start, end = spans(table)
    cases, names = case_codes(table)[0], pd.factorize(table["type"])[0]
    rows = np.flatnonzero(_chosen(table, types))
    rows = rows[np.lexsort([start[rows], names[rows], cases[rows]])]
    series = cases[rows] * len(table) + names[rows]
    ended = pd.Series(end[rows]).groupby(series).cummax().to_numpy()
    last_to_end = np.maximum.accumulate(np.where(end[rows] == ended, np.arange(len(rows)), 0))
    waits = np.flatnonzero((series[1:] == series[:-1]) & (start[rows[1:]] > ended[:-1]))
    before, after = rows[last_to_end[waits]], rows[waits + 1]

    gaps = table.iloc[after].filter(["case", "record", "period"])
    gaps["type"] = table["type"].array[after] + ":gap"
    gaps["start"] = table["end"].fillna(table["start"]).array[before]
    gaps["end"] = table["start"].array[after]
    if bins is not None:
        gaps["type"] = _binned(
            gaps["type"], end[before], start[after], bins, labels, clock_of(table)
        )
    return stacked([table, gaps])


def _chosen(table: pd.DataFrame, types: str | Sequence[str] | None) -> Bools:
    timed = table["start"].notna()
    if types is None:
        return np.asarray(timed)
    known = tuple(table["type"][timed].unique())
    asked = [known[code] for code in type_codes("`types=`", types, known)]
    return np.asarray(timed & table["type"].isin(asked))


def _binned(
    names: pd.Series,
    start: Floats,
    end: Floats,
    bins: Bins,
    labels: Sequence[str] | None,
    clock: Clock,
) -> pd.api.extensions.ExtensionArray:
    """Append to each event's type the label of the bin in which its length falls."""
    lengths = end - start
    slack = checks.inclusive(0, np.abs([start, end]).max(initial=0))
    if isinstance(bins, int | np.integer):
        count = checks.whole("bins", bins, least=2)
        by_type = pd.Series(lengths).groupby(names.to_numpy())
        edges = (by_type.transform("quantile", edge / count) for edge in range(1, count))
        classes = np.sum([lengths - slack > edge for edge in edges], axis=0)
    else:
        cuts = [clock.duration("bins", edge) for edge in np.ravel(np.array(bins, object))]
        if not cuts or any(low >= high for low, high in itertools.pairwise(cuts)):
            raise InputError(f"`bins=` must be one or more lengths in rising order, not {bins!r}.")
        count, classes = len(cuts) + 1, np.searchsorted(cuts, lengths + slack, "right")
    words = _WORDS.get(count, range(1, count + 1)) if labels is None else labels
    if len(words) != count:
        raise InputError(f"`bins=` makes {count} classes, but `labels=` has {len(words)} names.")
    return names.array + pd.array([f":{word}" for word in words], "str")[classes]

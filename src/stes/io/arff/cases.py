"""Convert between ARFF instances and the cases of an event table."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from stes.detection import Shape
from stes.io.arff.wpi import Events
from stes.io.arff.writer import column_kind
from stes.model import checks
from stes.model.table import clock_of, event_table
from stes.runtime import Floats, InputError, listing

_TIME_LINES = ("time", "times", "timeline", "timestamp", "date")


def arff_events(
    frame: pd.DataFrame,
    *,
    shapes: Sequence[Shape | str] = ("increase", "decrease"),
    time: str | None = None,
    bins: int = 3,
) -> pd.DataFrame:
    """Convert a frame from `read_arff` to an event table with one case per instance.

    Nominal values, strings and the members of sets become items such as `season=winter`. Numbers
    and dates are binned into items. In a sparse file, a 0 gives no item. Event attributes give
    their events, and time sequences give an event for each shape found in them.

    Parameters
    ----------
    frame
        A table with one row per instance, as `read_arff` returns.
    shapes
        The shapes to detect in each time sequence, as `Shape` objects or their names.
    time
        The sequence attribute that holds the time of each value of the other sequences. The default
        is one named time or timeline, or else the steps 0, 1, 2 and so on.
    bins
        The number of equal-frequency bins for each numeric or date attribute.

    Returns
    -------
    An event table with the columns `case`, `type`, `start` and `end`. Items have no start or end.

    Examples
    --------
    >>> frame = pd.DataFrame({"cpu": [np.array([5, 1, 2, 4])], "os": ["linux"]})
    >>> arff_events(frame, shapes=["increase"])
       case          type  start  end
    0     0  cpu_increase    1.0  3.0
    1     0      os=linux    NaN  NaN
    """
    wanted = [shapes] if isinstance(shapes, str | Shape) else shapes
    finders = [Shape.parse(shape) if isinstance(shape, str) else shape for shape in wanted]
    bins = checks.whole("bins", bins)
    cases, frame = frame.index, frame.reset_index(drop=True).rename(columns=str)
    kinds = {name: column_kind(column) for name, column in frame.items()}
    sequences = [name for name, kind in kinds.items() if kind == "sequence"]
    time = time or next((name for name in sequences if _is_time_attribute(name)), None)
    for name in {time, *(shape.variable for shape in finders)} - {None, *sequences}:
        raise InputError(f"{name} is no sequence. Those are: {listing(sequences) or 'none'}.")

    parts = [_rows([], None)]
    for name, kind in kinds.items():
        column = frame[name].dropna()
        if kind == "events":
            events = column.explode().dropna()
            parts.append(_rows(events.index, name, *np.reshape(events.tolist(), (-1, 2)).T))
        elif kind != "sequence":
            if frame.attrs.get("sparse"):
                column = column[~column.isin([0, "0"])]
            labels = _labels(column, kind, bins)
            parts.append(_rows(labels.index, f"{name}=" + labels.astype("str").array))
        elif name != time:
            parts.extend(_shape_rows(column, None if time is None else frame[time], finders))
    table = pd.concat(parts)
    table = pd.concat([table, _rows(frame.index.difference(table["case"]), None)])
    table = table.sort_values("case", kind="stable", ignore_index=True)
    return table.assign(case=cases[table["case"]])


def to_arff_frame(table: pd.DataFrame) -> pd.DataFrame:
    """Convert an event table to a frame for `write_arff`, with one row per case.

    Parameters
    ----------
    table
        An event table. Without a `case` column, all its events form one case.

    Returns
    -------
    A DataFrame indexed by case. Each event type is a column of (start, end) pairs, with dates as
    seconds since 1970. Items such as `season=winter` become a nominal column, or a column of sets
    if a case has several values.

    Examples
    --------
    >>> to_arff_frame(pd.DataFrame({"type": "rain", "start": [3, 13], "end": [8, 18]}))
                                rain
    case
    0     ((3.0, 8.0), (13.0, 18.0))
    """
    table = event_table(table)
    clock = clock_of(table)
    table = table.assign(case=table.get("case", 0)).reindex(
        columns=["case", "type", "start", "end"]
    )
    start, end = (
        clock.ticks(table[name]) / (1 if clock.numeric else 1e6) for name in ("start", "end")
    )
    codes, distinct = pd.factorize(table["case"], use_na_sentinel=False)
    cases = pd.Index(distinct, name="case")
    events = table.assign(case=codes, start=start, end=np.fmax(start, end))[~np.isnan(start)]
    columns: dict[str, Any] = {
        name: pd.Series(_pairs_by_case(rows, len(cases)), cases, object)
        for name, rows in events.groupby("type")
    }

    items = table[np.isnan(start)].dropna(subset="type").drop_duplicates(["case", "type"])
    parts = items["type"].str.extract(r"(?s)^(?:([^=]+)=)?(.*)$").fillna("item")
    for name, values in parts[1].set_axis(items["case"]).groupby(parts[0].to_numpy()):
        if name in columns:
            raise InputError(f"{name} names both events and items, which ARFF cannot hold.")
        single = values.index.is_unique
        column = values.astype("category") if single else values.groupby("case").agg(frozenset)
        columns[name] = column.reindex(cases)
    return pd.DataFrame(columns, cases)


def _pairs_by_case(events: pd.DataFrame, cases: int) -> list[Events]:
    """Return the distinct (start, end) pairs of each case, sorted. Cases count from 0."""
    rows = events[["case", "start", "end"]].to_numpy()
    rows = rows[np.lexsort(rows.T[::-1])]
    case, start, end = rows[np.diff(rows, axis=0, prepend=np.nan).any(axis=1)].T
    pairs = tuple(zip(start.tolist(), end.tolist(), strict=True))
    edges = np.searchsorted(case, np.arange(cases + 1)).tolist()
    return [pairs[first:last] for first, last in pairwise(edges)]


def _is_time_attribute(name: str) -> bool:
    return "".join(filter(str.isalpha, name.lower())) in _TIME_LINES


def _rows(cases: Any, types: Any, start: Any = np.nan, end: Any = np.nan) -> pd.DataFrame:
    rows = {"case": np.asarray(cases, np.int64), "type": types, "start": start, "end": end}
    return pd.DataFrame(rows).astype({"type": "str"})


def _labels(column: pd.Series, kind: str, bins: int) -> pd.Series:
    """Return the value part of each case's `name=value` items, binning numbers and dates."""
    if kind == "set":
        return column.map(sorted).explode().dropna()
    if kind not in ("numeric", "date"):
        return column
    few = column.nunique() <= bins
    classes = column if few else (column.rank(method="min") - 1) * bins // len(column)
    ranges = column.groupby(classes).agg(["min", "max"]).astype("str")
    ranges = ranges.apply(lambda ends: ends.str.removesuffix(".0"))
    names = ranges["min"].where(
        ranges["min"] == ranges["max"], ranges["min"] + ".." + ranges["max"]
    )
    return classes.map(names)


def _shape_rows(
    column: pd.Series, time_lines: pd.Series | None, shapes: Sequence[Shape]
) -> Iterator[pd.DataFrame]:
    """Detect shapes in all cases' sequences in one pass, joining them with NaN between."""
    values = np.concatenate([[], *(np.append(sequence, np.nan) for sequence in column)])
    lines = (_time_line(column, time_lines, case) for case in column.index)
    times = np.concatenate([[], *(np.append(line, np.nan) for line in lines)])
    values[np.isnan(times)] = np.nan
    cases = np.repeat(column.index, [len(sequence) + 1 for sequence in column])
    for shape in shapes:
        if shape.variable in (None, column.name):
            first, last = shape.find(values)
            yield _rows(cases[first], shape.type_in(column.name), times[first], times[last])


def _time_line(column: pd.Series, time_lines: pd.Series | None, case: int) -> Floats:
    length = len(column[case])
    if time_lines is None:
        return np.arange(length, dtype=np.float64)
    line = np.asarray(time_lines[case], np.float64)
    if line.shape != (length,) or (np.diff(line[~np.isnan(line)]) < 0).any():
        raise InputError(
            f"In instance {case + 1}, the time line {time_lines.name} must have a time for each of "
            f"the {length} values of {column.name}, in order."
        )
    return line

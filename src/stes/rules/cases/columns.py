"""Turn columns of an event table into items, and irregular measurements into states."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from stes.model import checks
from stes.rules.cases.tables import Source, case_codes, case_table, spans, stacked
from stes.runtime import Array, Floats, InputError, Ints, listing

Named: TypeAlias = str | Sequence[str] | Mapping[str, Sequence[float] | None] | None

_QUARTILES = [0.25, 0.75]
_FEW_VALUES = 4
"""A column of numbers with at most this many values has an item for each."""
_STEADY = 0.1
"""A change of at most this share of the normal range is neither a rise nor a fall."""
_IDS = ["case", "record", "period"]


def column_items(table: Source, columns: Named) -> pd.DataFrame:
    """Add an item such as `sex=female` or `age=80 or more` to each case, for each of some columns.

    A case takes the first value that its rows have in time.

    Parameters
    ----------
    table
        An event table with a `case` column.
    columns
        The columns' names. Numbers are cut into three classes at their quartiles, unless a mapping
        gives the values at which classes begin, as in `{"age": [18, 65]}`.

    Returns
    -------
    DataFrame
        The event table, followed by a row for each new item.

    Examples
    --------
    >>> table = pd.DataFrame({"case": [1, 2], "type": "visit", "start": 0, "age": [30, 70]})
    >>> column_items(table, {"age": [65]})["type"].tolist()
    ['visit', 'visit', 'age=under 65', 'age=65 or more']
    """
    table = case_table(table)
    return Columns.of(table, columns, None).added_to(table)


def measurement_states(table: Source, columns: Named) -> pd.DataFrame:
    """Abstract measurements at irregular times into states, such as `CRP:high` and `CRP:rising`.

    A level is low, normal or high, and a trend is rising or falling. A state begins at the
    measurement that shows it, so it uses no future. It lasts until one shows another state, or to
    the case's last time. A change of up to a tenth of the normal range is no trend.

    Parameters
    ----------
    table
        An event table, whose rows hold the measurements at their `start`.
    columns
        The columns' names. The normal range is from the lower to the upper quartile, unless a
        mapping gives it, as in `{"CRP": [0, 10]}`.

    Returns
    -------
    DataFrame
        The event table with a row for each state. These replace the measured rows whose type is
        the name of the column.

    References
    ----------
    Shahar (1997), "A framework for knowledge-based temporal abstraction", Artificial Intelligence
    90.

    Examples
    --------
    >>> table = pd.DataFrame({"type": "CRP", "start": [0, 2, 7, 8], "CRP": [5, 40, 90, 9]})
    >>> measurement_states(table, {"CRP": [0, 10]})[["type", "start", "end"]]
              type  start  end
    0   CRP:normal      0    2
    1     CRP:high      2    8
    2   CRP:normal      8    8
    3   CRP:rising      2    8
    4  CRP:falling      8    8
    """
    table = case_table(table)
    return Columns.of(table, None, columns).added_to(table)


@dataclass(frozen=True)
class Columns:
    """The columns to use, with the class edges that were settled on, to apply to any table."""

    items: dict[str, list[float]]
    """The values at which each column's classes begin, or none if each value is an item."""
    measurements: dict[str, list[float]]
    """Each column's normal range."""

    @classmethod
    def of(cls, table: pd.DataFrame, items: Named, measurements: Named) -> Self:
        """Settle the edges that are not given from the quartiles of a table's columns."""
        edges, ranges = _given("items", items), _given("measurements", measurements)
        check_columns(table, [*edges, *ranges])
        for name in (name for name, given in edges.items() if not given):
            values = _first_values(table, name)[1]
            if values.dtype.kind in "iuf" and values.nunique() > _FEW_VALUES:
                edges[name] = np.unique(values.quantile(_QUARTILES, "nearest")).tolist()
        for name, given in ranges.items():
            values = _numbers(table[name].dropna())
            if len(given) not in (0, 2) or not len(given or values):
                raise InputError(
                    f"`measurements=` needs values in {name}, and two numbers for a normal range."
                )
            ranges[name] = given or np.quantile(values, _QUARTILES).tolist()
        return cls(edges, ranges)

    @property
    def names(self) -> list[str]:
        """The distinct names of all the columns."""
        return list(self.items | self.measurements)

    def added_to(self, table: pd.DataFrame, open_end: float | None = None) -> pd.DataFrame:
        """Add the items and states to a validated table. The last states end at `open_end`."""
        added = [_items(table, name, edges) for name, edges in self.items.items()]
        replaced = np.zeros(len(table), bool)
        for name, normal in self.measurements.items():
            added += _states(table, name, normal, open_end)
            replaced |= (table["type"] == name) & table[name].notna() & table["start"].notna()
        return stacked([table[~replaced], *added]) if added else table


def check_columns(table: pd.DataFrame, names: Sequence[str]) -> None:
    """Refuse the names of columns that a table lacks."""
    if absent := [name for name in names if name not in table]:
        raise InputError(
            f"The table has no column {listing(absent)} for `items=` or `measurements=`. It has "
            f"{listing(table.columns, 40)}."
        )


def _given(option: str, named: Named) -> dict[str, list[float]]:
    if not isinstance(named, Mapping):
        named = dict.fromkeys([named] if isinstance(named, str) else named or ())
    return {name: [] if at is None else checks.rising(option, at) for name, at in named.items()}


def _numbers(column: pd.Series) -> Floats:
    try:
        return np.asarray(column.to_numpy(np.float64))
    except (TypeError, ValueError) as error:
        raise InputError(f"The column {column.name} must hold numbers: {error}") from None


def _in_time(table: pd.DataFrame, name: str) -> tuple[Ints, Ints, Floats]:
    """Return the rows with a value in a column, by case and time, and their cases and times."""
    rows = np.flatnonzero(table[name].notna())
    valued = table[table.columns.intersection(["case", "start", "end"])].iloc[rows]
    cases, starts = case_codes(valued)[0], np.nan_to_num(spans(valued)[0], nan=-np.inf)
    order = np.lexsort([starts, cases])
    return rows[order], cases[order], starts[order]


def _first_values(table: pd.DataFrame, name: str) -> tuple[Ints, pd.Series]:
    rows, cases, _ = _in_time(table, name)
    rows = rows[np.diff(cases, prepend=-1) > 0]
    return rows, table[name].iloc[rows]


def _items(table: pd.DataFrame, name: str, edges: list[float]) -> pd.DataFrame:
    rows, values = _first_values(table, name)
    if edges:
        between = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
        words = [f"under {edges[0]:g}", *between, f"{edges[-1]:g} or more"]
        codes = np.searchsorted(edges, _numbers(values), "right")
    else:
        codes, distinct = pd.factorize(values)
        words = [*map(_word, distinct)]
    types = pd.array([f"{name}={word}" for word in words], "str")[codes]
    return table.filter(_IDS).iloc[rows].assign(type=types)


def _word(value: Any) -> str:
    """Spell a value in the same way, whichever type a file's reader gave it."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    return text.lower() if text.lower() in ("true", "false") else text


def _states(
    table: pd.DataFrame, name: str, normal: list[float], open_end: float | None
) -> list[pd.DataFrame]:
    """Tabulate one column's levels, and then its trends."""
    rows, cases, starts = _in_time(table, name)
    # Of several values at one time, the last counts.
    kept = np.isfinite(starts)
    kept[:-1] &= (cases[1:] != cases[:-1]) | (starts[1:] != starts[:-1])
    rows, is_first = rows[kept], np.diff(cases[kept], prepend=-1) > 0
    values, (low, high) = _numbers(table[name].iloc[rows]), normal
    change = np.where(is_first, 0, np.diff(values, prepend=0))
    steady = _STEADY * (high - low)
    levels = np.select([values < low, values > high], ["low", "high"], "normal")
    trends = np.select([change > steady, change < -steady], ["rising", "falling"], "")

    def runs(states: Array) -> pd.DataFrame:
        begins = np.flatnonzero(is_first | (states != np.roll(states, 1)))
        found = table.filter([*_IDS, "start"]).iloc[rows[begins]].reset_index(drop=True)
        last = open_end
        if open_end is None:
            times = table["end"].fillna(table["start"]).groupby(case_codes(table)[0])
            last = times.transform("max").iloc[rows[begins]].reset_index(drop=True)
        ends = found["start"].iloc[np.roll(found.index, -1)].reset_index(drop=True)
        found["end"] = ends.mask(np.roll(is_first[begins], -1), last)
        found["type"] = f"{name}:" + pd.array(states[begins], "str")
        return found[states[begins] != ""]

    return [runs(levels), runs(trends)]

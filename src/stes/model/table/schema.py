"""This module defines the columns of the event table, and validates them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from stes.model.space import PLACE_COLUMNS, check_lonlat
from stes.model.time import Clock
from stes.runtime import Bools, InputError, Ints, counted, listing, warn

TIME_COLUMNS = ("start", "end", "earliest", "latest")
NUMBER_COLUMNS = (*PLACE_COLUMNS, "probability", "position_error")

_ROUNDING = 0.005
"""A probability that is written with two decimals has at most this rounding error."""


def event_table(table: Any, *, skip_invalid: bool = False) -> pd.DataFrame:
    """Validate and normalize an event table. Every mining function does this first.

    Parameters
    ----------
    table
        A DataFrame or GeoDataFrame with a row for each event, and the columns `type` and `start`.
        `earliest` or `case` may stand in for `start`.
    skip_invalid
        Whether to drop impossible rows, such as one that ends before it starts, with a warning. By
        default they raise `InputError`.

    Returns
    -------
    DataFrame
        The table with `type` as text, all times of one kind, geometry as Shapely objects, and each
        event's probabilities rescaled to sum to exactly 1. Row labels and other columns are kept.

    Examples
    --------
    >>> event_table(pd.DataFrame({"type": [7], "start": ["2024-05-21 14:00"]}))
      type               start
    0    7 2024-05-21 14:00:00
    """
    _check_columns(table)
    given = {name: table[name] for name in ("type", *TIME_COLUMNS) if name in table}
    parsed = {"type": _text(given["type"]), **_times(given)}
    parsed |= {name: _numbers(table[name]) for name in NUMBER_COLUMNS if name in table}
    changed = {name: new for name, new in parsed.items() if new is not given.get(name)}
    table = table.assign(**changed)
    if "geometry" in table and table["geometry"].dtype.name != "geometry":
        table = table.assign(geometry=_shapes(table["geometry"]))
    for fault, is_faulty in _FAULTS.items():
        table = _without(table, np.asarray(is_faulty(table)), fault, skip_invalid)
    if "lon" in table and "lat" in table:
        table = _on_the_globe(table, skip_invalid)
    if "probability" in table:
        table = _with_normalized_probabilities(table, skip_invalid)
    return table


def clock_of(table: pd.DataFrame) -> Clock:
    """Return the `Clock` that converts a validated event table's times to numbers."""
    columns = (table[name] for name in TIME_COLUMNS if name in table)
    filled = next(filter(_is_filled, columns), None)
    return Clock.of(table.get("start", pd.Series(dtype=float)) if filled is None else filled)


def _is_filled(column: pd.Series) -> bool:
    return not column.array.isna().all()


def instance_numbers(table: pd.DataFrame) -> Ints:
    """Return the number, from 0, of the event instance that each row belongs to.

    Rows with the same type and id form one instance. A row with no id is an instance by itself.
    """
    if "id" not in table:
        return np.arange(len(table))
    ids, distinct = pd.factorize(table["id"])
    if len(distinct) == len(table):
        return np.arange(len(table))
    types = pd.factorize(table["type"], use_na_sentinel=False)[0]
    keys = np.where(ids < 0, -1 - np.arange(len(table)), types * len(distinct) + ids)
    return np.asarray(pd.factorize(keys)[0])


def ids_at(table: pd.DataFrame, rows: Ints) -> pd.Index:
    """Return the ids of the rows at the given positions, or the label of a row with no id."""
    labels = table.index.to_flat_index()[rows]
    if "id" not in table:
        return labels
    ids = pd.Index(table["id"].iloc[rows])
    return ids.astype(object).where(ids.notna(), labels) if ids.hasnans else ids


def id_ranks(ids: pd.Series) -> Ints:
    """Return the dense rank of each id. Ids of mixed types are compared as text."""
    return np.asarray(pd.factorize(ids.astype("str") if ids.dtype == object else ids, sort=True)[0])


def rows_with(table: pd.DataFrame, faulty: Bools, fault: str) -> str:
    """Describe faulty rows for a message, as in "2 rows with no type (row 3, 8)"."""
    rows = f"{table.index.name or 'row'} {listing(table.index[faulty])}"
    if "id" in table:
        rows += f"; id {listing(table['id'][faulty].unique())}"
    return f"{counted(int(faulty.sum()), 'row')} with {fault} ({rows})"


def _check_columns(table: Any) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"Expected an event table (a DataFrame), not {type(table).__name__}. "
            "Get one from read_events, track or EventMatrix.to_table."
        )
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()]
        raise InputError(f"The event table has more than one column named {listing(repeated)}.")
    if "type" not in table or not {"start", "earliest", "case"} & set(table.columns):
        raise InputError(
            f"An event table needs the columns type and start. It has {listing(table.columns, 30)}."
            ' Rename them, or read the file with `columns={"type": "NAME", "start": "NAME"}`.'
        )


def _text(types: pd.Series) -> pd.Series:
    if types.dtype == "str":
        return types
    codes, distinct = pd.factorize(types)
    # A blank turns a column of whole numbers into floats, which must not rename its types.
    names = [
        int(name) if isinstance(name, float) and name.is_integer() else name for name in distinct
    ]
    text = pd.array([str(name) for name in names], dtype="str")
    return pd.Series(text.take(codes, allow_fill=True), index=types.index)


def _numbers(column: pd.Series) -> pd.Series:
    try:
        return column.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The column {column.name} must hold numbers: {error}") from None


def _times(given: dict[str, pd.Series]) -> dict[str, pd.Series]:
    """Parse the time columns, and check that all are numbers, all zoned or all unzoned.

    An entirely blank column takes the type of the others.
    """
    columns = {name: _time_column(given[name]) for name in TIME_COLUMNS if name in given}
    clocks = {name: Clock.of(times) for name, times in columns.items() if _is_filled(times)}
    if len({clock.kind for clock in clocks.values()}) > 1:
        kinds = ", ".join(f"{name} is {columns[name].dtype}" for name in clocks)
        raise InputError(f"Times must be all numbers, all zoned or all unzoned, but {kinds}.")
    for name in columns.keys() - clocks.keys() if clocks else ():
        columns[name] = columns[next(iter(clocks))].mask(np.ones(len(columns[name]), bool))
    return columns


def _time_column(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iufM" or not Clock.of(column).numeric:
        return column
    if column.dtype.kind == "m":
        raise InputError(f"The column {column.name} holds durations, not timestamps or numbers.")
    column = column.astype(object)
    numbers = pd.to_numeric(column, errors="coerce")
    if numbers.count() == column.count():
        return numbers
    text = column.astype("str")
    zoned = text.dropna().str.contains(r":\d\d(?:\.\d+)?\s*(?:Z|[+-]\d\d(?::?\d\d)?)$")
    if zoned.any() and not zoned.all():
        raise InputError(f"The column {column.name} mixes times with and without a time zone.")
    times = pd.to_datetime(text, format="ISO8601", utc=bool(zoned.any()), errors="coerce")
    if len(unread := column[times.isna() & column.notna()]):
        raise InputError(
            f"The column {column.name} has {unread.iloc[0]!r}, which is no ISO 8601 time. "
            "Convert it with pandas.to_datetime, or read the file with read_events."
        )
    return times


def _shapes(column: pd.Series) -> pd.Series:
    import shapely

    shapes = column.to_numpy(dtype=object, na_value=None, copy=True)
    written = shapes[is_written := ~shapely.is_valid_input(shapes)]
    is_binary = pd.api.types.infer_dtype(written) == "bytes"
    try:
        shapes[is_written] = (shapely.from_wkb if is_binary else shapely.from_wkt)(written)
    except (TypeError, shapely.errors.ShapelyError) as error:
        raise InputError(f"The column geometry must hold shapes, WKT or WKB: {error}") from None
    return pd.Series(shapes, index=column.index)


def _untyped(table: pd.DataFrame) -> Any:
    """Mark the rows that lack a type, except those that only declare a case with no events."""
    blank = table["type"].array.isna()
    if "case" not in table or not blank.any():
        return blank
    timed = table["start"].notna() if "start" in table else False
    return blank & (table["case"].isna() | timed)


def _before(table: pd.DataFrame, last: str, first: str) -> Any:
    if first not in table or last not in table:
        return False
    later, earlier = table[last], table[first]
    if isinstance(later.dtype, np.dtype) and later.dtype == earlier.dtype != object:
        return later.to_numpy() < earlier.to_numpy()
    clock = clock_of(table)
    return clock.ticks(later) < clock.ticks(earlier)


def _infinite(table: pd.DataFrame) -> Any:
    columns = (table[name] for name in (*TIME_COLUMNS, *NUMBER_COLUMNS) if name in table)
    floats = (column.to_numpy(na_value=np.nan) for column in columns if column.dtype.kind == "f")
    return np.any([np.isinf(values) for values in floats], axis=0)


def _on_the_globe(table: pd.DataFrame, skip_invalid: bool) -> pd.DataFrame:
    """Treat a few impossible degrees as invalid rows. Where many are, the columns are at fault."""
    lon, lat = table["lon"].to_numpy(), table["lat"].to_numpy()
    is_off = (np.abs(lon) > 360) | (np.abs(lat) > 90)
    if is_off.any() and 10 * is_off.sum() >= table["lat"].count():
        check_lonlat(lon, lat)
    return _without(table, is_off, "a position that is not on Earth", skip_invalid)


_FAULTS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "no type": _untyped,
    "an infinite time or place": _infinite,
    "an end before the start": lambda table: _before(table, "end", "start"),
    "a latest time before the earliest": lambda table: _before(table, "latest", "earliest"),
    "a negative position error": lambda table: table.get("position_error", 0) < 0,
}


def _with_normalized_probabilities(table: pd.DataFrame, skip_invalid: bool) -> pd.DataFrame:
    instance = instance_numbers(table)
    alternatives = np.bincount(instance)[instance]
    stated = table["probability"].to_numpy()
    probability = np.where(np.isnan(stated) & (alternatives == 1), 1.0, stated)
    # Summed in order of size, so that the order of the rows cannot change the last digit.
    order = np.argsort(probability)
    total = np.bincount(instance[order], probability[order])[instance]
    negative = np.bincount(instance, probability < 0)[instance] > 0
    slack = np.minimum(_ROUNDING * alternatives, 0.05) + 1e-9
    faulty = negative | ~(np.abs(total - 1) <= slack)
    table = table.assign(probability=probability / np.where(faulty, 1, total))
    fault = "probabilities that do not sum to 1 over their id"
    if faulty.any():
        fault += f" (one sum is {total[faulty][0]:g})"
    if negative.any():
        fault = "a negative probability among those of their id"
    return _without(table, faulty, fault, skip_invalid)


def _without(table: pd.DataFrame, faulty: Bools, fault: str, skip_invalid: bool) -> pd.DataFrame:
    if not faulty.any():
        return table
    found = rows_with(table, faulty, fault)
    if not skip_invalid:
        raise InputError(
            f"There {'is' if faulty.sum() == 1 else 'are'} {found}. Correct them, or leave them "
            "out by reading the table with `skip_invalid=True`."
        )
    warn(f"Left out {found}.")
    return table[~faulty]

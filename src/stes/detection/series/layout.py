"""Identification of a series' times, sites and variables, from names and types but never shape."""

import math
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from stes.model.space import place_columns
from stes.runtime import Array, InputError, counted, listing

_TIME_COLUMNS = ("time", "Time", "TIME", "date", "Date", "DATE", "datetime", "timestamp")
_POSITIONS = {"longitude": "lon", "latitude": "lat", "lon": "lon", "lat": "lat"}


def as_dataset(
    series: Any,
) -> tuple[xr.Dataset, Literal["Dataset", "DataArray", "DataFrame", "array"]]:
    """Return a series as a Dataset, with its original type. An unnamed variable becomes "value"."""
    if isinstance(series, xr.Dataset):
        return series, "Dataset"
    if isinstance(series, xr.DataArray):
        name = "value" if series.name is None else str(series.name)
        return series.to_dataset(name=name), "DataArray"
    if isinstance(series, pd.DataFrame):
        return _from_frame(series), "DataFrame"
    try:
        cells = xr.DataArray(series if np.ma.isMaskedArray(series) else np.asarray(series)).values
    except ValueError as error:
        raise InputError(f"Expected a 2-D array, site by time: {error}") from None
    if cells.ndim != 2:
        came = f"a {cells.ndim}-D array" if cells.ndim else type(series).__name__
        raise InputError(
            "Expected a Dataset, a DataArray, a DataFrame (a row per time) or a 2-D array (site by "
            f"time), not {came}. To read files, use stes.read_series."
        )
    return xr.Dataset({"value": (("site", "time"), cells)}), "array"


def _from_frame(frame: pd.DataFrame) -> xr.Dataset:
    if isinstance(frame.index, pd.MultiIndex) or isinstance(frame.columns, pd.MultiIndex):
        raise InputError(
            "A DataFrame needs a row per time and a column per site, but this one has a "
            "MultiIndex. Unstack it, or pass its .to_xarray()."
        )
    dtypes = set(frame.dtypes.to_numpy().tolist())
    timed = [name for name in _TIME_COLUMNS if name in frame.columns]
    if timed or any(dtype.kind == "M" for dtype in dtypes):
        name = (timed or frame.select_dtypes(["datetime", "datetimetz"]).columns)[0]
        raise InputError(
            f"The column {name} holds times, but every column must be a site. Move it to the "
            f"index, with .set_index({name!r})."
        )
    # The labels stay with the frame: indexing them anew would take most of a stream's time.
    return xr.Dataset({"value": xr.Variable(("time", "site"), _cells(frame, dtypes))})


def _cells(frame: pd.DataFrame, dtypes: set[Any]) -> Array:
    narrow = [dtype for dtype in dtypes if dtype.kind == "f" and dtype.itemsize == 4]
    if 0 < len(narrow) < len(dtypes):
        # Widening would turn a float32 25.4 into 25.3999996, so it goes by its decimal digits.
        names = frame.select_dtypes(narrow).columns
        frame = frame.astype(dict.fromkeys(names, str)).astype(dict.fromkeys(names, float))
    if any(dtype.kind not in "biuf" for dtype in dtypes):
        return np.asarray(frame.to_numpy(dtype=object))
    precision = np.float32 if len(narrow) == len(dtypes) else np.float64
    if all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return np.asarray(frame.to_numpy(dtype=precision))
    return np.asarray(frame.to_numpy(dtype=precision, na_value=np.nan))


def time_dimension(dataset: xr.Dataset) -> str:
    """Return the name of the time dimension: "time", or else the only one indexed by dates."""
    dated = [
        name
        for name, index in dataset.indexes.items()
        if name in dataset.dims and isinstance(index, pd.DatetimeIndex | xr.CFTimeIndex)
    ]
    found = [name for name in dataset.dims if str(name).lower() == "time"] or dated
    if len(found) != 1:
        raise InputError(
            f"The dimensions are {listing(dataset.dims) or 'none'}, and it is not clear which is "
            'time. Rename that one to "time".'
        )
    return str(found[0])


def in_time_order(dataset: xr.Dataset, time: str, labels: pd.Index) -> tuple[xr.Dataset, pd.Index]:
    """Return the dataset sorted by time and without exact duplicates, together with its times."""
    times = _times(labels)
    if times.is_monotonic_increasing and times.is_unique:
        return dataset, times
    order = times.argsort(kind="stable")
    repeated = times[order].duplicated()
    for later in np.flatnonzero(repeated):
        one, other = (dataset.isel({time: order[row]}, drop=True) for row in (later - 1, later))
        if not one.equals(other):
            raise InputError(
                f"The time {times[order[later]]} comes twice, with different values. Keep one, or "
                "read the file with stes.read_series, which can settle repeats."
            )
    return dataset.isel({time: order[~repeated]}), times[order[~repeated]]


def _times(index: pd.Index) -> pd.Index:
    if not len(index):
        raise InputError("The series has no times.")
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if index.hasnans:
        raise InputError(f"The series has {counted(int(index.isna().sum()), 'blank time')}.")
    if index.dtype.kind in "iu":
        _refuse_dates_as_numbers(index)
    if index.dtype.kind in "iuM" or hasattr(index[0], "calendar"):
        return index
    if index.dtype.kind == "f" and np.isfinite(index).all():
        return index
    if index.inferred_type in ("string", "date", "datetime"):
        zones = {pd.to_datetime(t, format="ISO8601", errors="coerce").tzinfo for t in index}
        times = pd.to_datetime(index, format="ISO8601", errors="coerce", utc=len(zones) > 1)
        if None in zones and len(zones) > 1:
            raise InputError("Some times have a time zone and some have none. Give all or none.")
        if not times.hasnans:
            return times
    raise InputError(
        f"The times must be dates or plain numbers, not such as {index[0]!r}. Convert them, or "
        "read the file with stes.read_series."
    )


def _refuse_dates_as_numbers(index: pd.Index) -> None:
    """Raise `InputError` for integer times such as 20200131, which are dates in disguise.

    As plain numbers, 20200131 and 20200201 would be 70 steps apart.
    """
    first, last = index.min(), index.max()
    for form, year in (("%Y%m", 100), ("%Y%m%d", 10_000)):
        leaps = 1700 <= first // year <= last // year < 2300 and first // 100 < last // 100
        if leaps and not pd.to_datetime(index.astype(str), format=form, errors="coerce").hasnans:
            raise InputError(
                f"The times look like dates written as numbers, such as {first}. Convert "
                f'them with pandas.to_datetime(times.astype(str), format="{form}").'
            )


def variables(dataset: xr.Dataset, time: str) -> tuple[str, ...]:
    """Return the names of the observed variables, leaving out flags, bounds and site attributes."""
    helpers = {
        name
        for variable in dataset.variables.values()
        for key in ("bounds", "ancillary_variables")
        for name in str(variable.attrs.get(key, variable.encoding.get(key, ""))).split()
    }
    timed = {
        str(name): set(variable.dims)
        for name in dataset.data_vars
        if time in (variable := dataset.variables[name]).dims
        and name not in helpers
        and variable.dtype.kind not in "mM"
    }
    if not timed:
        raise InputError("The series has no variable that changes with time.")
    widest = max(timed.values(), key=lambda dims: math.prod(dataset.sizes[name] for name in dims))
    return tuple(name for name, dims in timed.items() if dims == widest)


def site_table(dataset: xr.Dataset, space: dict[str, int], ids: pd.Index | None) -> pd.DataFrame:
    """Return a table with a row for each site and a column for each of its fixed attributes."""
    columns = {
        column_name(str(name), variable): _spread_over(space, variable)
        for name, variable in dataset.variables.items()
        if set(variable.dims) <= set(space)
        and name != "site"
        and (variable.dims or name in _POSITIONS)
    }
    ids = _ids(dataset, space) if ids is None else ids
    if not ids.is_unique:
        raise InputError(f"Site ids must be distinct, but {listing(ids[ids.duplicated()])} repeat.")
    return pd.DataFrame(
        {**columns, **_cell_numbers(dataset, space)} or None, index=ids.rename("site")
    )


def _cell_numbers(dataset: xr.Dataset, space: dict[str, int]) -> dict[str, Array]:
    """Return the `row` and `column` of each cell if the sites form a grid, and else nothing."""
    dims = {column_name(str(name), array): array.dims for name, array in dataset.variables.items()}
    spanned = [dim for name in place_columns(dims)[::-1] for dim in dims[name] if dim in space]
    axes = list(dict.fromkeys(spanned))
    if len(axes) != 2 or math.prod(space[str(dim)] for dim in axes) < math.prod(space.values()):
        return {}
    numbers = (xr.Variable(dim, np.arange(space[str(dim)])) for dim in axes)
    return {
        name: _spread_over(space, n) for name, n in zip(("row", "column"), numbers, strict=True)
    }


def _ids(dataset: xr.Dataset, space: dict[str, int]) -> pd.Index:
    """Return the site ids: the labels of stations, or numbers from 0 for the cells of a grid."""
    long = [name for name, size in space.items() if size > 1] or list(space)[:1]
    if len(long) == 1 and not isinstance(dataset.get_index(long[0]), pd.MultiIndex):
        return dataset.get_index(long[0])
    return pd.RangeIndex(math.prod(space.values()))


def _spread_over(space: dict[str, int], variable: Any) -> Array:
    return np.asarray(variable.set_dims(space)).ravel()


def column_name(name: str, variable: xr.Variable) -> str:
    """Return the name under which a coordinate appears in the site table."""
    return _POSITIONS.get(variable.attrs.get("standard_name", name.lower()), name)

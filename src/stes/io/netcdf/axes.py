"""Identify the CF time and space coordinates of a NetCDF file or Zarr store."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from stes.io.netcdf import model_grids
from stes.io.tables import names, terms
from stes.io.tables.cells import COMPACT_DATE, DATE_LIKE
from stes.io.tables.files import from_frame
from stes.io.tables.table import Spelling
from stes.io.tables.where import keep_rows
from stes.io.times.date_texts import DateTexts
from stes.io.times.dates import read_dates
from stes.model.space import place_columns
from stes.runtime import InputError, listing, warn

_AXES = {
    "lon": ((*terms.LON, "navlon", "xlong"), "longitude", "degrees?_?(east|E)"),
    "lat": ((*terms.LAT, "navlat", "xlat"), "latitude", "degrees?_?(north|N)"),
    "x": ((*terms.X, "rlon"), "projection_x_coordinate", None),
    "y": ((*terms.Y, "rlat"), "projection_y_coordinate", None),
}
"""These are each coordinate's usual names, and its standard name and units in CF, chapter 4."""
_MOORED = 0.1
"""A mooring's position varies by less than this many degrees."""


def standardise(
    data: xr.Dataset,
    source: str,
    *,
    site: str | None = None,
    time: str | None = None,
    variables: Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
) -> xr.Dataset:
    """Rename a Dataset's dimensions to standard names, and keep only its data variables.

    A grid gets time, y and x, and stations get site and time. The dimensions keep their order on
    disk, since reading a transposed view is very slow.
    """
    data = model_grids.with_one_version(_select(data, where or {}, source))
    data = _with_time(model_grids.destaggered(data, variables or ()), source, time)
    data = _with_fixed_positions(with_positions(data), source)
    space = _space(data, source, site)
    if len(space) == 2:
        data = model_grids.with_projection(_as_grid(data, *space))
        dims: tuple[str, ...] = ("time", "y", "x")
    else:
        data, dims = _as_stations(data, space, source, site), ("site", "time")
    for array in data.data_vars.values():
        on_disk = array.encoding.get("chunksizes") or array.encoding.get("chunks") or ()
        array.encoding["stored"] = dict(zip(array.dims[::-1], on_disk[::-1], strict=False))
    single = [dim for dim, size in data.sizes.items() if size == 1 and dim not in dims]
    data = data.squeeze(single, drop=True)
    real = _data_variables(data, dims, source, variables or ())
    spatial = set(dims) - {"time"}
    kept = [name for name in data.coords if data[name].dims and {*data[name].dims} <= spatial]
    return data.drop_vars({*data.variables} - {*real, *kept, "time"})


def _data_variables(
    data: xr.Dataset, dims: tuple[str, ...], source: str, wanted: Sequence[str]
) -> list[str]:
    timed = [str(name) for name in data.data_vars if set(dims) <= set(data[name].dims)]
    timed = [name for name in timed if name in wanted or not is_flag(data, name)]
    fitting = [name for name in timed if data[name].ndim == len(dims)]
    layered = [name for name in timed if name not in fitting]
    if chosen := [name for name in layered if name in wanted or not fitting]:
        extra = next(dim for dim in data[chosen[0]].dims if dim not in dims)
        raise InputError(
            f"{chosen[0]} in {source} also varies by {extra}. "
            f'Choose one, as in `where={{"{extra}": "{data[extra].values[0]}"}}`.'
        )
    if not fitting:
        raise InputError(f"{source} has no variable over both time and space.")
    if layered and not wanted:
        warn(f"Left out {listing(layered)} of {source}, for varying by more than place and time.")
    return fitting


def _select(data: xr.Dataset, where: Mapping[str, Any], source: str) -> xr.Dataset:
    for name, condition in where.items():
        if name not in data.dims and (name not in data.variables or data[name].ndim != 1):
            raise InputError(
                f"`where=` names {name!r}, but {source} has {listing(list(data.dims))}."
            )
        table = from_frame(pd.DataFrame({name: data[name].values}), Spelling(), source)
        kept = keep_rows(table, {name: condition})
        if not len(kept):
            raise InputError(f"No {name} of {source} meets `where=`.")
        if kept.origins is not None:
            data = data.isel({data[name].dims[0]: kept.origins})
    return data


def time_names(data: xr.Dataset) -> list[str]:
    """Return the variables that may hold the time: decoded dates first, and then usual names."""
    every = list(map(str, data.variables))
    usual = [
        name for key in ("time", *terms.TIME, "times") for name in every if names.key(name) == key
    ]
    decoded = (
        n for n in usual + every if data[n].dtype.kind == "M" or "calendar" in data[n].encoding
    )
    return list(dict.fromkeys(decoded)) or usual


def _with_time(data: xr.Dataset, source: str, time: str | None) -> xr.Dataset:
    found = [name for name in ([time] if time else time_names(data)) if name in data.variables]
    found = [name for name in found if data[name].ndim <= 1] or [
        str(dim) for dim in data.dims if dim == (time or "time")
    ]
    if not found:
        raise InputError(
            f"Name the time with `time=`. {source} has {listing(list(data.variables), 30)}."
        )
    name = max(found, key=lambda name: data[name].ndim)
    if name not in data.variables:
        data = data.assign_coords({name: np.arange(data.sizes[name])})
    if data[name].ndim == 0:
        data = data.set_coords(name).expand_dims(name)
    times, dim = _times(data[name], source), data[name].dims[0]
    data = data.drop_vars({name, dim, "time"}, errors="ignore")
    data = data.rename_dims({dim: "time"}) if dim != "time" and dim in data.dims else data
    data = data.assign_coords(time=times)
    known = data["time"].notnull().values
    return data if known.all() else data.isel(time=known)


def _times(stored: xr.DataArray, source: str) -> np.ndarray:
    """Return a time variable's values, parsing dates that are stored as text or as digits."""
    values = stored.values
    if values.dtype.kind == "M":
        # Times that were stored as fractions of a day or an hour carry rounding error.
        is_coarse = str(stored.encoding.get("units")).startswith(("day", "hour"))
        return np.asarray(pd.DatetimeIndex(values).round("s" if is_coarse else "us").as_unit("us"))
    if "calendar" in stored.encoding:
        return values
    written = pd.Series(texts(values), dtype="str")
    if not written.str.match(DATE_LIKE if values.dtype.kind in "SUO" else COMPACT_DATE).all():
        return values
    dates = read_dates(DateTexts(written, Spelling(), lambda _: f"{stored.name} of {source}"))
    return np.asarray(dates.tz_localize(None))


def with_positions(data: xr.Dataset) -> xr.Dataset:
    """Name the coordinates lon, lat, x and y, knowing them by usual names or CF attributes."""
    for role, (keys, standard, units) in _AXES.items():
        usual = [str(name) for name in data.variables if names.key(name) in keys]
        stated = marked(data, "standard_name", standard) + marked(data, "units", units)
        found = [name for name in usual + stated if data[name].ndim <= 3]
        if found and role not in data.variables and role not in data.dims:
            data = data.rename({found[0]: role})
        if found and role in data.variables:
            data = data.set_coords(role)
    return data


def _with_fixed_positions(data: xr.Dataset, source: str) -> xr.Dataset:
    """Take the time out of coordinates that repeat at each time, as those of WRF do."""
    used = {dim for array in data.data_vars.values() if "time" in array.dims for dim in array.dims}
    for role in _AXES:
        # OceanSITES lists a mooring's position at each time, along a dimension of its own.
        is_apart = role in data.coords and data[role].ndim == 1 and used.isdisjoint(data[role].dims)
        if used and is_apart and np.ptp(data[role].values) < _MOORED:
            data = data.isel({data[role].dims[0]: 0})
        if role in data.coords and "time" in data[role].dims:
            first, last = (data[role].isel(time=step, drop=True).variable for step in (0, -1))
            if np.array_equal(first, last, equal_nan=True):
                data = data.assign_coords({role: first})
            elif first.ndim == 2:
                raise InputError(f"The grid of {source} moves. Put it on a fixed grid first.")
            else:
                data = data.reset_coords(role).rename({role: f"moving_{role}"})
    return data


def _space(data: xr.Dataset, source: str, site: str | None) -> tuple[Any, ...]:
    """Return the spatial dimensions: two for a grid, one for stations, none for one station."""
    if site:
        if site not in data.dims and site not in data.variables:
            raise InputError(
                f"`site=` names {site!r}, but {source} has {listing(list(data.variables), 30)}."
            )
        return data[site].dims[:1]
    if places := place_columns(data.coords):
        across, along = places
        return tuple(dict.fromkeys(data[along].dims + data[across].dims))
    timed = [array.dims for array in data.data_vars.values() if "time" in array.dims]
    dims = [dim for dim in max(timed, key=len, default=()) if dim != "time"]
    return ("y", "x") if {"x", "y"} <= set(dims) else tuple(dims[-2:])


def _as_grid(data: xr.Dataset, y: Any, x: Any) -> xr.Dataset:
    data = data.drop_indexes([dim for dim in (y, x) if dim in data.indexes])
    return data.rename_dims({dim: role for dim, role in ((y, "y"), (x, "x")) if dim != role})


def marked(data: xr.Dataset, attribute: str, pattern: str | None) -> list[str]:
    """Return the variables that have an attribute which matches a pattern in full."""
    stated = {str(name): str(each.attrs.get(attribute)) for name, each in data.variables.items()}
    return [name for name, text in stated.items() if pattern and re.fullmatch(pattern, text)]


def id_name(data: xr.Dataset, space: tuple[Any, ...], site: str | None) -> str | None:
    """Return the variable that identifies the stations along the dimensions `space`, or None."""
    own = [str(name) for name in data.variables if data[name].dims == space]
    ids = marked(data, "cf_role", r"\w+_id")
    usual = [name for key in (*terms.SITE, "id") for name in own if names.key(name) == key]
    titles = [name for name in own if names.key(name) in terms.NAME]
    return next((name for name in (site, *ids, *space, *usual, *titles) if name in own), None)


def _as_stations(
    data: xr.Dataset, space: tuple[Any, ...], source: str, site: str | None
) -> xr.Dataset:
    own = {str(name): data[name] for name in data.variables if data[name].dims == space}
    titles = [name for name in own if names.key(name) in terms.NAME]
    if named := id_name(data, space, site):
        ids = texts(own.pop(named).values.reshape(-1))
    else:
        ids = [str(n) for n in range(data.sizes[space[0]])] if space else [Path(source).stem]

    metadata = {}
    for name, array in own.items():
        if name not in (*space, "site"):
            values = array.values.reshape(-1)
            values = np.array(texts(values), object) if values.dtype.kind in "SUO" else values
            metadata["name" if name in titles[:1] else name] = ("site", values)

    data = data.drop_vars({*own, named} & set(data.variables))
    if not space:
        data = data.expand_dims("site")
    elif space[0] in data.dims and space != ("site",):
        data = data.rename_dims({space[0]: "site"})
    return data.assign_coords({"site": np.array(ids, object), **metadata})


def texts(values: np.ndarray) -> list[str]:
    """Convert stored ids or labels to text, with no padding and no ".0" after whole numbers."""
    if values.dtype.kind == "f" and (values == values.round()).all():
        values = values.astype(np.int64)
    return [
        (item.decode(errors="replace") if isinstance(item, bytes) else str(item)).strip(" \0")
        for item in values.tolist()
    ]


def is_flag(data: xr.Dataset, name: str) -> bool:
    """Return whether a variable holds quality flags or cell bounds, rather than observations."""
    ancillary = " ".join(
        str(v.attrs.get("ancillary_variables", "")) for v in data.variables.values()
    )
    is_bounds = name.endswith(("_bnds", "_bounds"))
    return name in ancillary.split() or terms.is_flag(name) or is_bounds

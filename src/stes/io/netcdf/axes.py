"""Identify the CF time and space coordinates of a NetCDF file or Zarr store."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from stes.io.tables import names
from stes.io.tables.files import from_frame
from stes.io.tables.table import Spelling
from stes.io.tables.where import keep_rows
from stes.model.space import place_columns
from stes.runtime import InputError, listing, warn

_AXES = {
    "lon": ((*names.LON, "navlon", "xlong"), "longitude", r"degrees?_?e(ast)?"),
    "lat": ((*names.LAT, "navlat", "xlat"), "latitude", r"degrees?_?n(orth)?"),
    "x": ((*names.X, "rlon"), "projection_x_coordinate", None),
    "y": ((*names.Y, "rlat"), "projection_y_coordinate", None),
}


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

    A grid gets time, y and x, stations get site and time, and a CF ragged array gets `obs`. The
    dimensions keep their order on disk, since reading a transposed view is very slow.
    """
    data = _select(data, where or {}, source)
    data = _with_time(data, source, time)
    data = _with_positions(data)
    space = _space(data, source, site)
    if len(space) == 2:
        data = _as_grid(data, *space)
        dims: tuple[str, ...] = ("time", "y", "x")
    else:
        data = _as_stations(data, space, source, site)
        dims = ("obs",) if "obs" in data["time"].dims else ("site", "time")
    for array in data.data_vars.values():
        on_disk = array.encoding.get("chunksizes") or array.encoding.get("chunks") or ()
        array.encoding["stored"] = dict(zip(array.dims[::-1], on_disk[::-1], strict=False))
    single = [dim for dim, size in data.sizes.items() if size == 1 and dim not in (*dims, "site")]
    data = data.squeeze(single, drop=True)
    real = _data_variables(data, dims, source, variables or ())
    kept = [
        name for name in data.coords if data[name].dims and {*data[name].dims} <= {*dims, "site"}
    ]
    return data.drop_vars({*data.variables} - {*real, *kept})


def _data_variables(
    data: xr.Dataset, dims: tuple[str, ...], source: str, wanted: Sequence[str]
) -> list[str]:
    timed = [str(name) for name in data.data_vars if set(dims) <= set(data[name].dims)]
    timed = [name for name in timed if name in wanted or not _is_flag(data, name)]
    fitting = [name for name in timed if data[name].ndim == len(dims)]
    layered = [name for name in timed if name not in fitting]
    if layered and (not fitting or set(layered) & set(wanted)):
        extra = next(dim for dim in data[layered[0]].dims if dim not in dims)
        raise InputError(
            f"{layered[0]} in {source} also varies by {extra}. "
            f'Choose one, as in `where={{"{extra}": "{data[extra].to_numpy()[0]}"}}`.'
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
        table = from_frame(pd.DataFrame({name: data[name].to_numpy()}), Spelling(), source)
        kept = keep_rows(table, {name: condition})
        if not len(kept):
            raise InputError(f"No {name} of {source} meets `where=`.")
        if kept.origins is not None:
            data = data.isel({data[name].dims[0]: kept.origins})
    return data


def _with_time(data: xr.Dataset, source: str, time: str | None) -> xr.Dataset:
    def is_dated(name: Any) -> bool:
        return data[name].dtype.kind == "M" or "calendar" in data[name].encoding

    lines = [str(name) for name in data.variables if data[name].ndim <= 1]
    usual = [name for key in ("time", *names.TIME) for name in lines if names.key(name) == key]
    found = [time] if time else [*filter(is_dated, usual + lines), *usual]
    found = [name for name in found if name in lines] or [
        dim for dim in data.dims if dim == (time or "time")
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
    times, dim = data[name].variable, data[name].dims[0]
    if times.dtype.kind == "M":
        # Times that were stored as fractions of a day or an hour carry rounding error.
        is_coarse = str(times.encoding.get("units")).startswith(("day", "hour"))
        exact = pd.DatetimeIndex(times.to_numpy()).round("s" if is_coarse else "us")
        times = xr.Variable(dim, exact.as_unit("us").to_numpy())
    data = data.drop_vars({name, dim, "time"}, errors="ignore")
    target = "time" if _ragged(data) is None else "obs"
    data = data.rename_dims({dim: target}) if dim != target and dim in data.dims else data
    data = data.assign_coords(time=(target, times.to_numpy()))
    known = data["time"].notnull().to_numpy()
    return data if known.all() else data.isel({target: known})


def _ragged(data: xr.Dataset) -> xr.DataArray | None:
    """Return the count or index variable of a CF ragged array, or None if there is none."""
    marks = {"sample_dimension", "instance_dimension"}
    return next((data[name] for name in data.variables if marks & set(data[name].attrs)), None)


def _with_positions(data: xr.Dataset) -> xr.Dataset:
    for role, (keys, standard, units) in _AXES.items():
        for name, variable in data.variables.items():
            is_role = (
                names.key(name) in keys
                or variable.attrs.get("standard_name") == standard
                or (units and re.fullmatch(units, str(variable.attrs.get("units")).lower()))
            )
            if is_role and variable.ndim <= 2 and not {"time", "obs"} & set(variable.dims):
                if name != role and role not in data.variables and role not in data.dims:
                    data = data.rename({name: role})
                if role in data.variables:
                    data = data.set_coords(role)
                break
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
    if (ragged := _ragged(data)) is not None:
        return (ragged.attrs.get("instance_dimension", ragged.dims[0]),)
    dims = [dim for dim in max(timed, key=len, default=()) if dim != "time"]
    return ("y", "x") if {"x", "y"} <= set(dims) else tuple(dims[-2:])


def _as_grid(data: xr.Dataset, y: Any, x: Any) -> xr.Dataset:
    data = data.drop_indexes([dim for dim in (y, x) if dim in data.indexes])
    data = data.rename_dims({dim: role for dim, role in ((y, "y"), (x, "x")) if dim != role})
    systems = [array.attrs["crs_wkt"] for array in data.coords.values() if "crs_wkt" in array.attrs]
    return data.assign_attrs(crs=systems[0]) if systems and "lon" not in data.coords else data


def _as_stations(
    data: xr.Dataset, space: tuple[Any, ...], source: str, site: str | None
) -> xr.Dataset:
    own = {str(name): data[name] for name in data.variables if data[name].dims == space}
    marked = [name for name in own if own[name].attrs.get("cf_role") == "timeseries_id"]
    usual = [name for key in (*names.SITE, "id") for name in own if names.key(name) == key]
    titles = [name for name in own if names.key(name) in names.NAME]
    named = next((name for name in (site, *marked, *space, *usual, *titles) if name in own), None)
    if named:
        ids = _texts(own.pop(named).to_numpy().reshape(-1))
    else:
        ids = [str(n) for n in range(data.sizes[space[0]])] if space else [Path(source).stem]

    metadata = {}
    for name, array in own.items():
        values = array.to_numpy().reshape(-1)
        if name in space or name == "site" or "sample_dimension" in array.attrs:
            continue
        texts = np.array(_texts(values), object) if values.dtype.kind in "SUO" else values
        metadata["name" if name in titles[:1] else name] = ("site", texts)
    if (ragged := _ragged(data)) is not None:
        counts = ragged.to_numpy().astype(int)
        station = np.repeat(np.arange(len(ids)), counts) if ragged.dims == space else counts
        data, metadata["station"] = data.drop_vars([ragged.name]), ("obs", station)

    data = data.drop_vars({*own, named} & set(data.variables))
    if not space:
        data = data.expand_dims("site")
    elif space[0] in data.dims and space != ("site",):
        data = data.rename_dims({space[0]: "site"})
    return data.assign_coords({"site": np.array(ids, object), **metadata})


def _texts(values: np.ndarray) -> list[str]:
    if values.dtype.kind == "f" and (values == values.round()).all():
        values = values.astype(np.int64)
    return [
        (item.decode(errors="replace") if isinstance(item, bytes) else str(item)).strip(" \0")
        for item in values.tolist()
    ]


def _is_flag(data: xr.Dataset, name: str) -> bool:
    ancillary = " ".join(
        str(v.attrs.get("ancillary_variables", "")) for v in data.variables.values()
    )
    is_bounds = name.endswith(("_bnds", "_bounds"))
    return name in ancillary.split() or names.is_flag(name) or is_bounds

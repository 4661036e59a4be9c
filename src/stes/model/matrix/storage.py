"""This module stores event matrices in NetCDF: the first at the root, others in a group each."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stes.model import narrowed
from stes.model.matrix import bits
from stes.model.matrix.packed import PackedEvents
from stes.model.space import Grid
from stes.model.time import Clock
from stes.runtime import Array, InputError, PathLike, append_seal, atomic, check_seal, check_version

FORMAT = "stes event matrix"
VERSION = 2
"""Version 2 added units, the season, the grid, thresholds and the climatology."""

_BIT_LAYOUT = "Step t is bit t % 64 of word t // 64, counted from the least significant."
_BY_DAY = ("threshold", "climatology")
_REMEDY = "Detect the events again."
_HDF5_SIGNATURE = b"\x89HDF"


def save_matrices(matrices: Sequence[PackedEvents], path: PathLike) -> None:
    """Write event matrices to one NetCDF file, atomically."""
    import netCDF4

    with atomic(path, RuntimeError) as scratch:
        with netCDF4.Dataset(scratch, "w") as root:
            root.setncatts({"format": FORMAT, "format_version": VERSION})
            for number, events in enumerate(matrices):
                _write(events, root.createGroup(f"events_{number}") if number else root)
        append_seal(scratch)


def holds_matrices(path: PathLike) -> bool:
    """Tell whether a path holds saved event matrices. Raise `InputError` if they are damaged."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        if file.read(4) != _HDF5_SIGNATURE:
            return False
    check_seal(path, _REMEDY)
    import netCDF4

    with netCDF4.Dataset(path) as root:
        return str(vars(root).get("format")) == FORMAT


def stored_fields(path: PathLike) -> list[dict[str, Any]]:
    """Return the `EventMatrix` constructor arguments of each matrix in a saved file."""
    import netCDF4

    Path(path).stat()  # Raises FileNotFoundError, so that an absent file is not called damaged.
    try:
        if not holds_matrices(path):
            raise InputError(f"{path} holds no saved events. To read series, use read_series.")
        with netCDF4.Dataset(path) as root:
            check_version(path, root.format_version, VERSION)
            root.set_auto_mask(False)
            return [_read(group) for group in (root, *root.groups.values())]
    except InputError:
        raise
    except (OSError, RuntimeError, LookupError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}). {_REMEDY}") from None


def _write(events: PackedEvents, group: Any) -> None:
    def put(name: str, dims: tuple[str, ...], values: Array, **attributes: str) -> None:
        for dim, size in zip(dims, values.shape, strict=True):
            if dim not in group.dimensions:
                group.createDimension(dim, size)
        if values.dtype.kind in "iuf":
            # Levels are most of a file, and would take longer to compress than to detect.
            compression = None if name == "levels" else "zlib"
            variable = group.createVariable(
                name, values.dtype, dims, compression, complevel=1, fletcher32=True
            )
        else:
            variable = group.createVariable(name, str, dims)
            values = np.array(["" if pd.isna(text) else str(text) for text in values], object)
        variable[:] = values
        variable.setncatts(attributes)

    clock = Clock.of(events.edges)
    group.setncatts({"type": events.name, "scale": events.scale, "level_units": events.units})
    group.season = json.dumps(list(map(int, events.season)))
    group.classes = json.dumps(events.classes)
    put("site", ("site",), events.sites.to_numpy())
    for number, (name, column) in enumerate(events.site_table.items()):
        put(f"site_attribute_{number}", ("site",), column.to_numpy(), long_name=str(name))
    if clock.numeric:
        put("edge", ("edge",), events.edges.to_numpy())
    else:
        put(
            "edge",
            ("edge",),
            clock.ticks(events.edges).astype(np.int64),
            units="microseconds since 1970-01-01",
            calendar=str(clock.calendar).replace("timestamp", "proleptic_gregorian"),
            clock=json.dumps([clock.calendar, clock.zone]),
        )
    put("event_bits", ("site", "word"), events.event_bits, comment=_BIT_LAYOUT)
    if events.missing_bits is not None:
        put("missing_bits", ("site", "word"), events.missing_bits, comment=_BIT_LAYOUT)
    if events.levels is not None:
        levels = narrowed(events.levels)
        put("levels", ("event",), levels, comment="One for each event, site by site in time order.")
    for name in _BY_DAY:
        if (values := getattr(events, name)) is not None:
            put(name, ("site", f"{name}_day"), values)
    if (grid := events.grid) is not None:
        is_curved, dims = grid.x.ndim == 2, ("grid_row", "grid_column")
        put("grid_x", dims if is_curved else dims[1:], grid.x)
        put("grid_y", dims if is_curved else dims[:1], grid.y)
        group.grid = json.dumps({"lonlat": grid.lonlat, "crs": grid.crs})


def _read(group: Any) -> dict[str, Any]:
    stored = {name: variable[:] for name, variable in group.variables.items()}
    attributes = {
        group[name].long_name: np.where(values == "", None, values)
        if values.dtype == object
        else values
        for name, values in stored.items()
        if name.startswith("site_attribute_")
    }
    edges = pd.Index(stored["edge"])
    if clock := vars(group["edge"]).get("clock"):
        edges = Clock(*json.loads(clock)).times(stored["edge"].astype(np.float64))
    event_bits, levels = stored["event_bits"], stored.get("levels")
    missing_bits = stored.get("missing_bits")
    shape = len(stored["site"]), -(-(len(edges) - 1) // 64)
    if event_bits.shape != shape or (
        levels is not None and len(levels) != bits.count(event_bits).sum()
    ):
        raise LookupError("its parts differ in size")
    about = vars(group)
    grid = about.get("grid")
    return {
        "event_bits": event_bits,
        "missing_bits": missing_bits,
        "levels": None if levels is None else levels.astype(np.float64),
        "site_table": pd.DataFrame(attributes, pd.Index(stored["site"], name="site")),
        "edges": edges.rename("time"),
        "name": group.getncattr("type"),
        "scale": group.getncattr("scale"),
        "classes": tuple(json.loads(group.classes)),
        "units": about.get("level_units", ""),
        "season": tuple(json.loads(about.get("season", "[]"))),
        "grid": grid and Grid(stored["grid_x"], stored["grid_y"], **json.loads(grid)),
        **{name: stored.get(name) for name in _BY_DAY},
    }

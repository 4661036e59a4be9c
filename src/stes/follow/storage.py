"""The Parquet format of a follow graph: the event table's rows, plus each instance's followers."""

import json
from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from stes.follow.links import Linker, Links
from stes.model.space import Space
from stes.model.table import TIME_COLUMNS, Instances, Located
from stes.model.time import Clock
from stes.runtime import (
    BLANK_SEAL,
    InputError,
    PathLike,
    atomic,
    check_seal,
    check_version,
    fill_seal,
)

VERSION = 1

_KEY = b"stes follow graph"
_SEAL_KEY = b"stes seal"
_REMEDY = "Link the events again."
_OWN = "stes_"
"""The prefix of the columns that this format adds to those of the event table."""


def save_graph(
    path: PathLike, instances: Instances, links: Links, kind: str, settings: dict[str, Any]
) -> None:
    """Write a follow graph's fields to one Parquet file, atomically."""
    rows = instances.rows
    stored = pa.Table.from_pandas(_plain(rows), preserve_index=True)
    is_first = np.zeros(len(rows.table), bool)
    is_first[instances.first_row] = True
    own = {"instance": instances.of_row, "is_first": is_first, "x": rows.x, "y": rows.y}
    if rows.shapes is not None:
        import shapely

        own["shape"] = pa.array(shapely.to_wkb(rows.shapes), pa.large_binary())
    # A row that is not its instance's first takes the empty list at the end.
    offsets = links.leaders.searchsorted(np.arange(len(instances) + 2))
    lists = np.where(is_first, instances.of_row, len(instances))
    for name in ("followers", "strengths"):
        values = np.ascontiguousarray(getattr(links, name))
        own[name] = pa.LargeListArray.from_arrays(offsets, values).take(lists)
    for name, column in own.items():
        stored = stored.append_column(_OWN + name, pa.array(column))
    about = {
        "version": VERSION,
        "kind": kind,
        "settings": settings,
        "space": asdict(rows.space),
        "clock": asdict(rows.clock),
        "crs": rows.crs,
    }
    metadata = {**stored.schema.metadata, _KEY: json.dumps(about, default=_as_json)}
    stored = stored.replace_schema_metadata(metadata)
    with atomic(path) as scratch:
        with pq.ParquetWriter(
            scratch, stored.schema, compression="zstd", write_page_checksum=True
        ) as writer:
            writer.write_table(stored)
            writer.add_key_value_metadata({_SEAL_KEY: BLANK_SEAL})
        fill_seal(scratch)


def holds_graph(path: PathLike) -> bool:
    """Tell whether a path is a saved follow graph. Raise `InputError` if it is a damaged one."""
    if not Path(path).is_file():
        return False
    check_seal(path, _REMEDY)
    try:
        return _KEY in (pq.read_schema(path).metadata or {})
    except (pa.ArrowException, OSError, ValueError):
        return False


def stored_fields(path: PathLike) -> tuple[Any, ...]:
    """Read a saved follow graph, and return the arguments of the `FollowGraph` constructor."""
    Path(path).stat()  # an absent file is told as such
    if not holds_graph(path):
        raise InputError(f"{path} holds no saved follow graph. To read events, use read_events.")
    try:
        about = json.loads(pq.read_schema(path).metadata[_KEY])
        check_version(path, about["version"], VERSION)
        return _fields(pq.ParquetFile(path, page_checksum_verification=True).read(), about)
    except InputError:
        raise
    except (
        pa.ArrowException,
        OSError,
        LookupError,
        ValueError,
        TypeError,
        AttributeError,
    ) as error:
        raise InputError(f"{path} is damaged ({error}). {_REMEDY}") from None


def _plain(rows: Located) -> pd.DataFrame:
    """Convert the event table to types that Parquet has. CF-calendar dates become numbers."""
    table = pd.DataFrame(rows.table).rename(columns=str)
    is_shape = [dtype.name == "geometry" for dtype in table.dtypes]
    is_own = table.columns.str.startswith(_OWN) | (table.columns == "geometry")
    table = table.loc[:, ~(is_own | is_shape)]
    if _is_cf(rows.clock):
        table = table.assign(**{name: rows.ticks(name) for name in TIME_COLUMNS if name in table})
    labels = table.index.to_flat_index().rename(None)
    table = table.set_axis(_storable(labels))
    return table.assign(**{name: _storable(column) for name, column in table.items()})


def _storable(values: Any) -> Any:
    """Return a column unchanged if Parquet can store it, and as text otherwise."""
    if values.dtype != object:
        return values
    try:
        is_plain = not pa.types.is_nested(pa.array(values, from_pandas=True).type)
    except (pa.ArrowException, OverflowError):
        is_plain = False
    return values if is_plain else values.astype("str")


def _is_cf(clock: Clock) -> bool:
    return clock.calendar not in (None, "timestamp")


def _as_json(value: Any) -> Any:
    if isinstance(value, timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    return float(value)


def _fields(stored: pa.Table, about: dict[str, Any]) -> tuple[Any, ...]:
    own = {
        name.removeprefix(_OWN): stored[name]
        for name in stored.column_names
        if name.startswith(_OWN)
    }
    table = stored.drop_columns([_OWN + name for name in own]).to_pandas()
    instances = _instances(_rows(table, own, about), own)
    followers, strengths = (
        own[name].take(instances.first_row).combine_chunks() for name in ("followers", "strengths")
    )
    leaders = np.repeat(np.arange(len(instances), dtype=np.int32), followers.value_lengths())
    links = Links(leaders, np.array(followers.flatten(), np.int32), np.array(strengths.flatten()))
    if len(leaders) and not 0 <= links.followers.min() <= links.followers.max() < len(instances):
        raise LookupError("a link leads to no instance")
    kind, settings = about["kind"], about["settings"]
    return instances, links, kind, settings, _linker_maker(kind)(instances, **settings)


def _rows(table: pd.DataFrame, own: dict[str, Any], about: dict[str, Any]) -> Located:
    clock, shapes = Clock(**about["clock"]), None
    if _is_cf(clock):
        times = [name for name in TIME_COLUMNS if name in table]
        table = table.assign(**{name: clock.times(table[name].to_numpy()) for name in times})
    if "shape" in own:
        from geopandas.array import from_wkb

        geometry = from_wkb(own["shape"].to_numpy(), crs=about["crs"])
        table, shapes = table.assign(geometry=geometry), np.asarray(geometry)
    types, names = pd.factorize(table["type"], sort=True)
    x, y, space = np.array(own["x"]), np.array(own["y"]), Space(**about["space"])
    return Located(table, tuple(names), types.astype(np.int32), x, y, shapes, space, clock)


def _instances(rows: Located, own: dict[str, Any]) -> Instances:
    """Rebuild the instances with their stored numbers, to which the stored links refer."""
    of_row, first_rows = np.array(own["instance"]), np.flatnonzero(np.array(own["is_first"]))
    first_row = np.empty_like(first_rows)
    first_row[of_row[first_rows]] = first_rows
    if len(np.unique(of_row[first_rows])) != of_row.max(initial=-1) + 1:
        raise LookupError("some of its rows are missing")
    start = rows.ticks("start")
    end = start[first_row]
    np.fmax.at(end, of_row, np.fmax(start, rows.ticks("end")))
    return Instances(rows, of_row, first_row, start[first_row], end)


def _linker_maker(kind: str) -> Callable[..., Linker]:
    if kind == "points":
        from stes.follow.points.links import PointLinker

        return PointLinker.of
    from stes.follow.regions.links import RegionLinker

    return RegionLinker.of

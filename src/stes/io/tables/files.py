"""Read tables from text, spreadsheet, Parquet, JSON and vector GIS files."""

import json
import re
import warnings
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from stes.io.paths import check_size, is_shapefile, opener, reading, suffix, title, unpacked
from stes.io.tables import workbooks
from stes.io.tables.json_records import records_in
from stes.io.tables.table import Spelling, Table
from stes.io.tables.text import read_text
from stes.model.time import Clock
from stes.runtime import InputError

_TEXT = (".csv", ".tsv", ".txt", ".tab", ".rdb", ".dat")
_PARQUET = (".parquet", ".geoparquet", ".pq")
_FEATURES = (".geojson", ".gpkg", ".shp", ".fgb")
SUFFIXES = (*_TEXT, *workbooks.SUFFIXES, *_PARQUET, *_FEATURES, ".json")


def read_tables(path: Path, spelling: Spelling, expected: Collection[str]) -> list[Table]:
    """Read all tables in a file, locating each header by the `expected` column names."""
    kind = suffix(path)
    with reading(path, pa.ArrowException):
        if kind in workbooks.SUFFIXES:
            return workbooks.read_workbook(path, spelling, expected)
        if kind in _PARQUET:
            return [_read_parquet(path, spelling)]
        if kind in _FEATURES or is_shapefile(path):
            return _read_features(path, spelling)
        if kind == ".json" or (kind not in (".csv", ".tsv") and _is_json(path, spelling.sheet)):
            return _read_json(path, spelling)
        return read_text(path, spelling, expected)


def from_frame(frame: pd.DataFrame, spelling: Spelling, source: str = "the table") -> Table:
    """Convert a DataFrame or GeoDataFrame to a `Table`, keeping a named or datetime index."""
    crs = getattr(frame, "crs", None) if hasattr(frame, "active_geometry_name") else None
    if any(frame.index.names) or frame.index.dtype.kind == "M":
        frame = frame.reset_index(names=[name or "time" for name in frame.index.names])
    for name in frame.columns[frame.dtypes == "object"]:
        if calendar := Clock.of(frame[name]).calendar:
            spelling = replace(spelling, calendar=calendar)
    cells = pa.table({str(name).strip(): _as_arrow(column) for name, column in frame.items()})
    return Table(source=source, title="event", cells=cells, spelling=spelling, crs=crs)


def from_site_frame(frame: pd.DataFrame, spelling: Spelling, source: str) -> Table:
    """Convert a DataFrame with one row per site to a `Table`, keeping an index of site ids."""
    has_ids = not isinstance(frame.index, pd.RangeIndex)
    return from_frame(frame.reset_index() if has_ids else frame, spelling, source)


def _as_arrow(column: pd.Series) -> pa.Array:
    if column.dtype.name == "geometry":
        return pa.array(column.to_wkb(), pa.large_binary(), from_pandas=True)
    try:
        cells = pa.array(column, from_pandas=True)
    except pa.ArrowException:
        cells = None
    if cells is None or pa.types.is_nested(cells.type):
        return pa.array(column.astype("str"), from_pandas=True)
    return cells


def _read_parquet(path: Path, spelling: Spelling) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        check_size(path, 16 * file.metadata.num_rows * file.metadata.num_columns)
        cells = file.read()
    metadata = cells.schema.metadata or {}
    crs, renamed = None, {}
    if b"geo" in metadata:
        geo = json.loads(metadata[b"geo"])
        name = geo["primary_column"]
        crs, renamed[name] = geo["columns"][name].get("crs", "EPSG:4326"), "geometry"
        if name != "geometry" and "geometry" in cells.column_names:
            renamed["geometry"] = "other_geometry"
        if geo["columns"][name].get("encoding", "WKB") != "WKB":  # one of GeoArrow's layouts
            import geopandas

            shapes = _as_arrow(geopandas.read_parquet(path, columns=[name])[name])
            cells = cells.set_column(cells.column_names.index(name), name, shapes)
    if "__index_level_0__" in cells.column_names:
        if (
            pa.types.is_temporal(cells["__index_level_0__"].type)
            and "time" not in cells.column_names
        ):
            renamed["__index_level_0__"] = "time"
        else:
            cells = cells.drop_columns("__index_level_0__")
    flat = [field.name for field in cells.schema if not pa.types.is_nested(field.type)]
    table = Table(
        source=str(path), title=title(path), cells=cells.select(flat), spelling=spelling, crs=crs
    )
    return table.rename(renamed)


def _read_features(path: Path, spelling: Spelling) -> list[Table]:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    tables = []
    with reading(path, DataSourceError, DataLayerError), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Several features with id")  # slices share their id
        layers = spelling.chosen_sheets(path, list(pyogrio.list_layers(path)[:, 0]))
        for layer in layers:
            frame = pyogrio.read_dataframe(
                path, layer=layer, encoding=spelling.encoding, datetime_as_string=True
            )
            several = len(layers) > 1
            table = from_frame(frame, spelling, f"{path}, layer {layer}" if several else str(path))
            tables.append(replace(table, title=layer if several else title(path), is_sheet=several))
    return tables


def _is_json(path: Path, member: str | None) -> bool:
    """Return whether a file holds JSON under another name, as a service's saved reply may."""
    if not path.is_file():  # since a pipe can be read only once
        return False
    with unpacked(path, member) as stream:
        return bool(re.match(rb'\s*(\[\s*)?[{\[]\s*"', stream.read(100)))


def _read_json(path: Path, spelling: Spelling) -> list[Table]:
    """Read GeoJSON, or else the largest table in a JSON file."""
    with reading(path, json.JSONDecodeError), opener(path, spelling.sheet)() as stream:
        content = json.loads(stream.read().decode(spelling.encoding or "utf-8-sig"))
    if isinstance(content, dict) and "features" in content:
        return _read_features(path, spelling)
    if not (records := records_in(content)):
        raise InputError(
            f"{path} holds neither GeoJSON nor a table. Save it as CSV, with a row for each time."
        )
    is_nested = any(isinstance(value, dict) for value in records[0].values())
    frame = pd.json_normalize(records) if is_nested else pd.DataFrame(records)
    return [replace(from_frame(frame, spelling, str(path)), title=title(path))]

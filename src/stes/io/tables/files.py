"""Read tables from text, spreadsheet, Parquet, JSON and vector GIS files."""

import datetime
import json
import warnings
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from stes.io.paths import members, opener, reading, suffix, title
from stes.io.tables import names
from stes.io.tables.header import HEAD, find_header
from stes.io.tables.table import Spelling, Table
from stes.io.tables.text import from_records, read_text
from stes.model.time import Clock, time_text
from stes.runtime import InputError, listing

_TEXT = (".csv", ".tsv", ".txt", ".tab", ".rdb", ".dat")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".geoparquet", ".pq")
_FEATURES = (".geojson", ".gpkg", ".shp", ".fgb")
SUFFIXES = (*_TEXT, *_WORKBOOKS, *_PARQUET, *_FEATURES, ".json")


def read_tables(path: Path, spelling: Spelling, expected: Collection[str]) -> list[Table]:
    """Read all tables in a file, locating each header by the `expected` column names."""
    kind = suffix(path)
    with reading(path, pa.ArrowException):
        if kind in _WORKBOOKS:
            return _read_workbook(path, spelling, expected)
        if kind in _PARQUET:
            return [_read_parquet(path, spelling)]
        if kind in _FEATURES or (path.suffix.lower() == ".zip" and _has_shapefile(path)):
            return _read_features(path, spelling)
        if kind == ".json":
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


def _chosen(path: Path, available: list[str], wanted: str | None) -> list[str]:
    chosen = [name for name in available if wanted is None or names.key(name) == names.key(wanted)]
    if not chosen:
        raise InputError(f"`sheet=` names {wanted!r}, but {path} has {listing(available, 20)}.")
    return chosen


def _read_workbook(path: Path, spelling: Spelling, expected: Collection[str]) -> list[Table]:
    from python_calamine import CalamineError, CalamineWorkbook

    with reading(path, CalamineError), CalamineWorkbook.from_path(path) as book:
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in _chosen(path, book.sheet_names, spelling.sheet)
        }
    sheets = {name: sheet for name, sheet in sheets.items() if sheet}
    tables = []
    for name, sheet in sheets.items():
        rows = [[_format_cell(cell) for cell in row] for row in sheet]
        blank = Table(
            source=f"{path}, sheet {name}",
            title=name if len(sheets) > 1 else title(path),
            cells=pa.table({}),
            spelling=spelling,
            is_sheet=len(sheets) > 1,
        )
        if header := find_header(rows[:HEAD], expected):
            tables.append(from_records(blank, list(enumerate(rows, 1)), header))
    if not tables:
        raise InputError(f"{path} is empty.")
    return tables


def _format_cell(cell: Any) -> str:
    if isinstance(cell, datetime.datetime):
        # A spreadsheet keeps times as fractions of a day, which adds rounding error.
        return time_text(pd.Timestamp(cell).round("10ms") if cell.microsecond else cell)
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, datetime.timedelta):  # a time of day formatted as [h]:mm
        return f"{datetime.datetime.min + cell:%H:%M:%S}" if cell.days == 0 else str(cell)
    return str(cell)


def _read_parquet(path: Path, spelling: Spelling) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        cells = file.read()
    metadata = cells.schema.metadata or {}
    crs, renamed = None, {}
    if b"geo" in metadata:
        geo = json.loads(metadata[b"geo"])
        crs = geo["columns"][geo["primary_column"]].get("crs", "EPSG:4326")
        renamed[geo["primary_column"]] = "geometry"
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


def _has_shapefile(path: Path) -> bool:
    return any(name.lower().endswith(".shp") for name in members(path))


def _read_features(path: Path, spelling: Spelling) -> list[Table]:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    tables = []
    with reading(path, DataSourceError, DataLayerError), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Several features with id")  # slices share their id
        layers = _chosen(path, list(pyogrio.list_layers(path)[:, 0]), spelling.sheet)
        for layer in layers:
            frame = pyogrio.read_dataframe(
                path, layer=layer, encoding=spelling.encoding, datetime_as_string=True
            )
            several = len(layers) > 1
            table = from_frame(frame, spelling, f"{path}, layer {layer}" if several else str(path))
            tables.append(replace(table, title=layer if several else title(path), is_sheet=several))
    return tables


def _read_json(path: Path, spelling: Spelling) -> list[Table]:
    """Read GeoJSON, a JSON list of records, or the first such list in a JSON object."""
    with reading(path, json.JSONDecodeError), opener(path)() as stream:
        content = json.loads(stream.read().decode(spelling.encoding or "utf-8-sig"))
    if isinstance(content, dict) and "features" in content:
        return _read_features(path, spelling)
    lists = [
        value
        for value in (content.values() if isinstance(content, dict) else [content])
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value)
    ]
    if not lists:
        raise InputError(f"{path} holds neither GeoJSON nor a list of records.")
    frame = pd.DataFrame(lists[0])
    return [replace(from_frame(frame, spelling, str(path)), title=title(path))]

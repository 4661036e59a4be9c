"""Write result tables and event tables as CSV, Parquet, GeoJSON or GeoPackage."""

import csv
import gzip
import io
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stes.io.formulas import escape_formulas
from stes.model.space import place_columns
from stes.model.time import Clock
from stes.runtime import Floats, InputError, PathLike, atomic, fits_in_memory, parallel_map, slices

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
_DRIVERS = {".geojson": "GeoJSON", ".gpkg": "GPKG"}
_CELLS_AT_ONCE = 1_000_000
_GIS_BYTES_PER_CELL, _GIS_BYTES_PER_ROW = 80, 600
_WIDE = 200
"""Above this many columns, Arrow's overhead per column dominates its CSV writing time."""


def write_table(frame: pd.DataFrame, path: PathLike, *, index: bool = False) -> None:
    """Write a table in the format given by the file's extension.

    The write is atomic: the file appears complete or not at all. In CSV and TSV, a geometry is
    written as WKT, after `SRID=n;` if it is projected, and a label that a spreadsheet would run as
    a formula gets a leading apostrophe, which stes's readers remove. Dates in a CF calendar become
    ISO 8601 text beside a `calendar` column.

    Parameters
    ----------
    frame
        The DataFrame or GeoDataFrame to write.
    path
        A file name ending in .csv or .tsv (optionally with .gz), .parquet, .geojson or .gpkg, or
        "-" for CSV on standard output.
    index
        Whether to write the row labels as the first column.

    Returns
    -------
    None.

    Examples
    --------
    >>> import tempfile
    >>> peaks = pd.DataFrame({"site": ["007", "=1+1"], "peak": [-2.5, 1]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(peaks, f"{folder}/a.csv")
    ...     print(Path(folder, "a.csv").read_text())
    site,peak
    007,-2.5
    '=1+1,1
    """
    suffix = check_table_path(path)
    if index:
        frame = frame.reset_index(allow_duplicates=True)
    frame = _format_cf_dates(frame)
    if str(path) == "-":
        sys.stdout.flush()
        _write_text(frame, sys.stdout.buffer, ",")
        sys.stdout.buffer.flush()
        return
    if suffix not in _SEPARATORS:
        frame = frame.astype(dict.fromkeys(_mixed(frame), "str"))
    with atomic(path) as scratch:
        if suffix in _SEPARATORS:
            with scratch.open("wb") as file, _compressing(file, path) as stream:
                _write_text(frame, stream, _SEPARATORS[suffix])
        elif suffix in _DRIVERS:
            scratch.write_bytes(_encoded_features(frame, suffix, scratch.stem))
        else:
            frame.rename(columns=str).to_parquet(scratch, index=False)


def check_table_path(path: PathLike) -> str:
    """Check that a table can be written to a path, before long work begins.

    Parameters
    ----------
    path
        The output file, or "-" for standard output. A folder or an unknown format is refused.

    Returns
    -------
    The extension that determines the format, such as ".csv".
    """
    name = "-.csv" if str(path) == "-" else str(path).lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in _SEPARATORS and not name.endswith((".parquet", *_DRIVERS)):
        raise InputError(
            f"Cannot tell a format from the name {path}. "
            "End it in .csv, .tsv, .parquet, .geojson or .gpkg."
        )
    if Path(path).is_dir():
        raise InputError(f"{path} is a folder, but a table is written to a file.")
    return suffix


def _compressing(file: BinaryIO, path: PathLike) -> Any:
    """Wrap a file in a gzip stream if its name ends in .gz.

    The highest compression level is several times slower, for a file that is little smaller.
    """
    if not str(path).lower().endswith(".gz"):
        return file
    return gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0)


def _format_cf_dates(frame: pd.DataFrame) -> pd.DataFrame:
    for name in frame.columns[frame.dtypes == "object"].unique():
        if calendar := Clock.of(frame[name]).calendar:
            spelled = {date: date.isoformat() for date in frame[name].dropna().unique()}
            frame = frame.assign(**{name: frame[name].map(spelled), "calendar": calendar})
    return frame


def _mixed(frame: pd.DataFrame) -> list[Any]:
    """Return the columns of mixed type, which typed formats such as Parquet cannot store."""
    mixed = []
    for name in frame.columns[frame.dtypes == "object"]:
        try:
            pa.array(frame[name], from_pandas=True)
        except pa.ArrowException:
            mixed.append(name)
    return mixed


def _encoded_features(frame: pd.DataFrame, suffix: str, layer: str) -> memoryview:
    """Return the content of a GIS file. GDAL does not report every failure to write one itself."""
    size = frame.size * _GIS_BYTES_PER_CELL + len(frame) * _GIS_BYTES_PER_ROW
    fits_in_memory(size, f"Writing {len(frame):,} rows as {suffix}", "Write them as .parquet.")
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")  # planar data has none
        features = _as_features(frame, suffix)
        features.to_file(content, driver=_DRIVERS[suffix], layer=layer, index=False)
    return content.getbuffer()


def _as_features(frame: pd.DataFrame, suffix: str) -> Any:
    import geopandas as gpd

    if "geometry" in frame:
        features = gpd.GeoDataFrame(frame)
    elif places := place_columns(frame):
        x, y = places
        points = gpd.GeoSeries.from_xy(frame[x], frame[y], crs="EPSG:4326" if x == "lon" else None)
        placed = points.where(frame[x].notna() & frame[y].notna())
        features = gpd.GeoDataFrame(frame.drop(columns=[x, y]), geometry=placed)
    else:
        raise InputError(f"The table has no places, so write it as .csv, not as {suffix}.")
    if suffix != ".geojson":
        # A GeoPackage's times are in UTC.
        zoned = features.select_dtypes("datetimetz")
        return features.assign(**{name: zoned[name].dt.tz_convert("UTC") for name in zoned})
    if features.crs is not None:
        features = features.to_crs("EPSG:4326")
    elif (np.abs(features.total_bounds) > [360, 90, 360, 90]).any():
        raise InputError(
            "GeoJSON holds longitudes and latitudes, but these places are planar. "
            "Write them as .gpkg, .parquet or .csv."
        )
    from stes.model.space import cut_at_antimeridian

    shapes = cut_at_antimeridian(features.geometry.to_numpy())
    return features.set_geometry(gpd.array.from_shapely(shapes, crs=features.crs))


def _write_text(frame: pd.DataFrame, stream: BinaryIO, separator: str) -> None:
    names = escape_formulas(
        pa.array([str(name) for name in frame.columns], pa.string())
    ).to_pylist()
    stream.write(_line(names, separator).encode())
    blocks = slices(len(frame), max(1, _CELLS_AT_ONCE // max(1, len(names))))
    if len(names) > _WIDE and (frame.dtypes.iloc[1:] == np.float64).all():
        labels = _format_column(frame.iloc[:, 0]).cast(pa.string()).to_pylist()
        values = frame.iloc[:, 1:].to_numpy()
        for text in parallel_map(_wide_block, blocks, labels, values, separator, label="Writing"):
            stream.write(text)
        return

    columns = [_format_column(column) for _, column in frame.items()]
    # Arrow quotes either all text or none, and most tables need none.
    needs_quotes = any(
        pc.any(pc.match_substring_regex(column, f'["\r\n{separator}]')).as_py()
        for column in columns
        if column.type == pa.large_string()
    )
    options = pyarrow.csv.WriteOptions(
        include_header=False,
        delimiter=separator,
        quoting_style="needed" if needs_quotes else "none",
    )
    for text in parallel_map(
        _block, blocks, pa.table(columns, names=names), options, label="Writing"
    ):
        stream.write(text)


def _line(cells: Sequence[str | None], separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="\n").writerow(cells)
    return line.getvalue()


def _wide_block(rows: slice, labels: list[str | None], values: Floats, separator: str) -> bytes:
    """Format labelled rows of numbers as CSV, converting each distinct value only once."""
    coded = pa.array(values[rows].ravel(), from_pandas=True).dictionary_encode()
    cells = coded.dictionary.cast(pa.string()).take(coded.indices).fill_null("")
    offsets = np.arange(0, len(cells) + 1, values.shape[1])
    numbers = pc.binary_join(pa.ListArray.from_arrays(offsets, cells), separator).to_pylist()
    starts = (_line([label, ""], separator).removesuffix("\n") for label in labels[rows])
    return "".join(f"{start}{rest}\n" for start, rest in zip(starts, numbers, strict=True)).encode()


def _block(rows: slice, table: pa.Table, options: pyarrow.csv.WriteOptions) -> pa.Buffer:
    text = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table[rows], text, options)
    return text.getvalue()


def _format_column(column: pd.Series) -> pa.Array:
    """Convert a column for Arrow's CSV writer: numbers stay numbers, the rest becomes text."""
    if column.dtype.kind in "biuf":
        return pa.array(column, from_pandas=True)
    if column.dtype.kind == "M":
        return _format_times(column)
    if column.dtype.name == "geometry":
        import shapely

        wkt = shapely.to_wkt(column.to_numpy(), rounding_precision=-1)
        crs = column.array.crs
        if crs and crs.is_projected and (code := crs.to_epsg()):
            wkt = f"SRID={code};" + pd.array(wkt, dtype="str")
        return pa.array(wkt, pa.large_string())
    return escape_formulas(pa.array(column.astype("str"), pa.large_string(), from_pandas=True))


def _format_times(times: pd.Series) -> pa.Array:
    """Format times as ISO 8601 at the coarsest exact resolution, in UTC if they have a zone."""
    zoned = times.dt.tz is not None
    values = (times.dt.tz_convert(None) if zoned else times).to_numpy()
    known = values[~np.isnat(values)]
    units = ["s", "ms", "us", "ns"] if zoned else ["D", "s", "ms", "us", "ns"]
    unit = next(unit for unit in units if (known.astype(f"M8[{unit}]") == known).all())
    texts = pa.array(values.astype(f"M8[{unit}]"), from_pandas=True).cast(pa.large_string())
    return pc.utf8_replace_slice(texts, 64, 64, "Z") if zoned else texts

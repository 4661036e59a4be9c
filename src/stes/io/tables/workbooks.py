"""Read the sheets of an Excel or OpenDocument workbook as tables."""

import datetime
import re
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pandas as pd
import pyarrow as pa

from stes.io.paths import check_size, reading, title
from stes.io.tables.header import find_header
from stes.io.tables.table import Spelling, Table
from stes.io.tables.tidying import from_records
from stes.model.time import time_text
from stes.runtime import InputError, LimitError, listing

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_MOST_NAMED = 12
_PEAK_PER_CELL = 150
_SMALL_SHEET = 2_000_000
"""A sheet that spans no more than this many cells is quick to read, however few are filled."""
_EXTENT = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def read_workbook(path: Path, spelling: Spelling, expected: Collection[str]) -> list[Table]:
    """Read each sheet that holds something, locating its header by the `expected` names."""
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            check_size(path, 2 * sum(member.file_size for member in archive.infolist()))
    sheets = {}
    with reading(path, CalamineError), CalamineWorkbook.from_path(path) as book:
        for name in spelling.chosen_sheets(path, book.sheet_names):
            if path.suffix.lower() in (".xlsx", ".xlsm"):
                _check_extent(path, name)
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(path, _PEAK_PER_CELL * (sheet.total_height + 1) * (sheet.total_width + 1))
            if rows := sheet.to_python(skip_empty_area=False):
                sheets[name] = list(map(_texts, rows))
    tables = []
    for name, cells in sheets.items():
        blank = Table(
            source=f"{path}, sheet {name}",
            title=name if len(sheets) > 1 else title(path),
            cells=pa.table({}),
            spelling=spelling,
            is_sheet=len(sheets) > 1,
        )
        records = list(enumerate(cells, 1))
        if header := find_header(records, expected, spelling.header):
            tables.append(from_records(blank, records, header))
    if not tables:
        raise InputError(f"{path} is empty.")
    return tables


@contextmanager
def naming_sheets(tables: Sequence[Table]) -> Iterator[None]:
    """Add to an error in reading several sheets together that each can be read alone."""
    try:
        yield
    except InputError as error:
        sheets = sorted((table for table in tables if table.is_sheet), key=len, reverse=True)
        if len(sheets) < 2 or "`sheet=" in str(error):
            raise
        options = listing([f'`sheet="{table.title}"`' for table in sheets], _MOST_NAMED)
        raise type(error)(f"{error} If the sheets differ, read one: {options}.") from None


def _check_extent(path: Path, sheet: str) -> None:
    """Refuse a sheet with a stray cell far from its table, before the span between is allocated."""
    with reading(path, LookupError, ElementTree.ParseError), zipfile.ZipFile(path) as archive:
        member = _member_of(archive, sheet)
        with archive.open(member) as stream:
            stated = _EXTENT.search(stream.read(4096))
        if stated and _column_number(stated[1]) * int(stated[2]) <= _SMALL_SHEET:
            return
        # The stated extent also counts cells that are only formatted, which cost nothing.
        count, right, bottom = 0, (0, b"", 0), (0, b"")
        for cell in _FILLED_CELL.finditer(archive.read(member)):
            column, row, count = cell[1], int(cell[2]), count + 1
            right, bottom = max(right, (len(column), column, row)), max(bottom, (row, column))
    if _column_number(right[1]) * bottom[0] > max(_SMALL_SHEET, 100 * count):
        ends = {f"{right[1].decode()}{right[2]}", f"{bottom[1].decode()}{bottom[0]}"}
        raise LimitError(
            f"The sheet {sheet} of {path} has {count:,} filled cells, but reaches as far as "
            f"{' and '.join(sorted(ends))}. Delete the stray cells, or name another with `sheet=`."
        )


def _member_of(archive: zipfile.ZipFile, sheet: str) -> str:
    """Return the name of the file that holds a sheet, inside an Office Open XML archive."""
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{name}"))
        for name in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    entries = {entry.get("name"): entry.attrib for entry in book.iterfind(".//{*}sheet")}
    [link] = (value for key, value in entries[sheet].items() if key.endswith("}id"))
    target = {entry.get("Id"): entry.attrib["Target"] for entry in links}[link]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))


def _texts(row: list[Any]) -> list[str]:
    return [f"{cell:.15g}" if type(cell) is float else _format_cell(cell) for cell in row]


def _format_cell(cell: Any) -> str:
    if isinstance(cell, datetime.datetime):
        # A spreadsheet keeps times as fractions of a day, which adds rounding error.
        return time_text(pd.Timestamp(cell).round("10ms") if cell.microsecond else cell)
    if isinstance(cell, datetime.timedelta):  # a time of day formatted as [h]:mm
        return f"{datetime.datetime.min + cell:%H:%M:%S}" if cell.days == 0 else str(cell)
    return str(cell)

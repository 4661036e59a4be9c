"""Split delimited text into cells: rectangular tables with Arrow, and ragged ones with `csv`."""

import csv
import io
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stes.io.paths import check_size
from stes.io.tables.columns import may_hold
from stes.io.tables.header import Record
from stes.runtime import InputError

_LONGEST_CELL = 2**31 - 1
_FIELD_LIMIT_LOCK = threading.Lock()
_DATE_AND_CLOCK = re.compile(r"(?<!\S)\d+[-/.]\w+[-/.]\d+ +\d\d?:\d\d\S*( [AP]M\b)?")
WRAPPED = re.compile(r'"((?=[^"]*[,;\t]|"")(?:[^"]|"")*+)"\s*')
_PEAK_PER_RAGGED_BYTE = 25
"""Python's lists of cells take about this many bytes for each byte of text."""


@dataclass(frozen=True)
class TextFile:
    """This opens a text file's lines as often as they are needed."""

    path: Path
    open: Callable[[], pa.NativeFile]
    encoding: str | None
    quotes_times: bool = False
    """If true, a date and its time of day stay in one cell of a space-delimited file."""

    is_wrapped: bool = False
    """If true, a spreadsheet took each line for one cell, and saved it in quotation marks."""

    def lines(self) -> Iterator[str]:
        """Yield the lines with their line breaks, rewritten as the other fields say."""
        with io.TextIOWrapper(self.open(), self.encoding or "utf-8-sig", newline="") as stream:
            lines = map(unwrapped, stream) if self.is_wrapped else stream
            yield from map(quote_times, lines) if self.quotes_times else lines


def unwrapped(line: str) -> str:
    """Take off the quotation marks that enclose a whole line."""
    found = WRAPPED.fullmatch(line)
    return found[1].replace('""', '"') + "\n" if found else line


def quote_times(line: str) -> str:
    """Put quotation marks around each date with its time of day."""
    return _DATE_AND_CLOCK.sub(r'"\g<0>"', line)


def read_ragged(text: TextFile, separator: str) -> list[Record]:
    """Parse a whole file into records of any length, refusing stray quotation marks."""
    check_size(text.path, _PEAK_PER_RAGGED_BYTE * text.open().size())
    try:
        return split_lines(text.lines(), separator, strict=True)
    except csv.Error as error:
        raise InputError(f"A quotation mark is out of place in {text.path}, {error}.") from None


def first_lines(text: TextFile, separator: str, count: int) -> list[int]:
    """Return the line on which each of a file's first `count` records begins."""
    with _long_cells_allowed():
        return [line for line, _ in islice(_parse(text.lines(), separator), count)]


def restore_spaces(records: Sequence[Record], text: TextFile, separator: str, width: int) -> None:
    """Give cells past the header's last their leading spaces back, since they may be prose."""
    long = {line: cells for line, cells in records if len(cells) > width}
    for line, written in enumerate(text.lines() if long and separator != " " else (), 1):
        if cells := long.get(line):
            rest = written.rstrip("\r\n").split(separator)[width - len(cells) :]
            if [cell.lstrip(" ") for cell in rest] == cells[width:]:
                cells[width:] = rest


@contextmanager
def _long_cells_allowed() -> Iterator[None]:
    """Lift the `csv` module's limit on cell size inside the block, since WKT can be very long.

    The limit is process-wide, so a lock keeps one thread from restoring it while another parses.
    """
    with _FIELD_LIMIT_LOCK:
        previous = csv.field_size_limit(_LONGEST_CELL)
        try:
            yield
        finally:
            csv.field_size_limit(previous)


def split_lines(lines: Iterable[str], separator: str, *, strict: bool = False) -> list[Record]:
    """Parse all the lines into records, however long their cells are."""
    with _long_cells_allowed():
        return list(_parse(lines, separator, strict=strict))


def _parse(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[Record]:
    """Yield the non-empty records lazily. Consume them inside `_long_cells_allowed`."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    taken: list[str] = []

    def noted(text: str) -> str:
        taken.append(text)
        return text

    line, width = 1, 2
    for cells in csv.reader(map(noted, lines), delimiter=separator, skipinitialspace=True):
        if strict and len(taken) > 1 and _swallows_rows(taken, cells, separator, width):
            raise csv.Error(f"on line {line}")
        if cells:
            yield line, cells
        line, width = line + len(taken), max(width, len(cells))
        taken.clear()


def _swallows_rows(lines: Sequence[str], cells: Sequence[str], separator: str, width: int) -> bool:
    """Return whether a record runs over several lines only because of a stray quotation mark."""
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # which does no harm in prose
        return any(2 * (line.count(separator) + 1) > width for line in lines[1:])
    return _is_several_rows(cells, separator)


def _is_several_rows(cells: Sequence[str], separator: str) -> bool:
    """Return whether a multi-line record is really several rows joined by stray quotes."""
    rows = [line.split(separator) for line in separator.join(cells).splitlines() if line]
    if len(rows) < 2 or any(len(row) != len(cells) for row in rows):
        return False
    return any(
        all(cell.strip()[:1].isdigit() for cell in column) for column in zip(*rows, strict=True)
    )


def read_rectangular(
    text: TextFile, head: Sequence[str], separator: str, width: int, first_line: int
) -> pa.Table | None:
    """Read all cells as text with Arrow, or return None if the table is not rectangular."""
    if text.is_wrapped or any(f'{separator} "' in line for line in head):
        return None
    if separator == " ":
        return _split_at_spaces(text, width, first_line)
    columns = [str(place) for place in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            text.open(),
            pyarrow.csv.ReadOptions(
                column_names=columns,
                skip_rows=first_line - 1,
                encoding=text.encoding or "utf8",
                block_size=min(max(2**22, 1000 * max(map(len, head))), 2**26),
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=any('"' in line for line in head)
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    return None if _has_stray_quotes(cells, separator) else cells


def _split_at_spaces(text: TextFile, width: int, first_line: int) -> pa.Table | None:
    """Split each line at its runs of spaces, or return None if any is ragged or has quotes."""
    check_size(text.path, _PEAK_PER_RAGGED_BYTE * text.open().size())
    lines = pa.array(islice(text.lines(), first_line - 1, None), pa.large_string())
    lines = pc.ascii_trim_whitespace(lines)
    rows = pc.ascii_split_whitespace(lines.filter(pc.not_equal(lines, "")))
    if may_hold(lines, '"') or not pc.all(pc.equal(pc.list_value_length(rows), width)).as_py():
        return None
    return pa.table({str(n): pc.list_element(rows, n).cast(pa.string()) for n in range(width)})


def _has_stray_quotes(cells: pa.Table, separator: str) -> bool:
    """Return whether an unmatched quote made Arrow merge several lines into one cell."""
    if any("\n" in (chunk[-1].as_py() or "") for chunk in cells.columns[-1].chunks if len(chunk)):
        return True
    for column in cells.columns:
        if may_hold(column, "\n"):
            is_wide = pc.greater_equal(pc.count_substring(column, separator), cells.num_columns - 1)
            rows = cells.filter(pc.and_(is_wide, pc.match_substring(column, "\n"))).to_pylist()
            if any(
                _is_several_rows([cell or "" for cell in row.values()], separator) for row in rows
            ):
                return True
    return False

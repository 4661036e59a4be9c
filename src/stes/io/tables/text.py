"""Read delimited text: rectangular tables with Arrow, and ragged ones with `csv`."""

import csv
import io
import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, pairwise, takewhile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stes.io.paths import check_size, opener, title
from stes.io.tables.body import is_comment, stretches, usual_width
from stes.io.tables.cells import is_value
from stes.io.tables.columns import may_hold
from stes.io.tables.header import (
    HEAD,
    Header,
    Record,
    column_names,
    find_header,
    is_format_row,
)
from stes.io.tables.table import Spelling, Table
from stes.io.tables.tidying import from_cells, from_records
from stes.model.time import as_number
from stes.runtime import InputError

_SEPARATORS = "\t;|,"
_HEAD_CHARACTERS = 500_000
_DATE, _DATED_ROWS = re.compile(r"\d{4}-\d\d-\d\d"), 30
"""So many lines in a row with a date are the table itself, and no header is sought below."""
_FAR_DOWN = 10_000
_LONGEST_CELL = 2**31 - 1
_FIELD_LIMIT_LOCK = threading.Lock()
_DATE_AND_CLOCK = re.compile(r"(?<!\S)\d+[-/.]\w+[-/.]\d+ +\d\d?:\d\d\S*( [AP]M\b)?")

_DATA_LINE = re.compile(r"[^#]{0,60}?\d\d[-/.]\d\d?[-/.]\d|[\s\"]*\d[\d.]*[\"\s]*[\s,;|]")
_WRAPPED = re.compile(r'"((?=[^"]*[,;\t]|"")(?:[^"]|"")*+)"\s*')
_PEAK_PER_RAGGED_BYTE = 25
"""Python's lists of cells take about this many bytes for each byte of text."""


@dataclass(frozen=True)
class _Text:
    path: Path
    open: Callable[[], pa.NativeFile]
    encoding: str | None
    quotes_times: bool = False
    """If true, a date and its time of day stay in one cell of a space-delimited file."""

    is_wrapped: bool = False
    """If true, a spreadsheet took each line for one cell, and saved it in quotation marks."""

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(self.open(), self.encoding or "utf-8-sig", newline="") as stream:
            lines = map(_unwrapped, stream) if self.is_wrapped else stream
            yield from map(_quote_times, lines) if self.quotes_times else lines


def _unwrapped(line: str) -> str:
    found = _WRAPPED.fullmatch(line)
    return found[1].replace('""', '"') + "\n" if found else line


def _quote_times(line: str) -> str:
    return _DATE_AND_CLOCK.sub(r'"\g<0>"', line)


def read_text(path: Path, spelling: Spelling, expected: Collection[str]) -> list[Table]:
    """Read the table in a delimited text file, or every table in a USGS RDB file."""
    text = _Text(path, opener(path, spelling.sheet), spelling.encoding)
    above = int(str(spelling.header)) - 1 if str(spelling.header).isdigit() else 0
    lines = _head(text.lines(), above)
    separator = _separator(lines[above:])
    if separator != " " and 2 * sum(separator in line for line in lines[-40:]) <= len(lines[-40:]):
        quoted = list(map(_quote_times, lines))
        if _separator(quoted[above:]) == " ":
            text, lines, separator = replace(text, quotes_times=True), quoted, " "
    if all(_WRAPPED.fullmatch(line) for line in lines[above:] if line.strip()):
        text = replace(text, is_wrapped=True)
        lines = list(map(_unwrapped, lines))
        separator = _separator(lines[above:])
    head = _records(lines, separator)
    if len(lines) >= HEAD and not above and head and not _has_values(head[-1][1]):
        _check_no_later_table(text, separator, len(head[-1][1]), len(lines))
    header = find_header(head, expected, spelling.header)
    if header is None:
        raise InputError(f"{path} is empty.")
    blank = Table(
        source=str(path),
        title=title(path),
        cells=pa.table({}),
        spelling=spelling,
        separator=separator,
    )

    def number(rows: list[int]) -> list[int]:
        records = islice(_parse(text.lines(), separator), header.body, header.body + max(rows) + 1)
        with _long_cells_allowed():
            starts = [line for line, _ in records]
        return [starts[row] for row in rows]

    is_rdb = header.body > 0 and is_format_row(head[header.body - 1][1])
    if header.body < len(head) and not is_rdb:
        cells = _read_rectangular(text, lines, separator, len(header.columns), head[header.body][0])
        if cells is not None:
            return [from_cells(replace(blank, cells=cells, number=number), header)]
    check_size(path, _PEAK_PER_RAGGED_BYTE * text.open().size())
    try:
        records = _records(text.lines(), separator, strict=True)
    except csv.Error as error:
        raise InputError(f"A quotation mark is out of place in {path}, {error}.") from None
    if not is_rdb:
        _restore_spaces(records[header.body :], text, separator, len(header.columns))
        return [from_records(blank, records, header)]
    return [from_records(blank, block, _rdb_header(block)) for block in _rdb_blocks(records)]


def _restore_spaces(records: Sequence[Record], text: _Text, separator: str, width: int) -> None:
    """Give cells past the header's last their leading spaces back, since they may be prose."""
    long = {line: cells for line, cells in records if len(cells) > width}
    for line, written in enumerate(text.lines() if long and separator != " " else (), 1):
        if cells := long.get(line):
            rest = written.rstrip("\r\n").split(separator)[width - len(cells) :]
            if [cell.lstrip(" ") for cell in rest] == cells[width:]:
                cells[width:] = rest


def _has_values(record: Sequence[str]) -> bool:
    return sum(map(is_value, record[:50])) > 1


def _check_no_later_table(text: _Text, separator: str, width: int, searched: int) -> None:
    """Raise an error if a table of another shape begins below the lines that were searched."""
    lines = list(islice(text.lines(), _FAR_DOWN))
    mark = _separator(lines[-2:])
    records = _records(lines, mark)
    last = records[-1][1]
    if _has_values(last) and (mark, len(last)) != (separator, width):
        *_, (line, _) = takewhile(lambda record: len(record[1]) == len(last), reversed(records))
        if line > searched:
            raise InputError(
                f"The first {HEAD} rows of {text.path} hold no table, but one seems to begin on "
                f"line {line}. If that is its header, give `header={line}`."
            )


def _head(lines: Iterator[str], above: int) -> list[str]:
    head = list(islice(lines, max(0, above)))
    rows = size = 0
    for line in lines:
        head.append(line)
        rows, size = rows + (not line.startswith("#")), size + len(line)
        is_under_way = rows == _DATED_ROWS + 10 and all(map(_DATE.search, head[-_DATED_ROWS:]))
        if rows >= HEAD or is_under_way or (size > _HEAD_CHARACTERS and rows >= 10):
            break
    return head


def _separator(lines: Sequence[str]) -> str:
    """Detect the delimiter, as the one that splits most lines into equally many cells."""

    def shape(separator: str) -> tuple[int, int]:
        records = (cells for _, cells in _records(lines, separator) if not is_comment(cells))
        return usual_width(cells for cells in records if len(cells) > 1)

    text = "".join(lines)
    shapes = {mark: shape(mark) if mark in text else (0, 0) for mark in _SEPARATORS}
    rows = {mark: count for mark, (_, count) in shapes.items()}
    best = max(rows, key=rows.__getitem__)
    if best == "," and shapes[";"][0] >= shapes[","][0] and rows[";"] > 0.8 * rows[","]:
        best = ";"  # with decimal commas
    data = [line for line in lines if line.strip() and not is_comment([line])]
    if rows[best] == len(data) or (best != "\t" and rows[best] > max(20, 0.9 * len(data))):
        return best if rows[best] else ","
    # The lines of data know best, where there is prose around them.
    marks = (True if _DATA_LINE.match(line) else None for line in data)
    dated = max(stretches(marks), key=len, default=range(0))
    if dated and len(dated) + 1 < len(data):
        return _separator(data[max(0, dated.start - 1) : dated.stop])
    # Below title lines, only rows that are mostly numbers show that spaces separate them.
    words = " ".join(data[-3:]).split()
    is_numeric = 2 * sum(
        as_number(word.replace(",", ".", best != ",")) is not None for word in words
    ) > len(words)
    spaced = shape(" ")[1]
    is_data = is_numeric or len(dated) > 2 * rows[best]
    is_spaced = spaced == len(data) or (spaced > rows[best] and is_data)
    return " " if is_spaced else best if rows[best] else ","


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


def _records(lines: Iterable[str], separator: str, *, strict: bool = False) -> list[Record]:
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


def _read_rectangular(
    text: _Text, head: Sequence[str], separator: str, width: int, first_line: int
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


def _split_at_spaces(text: _Text, width: int, first_line: int) -> pa.Table | None:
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


def _rdb_blocks(records: Sequence[Record]) -> Iterator[list[Record]]:
    """Split a USGS RDB file into one block per site, each with all the file's comments."""
    comments = [record for record in records if is_comment(record[1])]
    rows = [record for record in records if not is_comment(record[1])]
    headers = [place - 1 for place, (_, cells) in enumerate(rows) if is_format_row(cells)]
    for first, last in pairwise([*headers, len(rows)]):
        yield comments + rows[first:last]


def _rdb_header(block: Sequence[Record]) -> Header:
    row = next(row for row, (_, cells) in enumerate(block) if not is_comment(cells))
    columns = column_names(block[row][1])
    return Header(columns, row + 2, [cells for _, cells in block[:row]], {}, block[row][0])

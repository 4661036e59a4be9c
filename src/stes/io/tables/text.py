"""Read a delimited text file as a table, by finding its separator and its header."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise, takewhile
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from stes.io.paths import opener, title
from stes.io.tables.body import is_comment, stretches, usual_width
from stes.io.tables.cells import is_value
from stes.io.tables.header import (
    HEAD,
    Header,
    Record,
    column_names,
    find_header,
    is_format_row,
)
from stes.io.tables.splitting import (
    WRAPPED,
    TextFile,
    first_lines,
    quote_times,
    read_ragged,
    read_rectangular,
    restore_spaces,
    split_lines,
    unwrapped,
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
_DATA_LINE = re.compile(r"[^#]{0,60}?\d\d[-/.]\d\d?[-/.]\d|[\s\"]*\d[\d.]*[\"\s]*[\s,;|]")


def read_text(path: Path, spelling: Spelling, expected: Collection[str]) -> list[Table]:
    """Read the table in a delimited text file, or every table in a USGS RDB file."""
    text = TextFile(path, opener(path, spelling.sheet), spelling.encoding)
    above = int(str(spelling.header)) - 1 if str(spelling.header).isdigit() else 0
    lines = _head(text.lines(), above)
    separator = _separator(lines[above:])
    if separator != " " and 2 * sum(separator in line for line in lines[-40:]) <= len(lines[-40:]):
        quoted = list(map(quote_times, lines))
        if _separator(quoted[above:]) == " ":
            text, lines, separator = replace(text, quotes_times=True), quoted, " "
    are_wrapped = [bool(WRAPPED.fullmatch(line)) for line in lines[above:] if line.strip()]
    if all(are_wrapped) or all(are_wrapped[1:] or [False]):  # a header needs no quotation marks
        text = replace(text, is_wrapped=True)
        lines = list(map(unwrapped, lines))
        separator = _separator(lines[above:])
    head = split_lines(lines, separator)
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
        starts = first_lines(text, separator, header.body + max(rows) + 1)[header.body :]
        return [starts[row] for row in rows]

    is_rdb = header.body > 0 and is_format_row(head[header.body - 1][1])
    if header.body < len(head) and not is_rdb:
        cells = read_rectangular(text, lines, separator, len(header.columns), head[header.body][0])
        if cells is not None:
            return [from_cells(replace(blank, cells=cells, number=number), header)]
    records = read_ragged(text, separator)
    if not is_rdb:
        restore_spaces(records[header.body :], text, separator, len(header.columns))
        return [from_records(blank, records, header)]
    return [from_records(blank, block, _rdb_header(block)) for block in _rdb_blocks(records)]


def _has_values(record: Sequence[str]) -> bool:
    return sum(map(is_value, record[:50])) > 1


def _check_no_later_table(text: TextFile, separator: str, width: int, searched: int) -> None:
    """Raise an error if a table of another shape begins below the lines that were searched."""
    lines = list(islice(text.lines(), _FAR_DOWN))
    mark = _separator(lines[-2:])
    records = split_lines(lines, mark)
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
        records = (cells for _, cells in split_lines(lines, separator) if not is_comment(cells))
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

"""Locate a table's header among title lines, metadata and rows of units."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice, takewhile, zip_longest
from operator import countOf
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from stes.io.formulas import unescape_formulas
from stes.io.tables import names
from stes.io.tables.body import Body, filled, find_body, usual_width
from stes.io.tables.cells import (
    COMPACT_DATE,
    DATE_LIKE,
    FULL_DATE,
    NUMBER,
    PERIOD,
    UNIT,
    WKT,
    is_value,
)
from stes.io.tables.columns import BLANKS, clean
from stes.io.tables.table import as_texts
from stes.runtime import InputError, warn

HEAD = 200
"""The header is searched for in this many leading records, not counting comments."""

Record: TypeAlias = tuple[int, list[str]]
"""A record is a pair of the line number on which a row begins and the row's cells."""

_RDB_FORMAT = re.compile(r"\d*[sdnSDN]")
_RESPLIT = re.compile(r"\s+"), re.compile(r"\s*[,;]\s*")
_WEIGHED_CELLS = 60
_MOST_DETAILS = 12


@dataclass(frozen=True)
class Header:
    """This holds a table's column names and units, and the records above its header row."""

    columns: list[str]
    body: int
    """This is the index of the first data record."""
    above: Sequence[Sequence[str]]
    units: dict[str, str]
    line: int | None
    """This is the header's line number, or None if the file has no header."""
    data: Body | None = None


def is_comment(record: Sequence[str]) -> bool:
    """Return whether a record is a comment, a Markdown code fence or Excel's `sep=` line."""
    return record[0].lstrip().startswith(("#", "```", "sep=")) or record[0] == "%"


def is_format_row(record: Sequence[str]) -> bool:
    """Return whether a record is the row of column widths and types in a USGS RDB table."""
    return len(record) > 1 and all(_RDB_FORMAT.fullmatch(cell.strip()) for cell in record)


def find_header(
    numbered: Sequence[Record], expected: Collection[str], given: int | str | Sequence[str] | None
) -> Header | None:
    """Find the header: above the rows with times, or else by its `expected` names.

    `given` is the `header` option: the header's line, or the names for a table that has none.
    """
    stated = as_texts(given.split(",") if isinstance(given, str) else given)
    if len(stated) == 1 and stated[0].strip().isdigit():
        lines = [line for line, _ in numbered]
        if int(stated[0]) not in lines:
            raise InputError(f"`header=` names line {stated[0]}, which is empty.")
        row = lines.index(int(stated[0]))
        records = [cells for _, cells in numbered[row:][:HEAD]]
        header = _header_at(numbered[row:], 0, usual_width(records)[0], find_body(records))
        return replace(header, body=row + header.body, above=[r for _, r in numbered[:row]])
    records = [cells for _, cells in _searched(numbered)]
    if not any(filled(record) and not is_comment(record) for record in records):
        return None
    body = find_body(records)
    body = None if body and _names_times(body.rows[0]) else body
    if body and body.start > 0:
        row, is_header = _above_times(records, body, expected)
        width = body.width if is_header else max(map(len, body.rows))
    else:
        row, is_header, width = _by_names(records, expected)
    if is_header:
        header = _header_at(numbered, row, width, body)
    else:
        header = Header(column_names([""] * width), row, records[:row], {}, None, body)
    if stated and len(stated) != width and (is_header or len(stated) < width):
        raise InputError(f"`header=` names {len(stated)} columns, but there are {width}.")
    if stated and is_header:
        warn(f"The names in `header=` replace those on line {header.line}.")
    return replace(header, columns=column_names(stated), units={}) if stated else header


def _above_times(
    records: Sequence[Sequence[str]], body: Body, expected: Collection[str]
) -> tuple[int, bool]:
    """Return the header's index and True, or the first row of data and False if there is none."""
    width, most = body.width, max(len(filled(row[:_WEIGHED_CELLS])) for row in body.rows[:20])
    ranks = {}
    # Dates outside the rows of data belong to the details above a table, or to none.
    dated = (row for row in range(body.start) if _has_other_date(records[row], body))
    for row in range(max(dated, default=-1) + 1, body.start):
        cells = _fitted(records[row], width, body)[:_WEIGHED_CELLS]
        named, time = filled(cells), body.time_of(cells)
        is_full = 2 * len(named) > most or (len(named) == most - 1 and not time)
        is_inside = row and body.fits(records[row - 1]) and len(records[row - 1]) == width
        if not is_full or is_inside or body.fits(cells) or _is_labelled(named):
            continue
        says_time = (
            names.says_date(time) or _score(cells, expected) > 1 or _names_times(records[row])
        )
        is_near = body.start - row <= _MOST_DETAILS or not body.is_numeric
        if says_time or (is_near and _may_be_names(records[row], cells, body)):
            fits = len(cells) == min(width, _WEIGHED_CELLS)
            are_distinct = len(set(named)) > 0.7 * most
            is_plain = not is_comment(records[row]), not _are_units(cells, body)
            ranks[row] = says_time and fits, says_time, *is_plain, are_distinct, bool(time)
    if ranks:
        row = max(ranks, key=lambda row: (ranks[row], row))
        block = takewhile(ranks.__contains__, range(row, -1, -1) if ranks[row][0] else [row])
        return min(other for other in block if ranks[other] == ranks[row]), True
    rows = takewhile(lambda record: _is_row(record, body), records[: body.start][::-1])
    return body.start - len(list(rows)), False


def _has_other_date(record: Sequence[str], body: Body) -> bool:
    is_label = not is_value(body.time_of(record)) and bool(body.time_of(record))
    dates = any(FULL_DATE.match(cell.strip()) for cell in record[:_WEIGHED_CELLS])
    return dates and is_label and body.is_numeric and not _names_times(record)


def _is_labelled(cells: Sequence[str]) -> bool:
    """Return whether a record is a label and its value, as "Station:, 17" is."""
    return cells[0].endswith(":") and 2 * sum(cell.endswith(":") for cell in cells[1:]) < len(cells)


def _is_row(record: Sequence[str], body: Body) -> bool:
    """Return whether a record right above the rows of data is one of them, whatever its time."""
    is_data = body.fits(record) or 2 * sum(map(is_value, record)) >= len(record) > 2
    return is_data and len(record) == body.width and not is_comment(record)


def _may_be_names(record: Sequence[str], cells: Sequence[str], body: Body) -> bool:
    """Return whether a record with no usual name for the time can be the header all the same."""
    width = min(body.width, _WEIGHED_CELLS)
    if len(cells) != width and (
        is_comment(record) or len(cells) < width or " " not in "".join(cells)
    ):
        return len(cells) == width + 1 and not (is_comment(record) or cells[-1].strip())
    if is_comment(record):
        return not any(map(is_value, cells))
    is_data = is_value(body.time_of(cells)) and 2 * sum(map(is_value, cells)) >= width
    return not (is_data or any(map(FULL_DATE.match, cells)))


def _are_units(cells: Sequence[str], body: Body) -> bool:
    others = filled([*cells[: body.time], *cells[body.time + 1 :]])
    units = [cell for cell in others if cell[0] in "([-" or UNIT.fullmatch(cell)]
    return 3 * len(units) > len(others)


def _fitted(record: Sequence[str], width: int, body: Body | None) -> list[str]:
    """Line a header up with its rows, if it has a comment mark, another separator or a gap."""
    cells = list(record)
    if is_comment(cells):
        cells[0] = cells[0].lstrip("#% ")
        cells = (
            cells[1:]
            if not cells[0] and (len(cells) > width or (body and not body.time))
            else cells
        )
    if body is None or len(cells) == width:
        return cells
    for name in _RESPLIT if len(cells) == 1 else ():
        if width - 1 <= len(parts := filled(name.split(cells[0]))) <= width:
            cells = parts
    for place in range(len(cells) - 1, 0, -1):  # where spaces separate "Flow (m3/s)"
        if len(cells) > width and cells[place].startswith(("(", "[")):
            cells[place - 1 : place + 1] = [" ".join(cells[place - 1 : place + 1])]
    is_short = len(cells) == width - 1 > body.time and all(
        row[-1].strip() for row in body.rows[:20]
    )
    if len(cells) == width - 2 > body.time and _is_split_date(body, cells[body.time]):
        cells[body.time : body.time + 1] = "year", "month", "day"
    elif is_short and re.match(r"\d\d?:\d\d", body.rows[0][body.time + 1]):
        if not names.says_time("".join(cells[body.time + 1 :][:1])):
            cells.insert(body.time + 1, "clock")
    elif is_short and not names.says_date(body.time_of(cells)):
        cells.insert(0, "")
    return cells


def _is_split_date(body: Body, name: str) -> bool:
    """Return whether spaces split each row's date, as in 2020 01 31, under one name."""
    dates = (" ".join(row[body.time : body.time + 3]) for row in body.rows[:20])
    return names.says_date(name) and all(
        re.fullmatch(r"\d{4} (0?\d|1[0-2]) [0-3]?\d", date) for date in dates
    )


def _by_names(records: Sequence[Sequence[str]], expected: Collection[str]) -> tuple[int, bool, int]:
    """Return the full row with most `expected` names or else the first, if it is a header, and
    the table's width.
    """
    counts = [len(record) - countOf(map(str.strip, record), "") for record in records]
    data = [row for row, record in enumerate(records) if counts[row] and not is_comment(record)]
    # The later rows, since a small table of metadata may stand above the real one.
    width = usual_width(records[row] for row in data[len(data) // 3 :])[0]
    most = max(counts[row] for row in data if len(records[row]) == width)
    full = [
        row
        for row, record in enumerate(records)
        if (2 * counts[row] > most or (counts[row] == most - 1 and not record[0].strip()))
        and (not is_comment(record) or width <= len(record) <= width + 1)
    ]
    first = next(row for row in full if row in data and len(records[row]) == width)
    # A header may be a cell longer or shorter than its rows, which end in blanks.
    for above in [row for row in data if row < first][-1:]:
        is_named = not any(map(is_value, records[above])) and len(records[above]) >= max(
            2, width - 1
        )
        is_data = any(map(is_value, records[first])) and not _names_times(records[first])
        first = above if is_named and is_data else first
    # A header is never far below the first full row, and wide tables are slow to search.
    is_under_way = all(FULL_DATE.match(record[0]) for record in records[first + 1 : first + 10])
    near = [row for row in full if row <= first or not is_under_way][: 3 + 2000 // most]
    scores = {row: _score(records[row], expected) for row in near}
    best = max(scores, key=lambda row: (scores[row] and len(records[row]) == width, scores[row]))
    # Names with values below them, and then other names, head a table of metadata.
    between = (cell for other in data if best < other < first for cell in records[other])
    is_metadata = any(map(is_value, between)) and not any(map(is_value, records[first]))
    row = best if scores[best] and not is_metadata else first

    below = [records[other] for other in data if other > row]
    if not scores.get(row) and _both_data(records[row], (below or [records[row]])[0]):
        if row - 1 not in full or not _is_marked_header(records[row - 1], records[row]):
            return row, False, width
        row -= 1
    return row, True, width


def _searched(numbered: Sequence[Record]) -> Sequence[Record]:
    """Return the leading records, down to the last that may be the header."""
    if len(numbered) <= HEAD:
        return numbered
    uncommented = (row for row, (_, cells) in enumerate(numbered) if not is_comment(cells))
    return numbered[: next(islice(uncommented, HEAD, None), None)]


def _is_marked_header(record: Sequence[str], first: Sequence[str]) -> bool:
    """Return whether a comment right above the data is a header, with a name for each column."""
    return record[0] in ("#", "%") or not (len(record) != len(first) or any(map(is_value, record)))


def _header_at(numbered: Sequence[Record], row: int, width: int, body: Body | None) -> Header:
    records = [cells for _, cells in numbered[: row + 20]]
    columns = column_names(_fitted(records[row], width, body))
    if body and not any(map(is_value, columns[width:])) and " " in "".join(columns[width:]):
        columns = columns[: max(map(len, body.rows))]  # and what follows is a remark
    below = records[row + 1 :]
    if below and 1 < len(below[0]) < len(columns) and all(below[0]) and not is_comment(below[0]):
        # Where spaces separate the cells, the leading columns of times leave no empty ones.
        below[0] = [""] * (len(columns) - len(below[0])) + below[0]
    extra = _rows_of_units(below)
    units = {}
    if extra and not is_format_row(below[0]):
        pairs = zip(columns, below[0], strict=False)
        units = {name: unit.strip(" #()[]") for name, unit in pairs if unit.strip(" #()[]-")}
        columns = _told_apart(columns, below[0])
    if row and len(records[row - 1]) == len(columns):  # whose cells may each span several columns
        columns = _told_apart(columns, list(accumulate(records[row - 1], lambda a, b: b or a)))
    start = row + 1 + extra
    while body and start < body.start and _is_detail(numbered[start][1], body):
        start += 1
    return Header(columns, start, records[:row], units, numbered[row][0], body)


def _told_apart(columns: list[str], cells: Sequence[str]) -> list[str]:
    """Complete the names that repeat by the cells of another row, if those differ."""
    counts = Counter(columns)
    longer = [
        f"{name}, {more.strip()}" if counts[name] > 1 and more.strip() else name
        for name, more in zip_longest(columns, cells[: len(columns)], fillvalue="")
    ]
    return longer if len(set(longer)) == len(columns) else columns


def _is_detail(record: Sequence[str], body: Body) -> bool:
    """Return whether a row between the header and the first time says more about the columns."""
    time = body.time_of(record)
    has_label = body.is_numeric and time not in ("", *BLANKS) and not time[0].isdigit()
    return not body.fits(record) and (has_label or len(filled(record)) <= 1)


def _names_times(record: Sequence[str]) -> bool:
    """Return whether a record is a header with a column for each time."""
    times = [cell for cell in record if re.match(f"{DATE_LIKE}|{PERIOD}", cell.strip())]
    return len(set(times)) > max(2, len(record) / 2)


def _score(record: Sequence[str], expected: Collection[str]) -> int:
    """Count the expected column names in a record, or return 0 if it looks like data."""
    cells = [cell.strip() for cell in record if len(cell) < 80]
    if any(map(FULL_DATE.match, cells)):
        return 0
    found = set(map(names.stem, set(cells))).intersection(expected)
    is_data = any(map(NUMBER.fullmatch, cells)) and found.isdisjoint(names.TIME + names.YEAR)
    return 0 if is_data else len(found)


def _both_data(record: Sequence[str], following: Sequence[str]) -> bool:
    """Return whether two records are alike: dates or shapes above their like, or numbers."""
    pairs = [(cell.strip(), below.strip()) for cell, below in zip(record, following, strict=False)]
    for pattern in (FULL_DATE, re.compile(WKT), re.compile(COMPACT_DATE)):
        if any(pattern.match(cell) and pattern.match(below) for cell, below in pairs):
            return True
    periods = [int(cell.rstrip("年년")) for cell, _ in pairs if re.fullmatch(PERIOD, cell)]
    if len(periods) > 2 and set(np.abs(np.diff(periods))) <= {1, 89}:  # 89 after December
        return False
    numbers = [tuple(bool(NUMBER.fullmatch(cell)) for cell in pair) for pair in pairs if any(pair)]
    return all(cell == below for cell, below in numbers) and 2 * numbers.count((True, True)) > len(
        numbers
    )


def column_names(cells: Sequence[str]) -> list[str]:
    """Clean a header's cells, and call each blank one by its place, as in "column 3"."""
    texts = clean(unescape_formulas(pa.array(cells, pa.string()))).to_numpy(object, na_value="")
    return [" ".join(text.split()) or f"column {place}" for place, text in enumerate(texts, 1)]


def _rows_of_units(records: Sequence[Sequence[str]]) -> int:
    """Count the rows of units under the header: text-only rows above numeric columns."""
    if records and is_format_row(records[0]):
        return 1
    rows = next((n for n, record in enumerate(records[:3]) if _has_values(record, records)), 0)
    below = [record for record in records[rows:] if len(record) > 1]
    for unit, *cells in zip(records[0], *below, strict=False) if rows else ():
        filled = [cell for cell in cells if cell.strip() not in ("", *BLANKS)]
        is_unit = unit.strip() == "-" or unit.strip() not in ("", *BLANKS)
        if is_unit and filled and all(map(is_value, filled)):
            return rows
    return 0


def _has_values(record: Sequence[str], records: Sequence[Sequence[str]]) -> bool:
    """Return whether a record is data. Above dates, a 1 is the unit of a pure number."""
    values = {cell.strip() for cell in record if is_value(cell)}
    return bool(values - {"1"} if any(map(FULL_DATE.match, records[-1])) else values)

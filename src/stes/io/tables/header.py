"""Read a table's header: its names, its rows of units, and where the data begins."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice, takewhile
from typing import TypeAlias

import pyarrow as pa

from stes.io.formulas import unescape_formulas
from stes.io.tables.body import Body, filled, find_body, is_comment, usual_width
from stes.io.tables.cells import FULL_DATE, is_value
from stes.io.tables.columns import BLANKS, tidied
from stes.io.tables.header_row import header_row, lined_up
from stes.io.tables.table import as_texts
from stes.runtime import InputError, warn

HEAD = 200
"""The header is searched for in this many leading records, not counting comments."""

Record: TypeAlias = tuple[int, list[str]]
"""A record is a pair of the line number on which a row begins and the row's cells."""

_RDB_FORMAT = re.compile(r"\d*[sdnSDN]")


@dataclass(frozen=True)
class Header:
    """This holds a table's column names and units, and the records that come before its data."""

    columns: list[str]
    body: int
    """This is the index of the first data record."""
    above: Sequence[Sequence[str]]
    units: dict[str, str]
    line: int | None
    """This is the header's line number, or None if the file has no header."""
    data: Body | None = None
    """This describes the rows that have times, if there are enough of them."""
    headings: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """This is as in `Table`."""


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
        return replace(header, body=row + header.body, above=[cells for _, cells in numbered[:row]])
    records = [cells for _, cells in _searched(numbered)]
    if not any(filled(record) and not is_comment(record) for record in records):
        return None
    body = find_body(records)
    row, is_header, width = header_row(records, body, expected)
    if is_header:
        header = _header_at(numbered, row, width, body)
    else:
        header = Header(column_names([""] * width), row, records[:row], {}, None, body)
    if stated and len(stated) != width and (is_header or len(stated) < width):
        raise InputError(f"`header=` names {len(stated)} columns, but there are {width}.")
    if stated and is_header:
        warn(f"The names in `header=` replace those on line {header.line}.")
    return (
        replace(header, columns=column_names(stated), units={}, headings={}) if stated else header
    )


def _searched(numbered: Sequence[Record]) -> Sequence[Record]:
    """Return the leading records, down to the last that may be the header."""
    if len(numbered) <= HEAD:
        return numbered
    uncommented = (row for row, (_, cells) in enumerate(numbered) if not is_comment(cells))
    return numbered[: next(islice(uncommented, HEAD, None), None)]


def _header_at(numbered: Sequence[Record], row: int, width: int, body: Body | None) -> Header:
    records = [cells for _, cells in numbered[: row + 20]]
    columns = column_names(lined_up(records[row], width, body))
    if body and not any(map(is_value, columns[width:])) and " " in "".join(columns[width:]):
        columns = columns[: max(map(len, body.rows))]  # and what follows is a remark
    below = records[row + 1 :]
    if below and 1 < len(below[0]) < len(columns) and all(below[0]) and not is_comment(below[0]):
        # Where spaces separate the cells, the leading columns of times leave no empty ones.
        below[0] = [""] * (len(columns) - len(below[0])) + below[0]
    extra = _rows_of_units(below)
    units = {}
    start = row + 1 + extra
    between = (cells for _, cells in numbered[start : body.start if body else start])
    details = list(takewhile(lambda cells: body and _is_detail(cells, body), between))
    # A cell above the header may span several columns.
    spanning = [list(accumulate(cells, _latest)) for cells in records[:row][-1:]]
    pairs = _told_apart(columns, [*below[:extra], *details, *spanning])
    columns = [", ".join(pairs.get(place, [name])) for place, name in enumerate(columns)]
    if extra and not is_format_row(below[0]):
        stated = zip(columns, below[0], strict=False)
        units = {name: unit.strip(" #()[]") for name, unit in stated if unit.strip(" #()[]-")}
    return Header(
        columns,
        body=start + len(details),
        above=records[:row] + details,
        units=units,
        line=numbered[row][0],
        data=body,
        headings={columns[place]: pair for place, pair in pairs.items()},
    )


def _latest(earlier: str, cell: str) -> str:
    return cell or earlier


def _told_apart(columns: list[str], rows: Sequence[Sequence[str]]) -> dict[int, tuple[str, str]]:
    """Pair each name that repeats with its cell in the first other row that tells all apart."""
    counts = Counter(columns)
    repeated = [place for place, name in enumerate(columns) if counts[name] > 1]
    for row in (row for row in rows if repeated and len(row) == len(columns)):
        pairs = {place: (columns[place], row[place].strip()) for place in repeated}
        if len(set(pairs.values())) == len(repeated) and all(map(all, pairs.values())):
            return pairs
    return {}


def _is_detail(record: Sequence[str], body: Body) -> bool:
    """Return whether a row between the header and the first time says more about the columns."""
    is_rule = not any(map(str.isalnum, "".join(record)))
    is_heading = (
        body.is_numeric
        and not body.time_of(record)
        and 2 * sum(map(is_value, record)) < len(filled(record))
    )
    return is_rule or is_heading or body.is_labelled(record)


def column_names(cells: Sequence[str]) -> list[str]:
    """Clean a header's cells, and call each blank one by its place, as in "column 3"."""
    texts = tidied(unescape_formulas(pa.array(cells, pa.string()))).to_pylist()
    return [" ".join(text.split()) or f"column {place}" for place, text in enumerate(texts, 1)]


def _rows_of_units(records: Sequence[Sequence[str]]) -> int:
    """Count the rows of units under the header: text-only rows above numeric columns."""
    if records and is_format_row(records[0]):
        return 1
    rows = next((n for n, record in enumerate(records[:3]) if _has_values(record, records)), 0)
    below = [record for record in records[rows:] if len(record) > 1]
    for unit, *cells in zip(records[0], *below, strict=False) if rows else ():
        stated = [cell for cell in cells if cell.strip() not in ("", *BLANKS)]
        is_unit = unit.strip() == "-" or unit.strip() not in ("", *BLANKS)
        if is_unit and stated and all(map(is_value, stated)):
            return rows
    return 0


def _has_values(record: Sequence[str], records: Sequence[Sequence[str]]) -> bool:
    """Return whether a record is data. Above dates, a 1 is the unit of a pure number."""
    values = {cell.strip() for cell in record if is_value(cell)}
    return bool(values - {"1"} if any(map(FULL_DATE.match, records[-1])) else values)

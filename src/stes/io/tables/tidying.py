"""Turn a file's cells into a table: name the columns, and drop what is not data."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stes.io.formulas import unescape_formulas
from stes.io.tables import names
from stes.io.tables.body import WEIGHED_CELLS, filled, is_comment, notes_below
from stes.io.tables.cells import UNNAMED, is_value
from stes.io.tables.columns import clean
from stes.io.tables.header import HEAD, Header, Record
from stes.io.tables.table import Table
from stes.runtime import InputError, Ints, counted, warn

_REMARK = re.compile(r"[^\W\d]+|[*#]")


def from_cells(table: Table, header: Header) -> Table:
    """Make a table of cells that were read as a rectangle, down to the end of their file."""
    leading = table.cells.select(range(min(table.cells.num_columns, WEIGHED_CELLS)))
    last = [cells[-1].as_py() or "" for cells in leading.columns]
    _report_above(table, header)
    if not (header.data and header.data.fits(last)):
        ends = pa.concat_tables([leading[:1], leading[1:][-HEAD:]])
        rows = zip(*(cells.fill_null("").to_pylist() for cells in ends.columns), strict=True)
        end = len(table) - _count_notes(table, list(rows), header)
        _report_notes(table, np.arange(end, len(table)))
        table = table.take(np.arange(end)) if end < len(table) else table
    return _tidy(table, header)


def from_records(blank: Table, records: Sequence[Record], header: Header) -> Table:
    """Fill the empty table `blank` from records, padding short ones with blank cells."""
    _report_above(blank, header)
    width = len(header.columns)
    body = [
        (line, cells)
        for line, cells in records[header.body :]
        if "".join(cells).strip() and (len(cells) == width or not is_comment(cells))
    ]
    ends = [cells for _, cells in body[:1] + body[1:][-HEAD:]]
    end = len(body) - _count_notes(blank, ends, header)
    _report_notes(_numbered(blank, body[end:]), np.arange(len(body) - end))
    body = list(_within_header(blank, body[:end], width))
    rows = [cells[:width] + [""] * (width - len(cells)) for _, cells in body]
    columns = zip(*rows, strict=True) if rows else [()] * width
    arrays = [pa.array([cell or None for cell in column], pa.string()) for column in columns]
    table = replace(_numbered(blank, body), cells=pa.table(arrays, names=header.columns))
    short = np.flatnonzero([1 < len(cells) < width for _, cells in body])
    if len(short):
        warn(f"The last cells are absent, and taken as blank, at {table.at(short)}.")
    return _tidy(table, header)


def _numbered(blank: Table, records: Sequence[Record]) -> Table:
    lines = [line for line, _ in records]
    return replace(blank, number=lambda rows: [lines[row] for row in rows])


def _count_notes(table: Table, records: Sequence[Sequence[str]], header: Header) -> int:
    # A row with nothing but a case declares that case.
    has_cases = "case" in map(names.key, header.columns[:50])
    if not records or (has_cases and len(filled(records[-1])) == 1):
        return 0
    return notes_below(records, header.data, is_spaced=table.separator == " ")


def _report_above(table: Table, header: Header) -> None:
    skipped = [row for row in header.above if filled(row) and not is_comment(row)]
    if skipped and not table.is_sheet:
        warn(f"Skipped {counted(len(skipped), 'line')} above the header of {table.source}.")


def _report_notes(table: Table, rows: Ints) -> None:
    if len(rows):
        warn(f"Skipped totals or notes below the data, at {table.at(rows)}.")


def _within_header(blank: Table, body: Sequence[Record], width: int) -> Sequence[Record]:
    """Refuse records that are longer than the header, unless a remark ends a row of numbers."""
    long = {line: cells for line, cells in body if "".join(cells[width:]).strip()}
    if not long:
        return body
    line, cells = next(iter(long.items()))
    extra = (cell for cells in long.values() for cell in cells[width:])
    if blank.separator == " " and all(map(_REMARK.fullmatch, extra)):
        warn(f"Skipped remarks at the ends of rows, as on line {line} of {blank.source}.")
        return body
    if all(_has_side_note(cells, width) for cells in long.values()) and 2 * len(long) < len(body):
        warn(f"Skipped notes beside the table, as on line {line} of {blank.source}.")
        return body
    if width > 1 and all(_ends_in_words(cells, width) for cells in long.values()):
        join = blank.separator.join
        return [(n, [*cells[: width - 1], join(cells[width - 1 :])]) for n, cells in body]
    are_few = 2 * len(long) <= len(body)
    if are_few and blank.spelling.skip_invalid:
        warn(f"Left out {counted(len(long), 'row')} with too many cells, as on line {line}.")
        return [record for record in body if record[0] not in long]
    advice = f"Put quotation marks around a cell that contains {blank.separator!r}."
    if len(long) > 1 and (line > HEAD or not are_few):
        advice = (
            f"If the table's header is on that line, give `header={line}`. If it lacks names, give "
            'them all, as in `header="site,date,flow"`.'
        )
    if are_few and blank.spelling.skip_invalid is not None:
        advice += " `skip_invalid=True` leaves out such rows."
    found = f"Line {line} of {blank.source} has {len(cells)} cells, but the header has {width}."
    raise InputError(f"{found} {advice}")


def _has_side_note(cells: Sequence[str], width: int) -> bool:
    """Return whether a row goes on with words, after two empty cells."""
    return not (filled(cells[width - 2 : width]) or is_value(filled(cells[width:])[0]))


def _ends_in_words(cells: Sequence[str], width: int) -> bool:
    """Return whether a row's last cell is text that was split at the separators within it."""
    return is_value(cells[width - 2]) and not any(map(is_value, cells[width - 1 : width + 1]))


def _tidy(table: Table, header: Header) -> Table:
    """Name the columns, and drop empty rows, empty columns and repeated headers."""
    columns: dict[str, pa.ChunkedArray] = {}
    for name, cells in zip(
        header.columns, map(unescape_formulas, table.cells.columns), strict=True
    ):
        if UNNAMED.fullmatch(name) and clean(cells.drop_null()).isna().all():
            continue
        if (first := columns.setdefault(name, cells)) is not cells and not first.equals(cells):
            numbered = (f"{name}.{number}" for number in count(2))
            columns[other := next(each for each in numbered if each not in columns)] = cells
            warn(f"{table.source} has another column named {name}, which is read as {other}.")
    table = replace(
        table,
        cells=pa.table(columns),
        has_header=not all(map(UNNAMED.fullmatch, header.columns)) or header.line is not None,
        header_line=header.line,
        units=header.units,
        headings={name: pair for name, pair in header.headings.items() if name in columns},
        above=header.above,
    )
    return _without_filler(table)


def _without_filler(table: Table) -> Table:
    if not len(table):
        return table
    columns = table.cells.columns
    filler = np.zeros(len(table), bool)
    if all(cells.null_count for cells in columns):
        filler = np.logical_and.reduce([cells.is_null().to_numpy() for cells in columns])
    # Files that were joined end to end repeat their header.
    repeats = pc.equal(columns[0], table.columns[0])
    if pc.any(repeats).as_py():
        repeats = pc.and_(repeats, pc.equal(columns[-1], table.columns[-1]))
        filler |= repeats.fill_null(False).to_numpy()
    return table.take(~filler)

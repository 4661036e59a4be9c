"""Choose which of a file's first records is its header, among titles and other details."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import TypeAlias

import numpy as np

from stes.io.tables import names, terms
from stes.io.tables.body import WEIGHED_CELLS, Body, filled, is_comment, names_times, usual_width
from stes.io.tables.cells import COMPACT_DATE, FULL_DATE, NUMBER, PERIOD, UNIT, WKT, is_value

Records: TypeAlias = Sequence[Sequence[str]]

_RESPLIT = re.compile(r"\s+"), re.compile(r"\s*[,;]\s*")
_MOST_DETAILS = 12
"""A header with no usual name lies at most this many rows above a table of numbers."""


def header_row(
    records: Records, body: Body | None, expected: Collection[str]
) -> tuple[int, bool, int]:
    """Return the header's index, whether there is one, and the number of columns.

    With no header, the index is that of the first row of data.
    """
    if not (body and body.start):
        return _by_names(records, expected)
    if (row := _above_times(records, body, expected)) is not None:
        return row, True, body.width
    rows = takewhile(lambda record: _is_row(record, body), records[: body.start][::-1])
    return body.start - len(list(rows)), False, max(map(len, body.rows))


def _above_times(records: Records, body: Body, expected: Collection[str]) -> int | None:
    """Return the record most like a header. Of equals, it is the top one of the nearest group."""
    # A date that is no row's time is a detail of the file, and the header comes after those.
    details = [row for row in range(body.start) if _states_date(records[row], body)]
    rows = range(max(details, default=-1) + 1, body.start)
    ranks = {row: rank for row in rows if (rank := _rank(records, row, body, expected))}
    if not ranks:
        return None
    nearest = max(reversed(ranks), key=ranks.__getitem__)
    group = takewhile(
        ranks.__contains__, range(nearest, -1, -1) if ranks[nearest][0] else [nearest]
    )
    top = min(row for row in group if ranks[row] == ranks[nearest])
    return records.index(records[top])  # since files that were joined repeat their header


def _rank(records: Records, row: int, body: Body, expected: Collection[str]) -> tuple[bool, ...]:
    """Return the signs that a record is the header, the weightiest first, or none if it is not."""
    cells = lined_up(records[row], body.width, body)[:WEIGHED_CELLS]
    named, time, most = filled(cells), body.time_of(cells), body.most_filled
    is_full = 2 * len(named) > most or (len(named) == most - 1 and not time)
    if not (named and is_full) or body.fits(cells) or _is_label_and_value(named):
        return ()
    says_time = terms.says_date(time) or _score(cells, expected) > 1 or names_times(records[row])
    is_inside = row > 0 and body.fits(records[row - 1]) and len(records[row - 1]) == body.width
    if is_inside and any(map(is_value, cells)):
        return ()
    is_near = body.start - row <= _MOST_DETAILS or not body.is_numeric
    if not (says_time or (is_near and not is_inside and _may_be_names(records[row], cells, body))):
        return ()
    return (
        says_time and len(cells) == min(body.width, WEIGHED_CELLS),
        says_time,
        not is_comment(records[row]),
        not _are_units(cells, body),
        len(set(named)) > 0.7 * most,
        bool(time),
    )


def _states_date(record: Sequence[str], body: Body) -> bool:
    has_date = any(FULL_DATE.match(cell.strip()) for cell in record[:WEIGHED_CELLS])
    return has_date and body.is_labelled(record) and not names_times(record)


def _is_label_and_value(cells: Sequence[str]) -> bool:
    return cells[0].endswith(":") and 2 * sum(cell.endswith(":") for cell in cells[1:]) < len(cells)


def _is_row(record: Sequence[str], body: Body) -> bool:
    """Return whether a record right above the rows of data is one of them, whatever its time."""
    is_data = body.fits(record) or 2 * sum(map(is_value, record)) >= len(record) > 2
    return is_data and len(record) == body.width and not is_comment(record)


def _may_be_names(record: Sequence[str], cells: Sequence[str], body: Body) -> bool:
    """Return whether a record with no usual name for the time can be the header all the same."""
    width = min(body.width, WEIGHED_CELLS)
    if is_comment(record):
        return len(cells) == width and not any(map(is_value, cells))
    if len(cells) < width or (len(filled(cells[width:])) and " " not in "".join(cells)):
        return False
    is_data = is_value(body.time_of(cells)) and 2 * sum(map(is_value, cells)) >= width
    return not (is_data or any(map(FULL_DATE.match, cells)))


def _are_units(cells: Sequence[str], body: Body) -> bool:
    others = filled([*cells[: body.time], *cells[body.time + 1 :]])
    units = [cell for cell in others if cell[0] in "([-" or UNIT.fullmatch(cell)]
    return 3 * len(units) > len(others)


def lined_up(record: Sequence[str], width: int, body: Body | None) -> list[str]:
    """Line a header up with its rows, if it has a comment mark, another separator or a gap."""
    cells = list(record)
    if is_comment(cells):
        cells[0] = cells[0].lstrip("#% ")
        if not cells[0] and (len(cells) > width or (body and not body.time)):
            del cells[0]
    if body is None or len(cells) == width:
        return cells
    for separator in _RESPLIT if len(cells) == 1 else ():
        if width - 1 <= len(parts := filled(separator.split(cells[0]))) <= width:
            cells = parts
    for place in range(len(cells) - 1, 0, -1):  # where spaces separate "Flow (m3/s)"
        if len(cells) > width and cells[place].startswith(("(", "[")):
            cells[place - 1 : place + 1] = [" ".join(cells[place - 1 : place + 1])]
    return _with_time_names(cells, body) if body.time < len(cells) < width else cells


def _with_time_names(cells: list[str], body: Body) -> list[str]:
    """Add the names that a header lacks for the times, or for row numbers before them."""
    before, (time, *after) = cells[: body.time], cells[body.time :]
    rows = [" ".join(filled(row[body.time :])) for row in body.rows[:20]]
    lacking = body.width - len(cells)

    def all_begin(form: str) -> bool:
        return all(re.match(form, row) for row in rows)

    if lacking == 2 and terms.says_date(time) and all_begin(r"\d{4} (0?\d|1[0-2]) [0-3]?\d "):
        return [*before, "year", "month", "day", *after]
    if lacking > 1 or not all(row[-1].strip() for row in body.rows[:20]):
        return cells
    if re.match(r"\d\d?:\d\d", body.rows[0][body.time + 1]):
        return cells if after and terms.says_time(after[0]) else [*before, time, "clock", *after]
    is_shifted = terms.says_date(before[-1]) if before else is_value(body.rows[0][-1])
    return ["", *cells] if is_shifted and not terms.says_date(time) else cells


def _by_names(records: Records, expected: Collection[str]) -> tuple[int, bool, int]:
    """Choose the full row with most `expected` names, or else the first, as `header_row` does."""
    counts = [len(filled(record)) for record in records]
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
        cells = records[above]
        is_named = len(cells) >= max(2, width - 1) and not any(map(is_value, cells))
        is_data = any(map(is_value, records[first])) and not names_times(records[first])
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


def _is_marked_header(record: Sequence[str], first: Sequence[str]) -> bool:
    """Return whether a comment right above the data is a header, with a name for each column."""
    return record[0] in ("#", "%") or not (len(record) != len(first) or any(map(is_value, record)))


def _score(record: Sequence[str], expected: Collection[str]) -> int:
    """Count the expected column names in a record, or return 0 if it looks like data."""
    cells = [cell.strip() for cell in record if len(cell) < 80]
    if any(map(FULL_DATE.match, cells)):
        return 0
    found = set(map(names.stem, set(cells))).intersection(expected)
    is_data = any(map(NUMBER.fullmatch, cells)) and found.isdisjoint(terms.TIME + terms.YEAR)
    return 0 if is_data else len(found)


def _both_data(record: Sequence[str], following: Sequence[str]) -> bool:
    """Return whether two records are alike: dates or shapes above their like, or numbers."""
    leading = zip(record[: 4 * WEIGHED_CELLS], following, strict=False)
    pairs = [(cell.strip(), below.strip()) for cell, below in leading]
    for pattern in (FULL_DATE, re.compile(WKT), re.compile(COMPACT_DATE)):
        if any(pattern.match(cell) and pattern.match(below) for cell, below in pairs):
            return True
    periods = [int(cell.rstrip("年년")) for cell, _ in pairs if re.fullmatch(PERIOD, cell)]
    if len(periods) > 2 and set(np.abs(np.diff(periods))) <= {1, 89}:  # 89 after December
        return False
    numbers = [tuple(bool(NUMBER.fullmatch(cell)) for cell in pair) for pair in pairs if any(pair)]
    are_alike = all(cell == below for cell, below in numbers)
    return are_alike and 2 * numbers.count((True, True)) > len(numbers)

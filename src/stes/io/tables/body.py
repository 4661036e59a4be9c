"""Find the rows of data among a file's records, and the notes that follow them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, takewhile

from stes.io.tables.cells import COMPACT_DATE, DATE_LIKE, FULL_DATE, PERIOD, is_value
from stes.io.tables.columns import BLANKS

_TIME = re.compile(rf"{DATE_LIKE}|{COMPACT_DATE}|(1[6-9]|20)\d\d(\.\d+|0[1-9]|1[0-2])?$")
_COLUMN_TIME = re.compile(f"{DATE_LIKE}|{PERIOD}")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|average|mean", re.IGNORECASE)
_SPAN = re.compile(r"\d{4} ?[-–] ?\d{4}\b")
"""A span of years heads a row of their means."""
_FEWEST_ROWS = 5
_SEARCHED_CELLS = 12
WEIGHED_CELLS = 60
"""A record is judged by its first so many cells, which keeps wide tables fast."""


@dataclass(frozen=True)
class Body:
    """This describes the first stretch of records that have a date or a year in one column."""

    start: int
    """This is the index of its first record. Rows of data with no time may lie above that."""
    time: int
    """This is the index of that column."""
    rows: Sequence[Sequence[str]]

    @cached_property
    def width(self) -> int:
        """Return the usual number of cells in a row."""
        return usual_width(self.rows)[0]

    @cached_property
    def most_filled(self) -> int:
        """Return how many cells the fullest of the first rows has filled."""
        return max(len(filled(row[:WEIGHED_CELLS])) for row in self.rows[:20])

    @cached_property
    def is_numeric(self) -> bool:
        """Return whether the rows begin with their time, and go on with numbers more than words."""
        cells = [cell for row in self.rows[:20] for cell in filled(row[:WEIGHED_CELLS])]
        return self.time == 0 and 2 * sum(map(is_value, cells)) > len(cells)

    def time_of(self, record: Sequence[str]) -> str:
        """Return the cell that a record has in the column of times."""
        return record[self.time].strip() if self.time < len(record) else ""

    def is_labelled(self, record: Sequence[str]) -> bool:
        """Return whether a record among rows of numbers has a word, such as Mean, for its time."""
        time = self.time_of(record)
        is_word = time not in ("", *BLANKS) and not is_value(time) and not time[0].isdigit()
        return self.is_numeric and (is_word or _is_prose(time) or bool(_SPAN.match(time)))

    def fits(self, record: Sequence[str]) -> bool:
        """Return whether a record is like the rows of data, with a time in the same place."""
        is_whole = 2 * len(record) > min(self.width, WEIGHED_CELLS)
        return is_whole and bool(_TIME.match(self.time_of(record)))


def usual_width(records: Iterable[Sequence[str]]) -> tuple[int, int]:
    """Return the record length that accounts for most cells, and how many records have it."""
    widths = Counter(map(len, records))
    return max(widths.items(), key=lambda pair: pair[0] * pair[1], default=(0, 0))


def is_comment(record: Sequence[str]) -> bool:
    """Return whether a record is a comment, a Markdown code fence or Excel's `sep=` line."""
    return record[0].lstrip().startswith(("#", "```", "sep=")) or record[0] == "%"


def names_times(record: Sequence[str]) -> bool:
    """Return whether a record is a header with a column for each time."""
    cells = record[:WEIGHED_CELLS]
    return len(set(filter(_COLUMN_TIME.match, filled(cells)))) > max(2, len(cells) / 2)


def filled(record: Sequence[str]) -> list[str]:
    """Return the cells of a record that are not empty, trimmed."""
    return list(filter(None, map(str.strip, record)))


def stretches(marks: Iterable[object]) -> list[range]:
    """Return the positions of each long run of equal marks that are not None."""
    found, start = [], 0
    for mark, run in groupby(marks):
        stop = start + len(list(run))
        if mark is not None and stop - start >= _FEWEST_ROWS:
            found.append(range(start, stop))
        start = stop
    return found


def find_body(records: Sequence[Sequence[str]]) -> Body | None:
    """Find the rows of data by their times, or return None if too few records have one."""
    places = list(map(_place_of_time, records))
    shapes = {
        rows: (places[rows.start], usual_width(records[rows.start : rows.stop])[0])
        for rows in stretches(places)
    }
    if not shapes:
        return None
    time, width = shapes[max(shapes, key=len)]
    rows = next(rows for rows, shape in shapes.items() if shape == (time, width))
    if time is None or names_times(records[rows.start]):
        return None
    start = next(row for row in rows if 2 * len(records[row]) > width)
    return Body(start, time, records[start : rows.stop])


def _place_of_time(record: Sequence[str]) -> int | None:
    cells = enumerate(record[:_SEARCHED_CELLS])
    return next((place for place, cell in cells if _TIME.match(cell.strip())), None)


def notes_below(records: Sequence[Sequence[str]], body: Body | None, is_spaced: bool) -> int:
    """Count the totals and notes that end a table's records. The first record is always data.

    `is_spaced` says that spaces separate the cells, so that they split a sentence too.
    """
    first = records[0]
    most = max(len(filled(record)) for record in records[:3])
    dated = [place for place, cell in enumerate(first) if FULL_DATE.match(cell.strip())]

    def is_note(record: Sequence[str]) -> bool:
        cells = filled(record)
        dates = (record[place].strip() for place in dated if place < len(record))
        if not cells or any(map(FULL_DATE.match, dates)):
            return not cells
        if body and body.fits(record):
            return False
        if _TOTAL.fullmatch(cells[0]):  # unless it is a group, whose other rows come before
            return _times_used(records, record, cells[0]) == 1
        if is_spaced:
            is_label = not is_value(cells[0]) and (body or len(record) != len(first))
            return bool(is_value(first[0]) and (is_label or len(cells) == 1))
        if body and body.is_labelled(record):
            return True
        if len(cells) == 1 < len(first):
            return (" " in cells[0] or len(record) == 1) and not is_value(cells[0][:12])
        is_sparse = 3 * len(cells) <= most or 2 * len(record) <= len(first)
        return is_sparse and any(map(_is_prose, cells))

    return len(list(takewhile(is_note, records[:0:-1])))


def _times_used(records: Sequence[Sequence[str]], record: Sequence[str], label: str) -> int:
    place = [cell.strip() for cell in record].index(label)
    return sum(other[place : place + 1] == record[place : place + 1] for other in records)


def _is_prose(cell: str) -> bool:
    return cell.count(" ") >= 4

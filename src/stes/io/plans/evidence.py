"""Test what a table's columns hold: row ids, keys, site attributes, or times at a regular step."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stes.io.tables import names, terms
from stes.io.tables.table import Table
from stes.io.times.clocks import CLOCK_LIKE
from stes.io.times.columns import TimeColumns, at_clock, with_clock
from stes.io.times.reading import distinct_times
from stes.io.times.zones import find_zone
from stes.model.time import DAY, Clock
from stes.runtime import Floats, InputError, Ints, StesWarning

ENOUGH_ROWS = 30
MOST_WEIGHED = 40
_NEARLY_ALL = 0.99


def is_row_id(table: Table, name: str) -> bool:
    """Return whether a column counts the rows, or has another label in each."""
    table = table.excerpt() if not table.is_numeric(name) else table
    if len(table) < 3:
        return False
    if not table.is_numeric(name):
        return table.count(name) == len(table)
    numbers = pd.to_numeric(table.text(name), errors="coerce")
    return bool((numbers.diff()[1:] == 1).all())


def varies_within(table: Table, site: Sequence[str], name: str) -> bool:
    """Return whether a column changes within sites more often than stations move or are renamed."""
    rows = table.excerpt()
    rows = rows.take(rows.cells[name].is_valid().to_numpy())
    if not len(rows):
        return False
    sites = rows.count(*site)
    changes = rows.count(*site, name) - sites
    return changes > min(0.25 * (len(rows) - sites), 5 * sites)


def value_column(table: Table) -> str | None:
    """Return the column of values in a table with a row for each measurement of a parameter."""
    worded = (name for name in table.columns[:60] if terms.says_value(name))
    numeric = [name for name in worded if table.sample(name) and not is_label(table, name)]
    return table.find(terms.VALUE) or (numeric[0] if len(numeric) == 1 else None)


def is_label(table: Table, name: str) -> bool:
    """Return whether a column mostly holds words or classes, such as 15-24, and not numbers."""
    return bool(table.sample(name)) and not table.mostly(name, r"[-+−<>]?[\d.,]+([eE][-+]?\d+)?$")


def repeats(keys: Ints) -> bool:
    """Return whether a good share of the rows have the key of an earlier row."""
    return len(pd.unique(keys)) <= 0.75 * len(keys)


def key_columns(table: Table, keys: Ints, columns: Sequence[str]) -> list[str]:
    """Return the columns that tell apart the rows with equal keys, as region and age group do.

    Such a column holds labels, times of day, or a few numbers that recur. None of those returned
    can be spared, and there is none unless the keys repeat.
    """
    if not (columns and repeats(keys)):
        return []
    groups = pd.factorize(keys)[0]
    most = 2 * np.bincount(groups).max()

    def told_apart(chosen: Sequence[str]) -> float:
        codes = table.distinct(*chosen)[0].astype(np.int64)
        return len(pd.unique(codes * len(table) + groups)) / len(table)

    columns = sorted(columns[:MOST_WEIGHED], key=lambda name: not terms.says_place(name))
    recurring = [n for n in columns if 2 * table.count(n) <= len(table) or terms.says_place(n)]
    labels = [name for name in recurring if is_label(table, name)]
    numbers = [name for name in recurring if name not in labels and table.count(name) <= most]
    clocks = [name for name in columns if table.mostly(name, CLOCK_LIKE)]
    for name in sorted([*labels, *numbers, *clocks], key=lambda name: not terms.says_place(name)):
        # A full grid of times by sites is no accident, even if some of its cells come twice.
        share, cells = told_apart([name]), (groups.max() + 1) * table.count(name)
        if share >= _NEARLY_ALL or (share > 0.75 and share * len(table) > 0.9 * cells):
            return [name]
    # Measured numbers would tell apart any rows, but they do not all come about equally often.
    sizes = {name: np.bincount(table.distinct(name)[0]) for name in numbers}
    chosen = labels + [n for n in numbers if sizes[n].max() <= 2 * np.quantile(sizes[n], 0.05)]
    chosen += [name for name in numbers if terms.says_id(name) and name not in chosen]
    if not chosen or (share := told_apart(chosen)) < _NEARLY_ALL:
        return []
    for name in chosen[::-1]:
        others = [other for other in chosen if other != name]
        if others and told_apart(others) == share:
            chosen = others
    return chosen


def avoid_coinciding(times: Ints, keys: Ints) -> bool:
    """Return whether far fewer rows share both time and key than would by chance, as events do."""

    def pairs(codes: Ints) -> float:
        counts = np.unique(codes, return_counts=True)[1]
        return float(counts @ (counts - 1.0)) / 2

    expected = pairs(times) * pairs(keys) / pairs(np.zeros_like(keys))
    return expected > 20 * (1 + pairs(times.astype(np.int64) * len(keys) + keys))


def with_hidden_clock(table: Table, time: TimeColumns) -> TimeColumns:
    """Add a time of day that is named only for its zone, such as MST, where the dates repeat."""
    last = max(time.columns, key=table.columns.index)
    for name in table.following(last):
        is_zone = names.key(name) in ("lst", "local") or (
            re.fullmatch("[A-Z]{3,4}", name) and find_zone(name)
        )
        if is_zone and not time.clock and table.mostly(name, r"\d{1,4}$"):
            rows = table.excerpt()
            if 2 * rows.count(*time.columns) <= len(rows):
                return at_clock(table, time, name)
    return time


def _ticks(table: Table, time: TimeColumns) -> Floats | None:
    """Return each row's time as a number, or None if the times cannot be read."""
    try:
        with warnings.catch_warnings(action="ignore", category=StesWarning):
            codes, times = distinct_times(table, time)
    except InputError:  # which the reader reports
        return None
    return Clock.of(times).ticks(times)[codes]


def is_regular(table: Table, time: TimeColumns) -> bool | None:
    """Return whether most times follow one another at one step, or None if they cannot be read."""
    if (ticks := _ticks(table, time)) is None:
        return None
    gaps = np.diff(np.unique(ticks[~np.isnan(ticks)]))
    # Months differ in length by a tenth.
    return len(gaps) < 2 or bool(np.isclose(gaps, np.median(gaps), rtol=0.11).mean() > 0.7)


def earliest(table: Table, time: TimeColumns | None) -> TimeColumns | None:
    """Of rival dates, choose one that comes first in nearly all rows, as an onset before a test."""
    if time is None or not (time.rivals or time.reports) or len(table) < ENOUGH_ROWS:
        return time
    dates, rows = [str(time.date), *time.rivals, *time.reports], table.excerpt()
    ticks = {name: _ticks(rows, with_clock(rows, name)) for name in dates}
    frame = pd.DataFrame(ticks, range(len(rows)), dtype=float)
    if (frame % DAY == 0).mean().max() > 0.5:  # so that midnight does not come first
        frame -= frame % DAY
    late = {name: frame.lt(frame[name], axis=0).any(axis=1).mean() for name in dates}
    for name in sorted(dates, key=lambda name: late[name] > 0.01):
        is_full = frame[name].count() >= 0.5 * frame.count().max() and frame.count().min()
        lead = (frame.drop(columns=name).min(axis=1) - frame[name]).median()
        if is_full and late[name] < 0.05 and not lead > 365 * DAY:  # as a birth would be
            if name == time.date and not time.rivals:
                return time
            return _before_others(table, name, dates)
    for name in () if time.rivals else time.reports:  # a visit after a request is not its time
        if (frame[name] < frame[time.date]).mean() > 0.5:
            return _before_others(table, name, [str(time.date)])
    return time


def _before_others(table: Table, name: str, dates: Sequence[str]) -> TimeColumns:
    rivals = tuple(other for other in dates if other != name)
    return replace(with_clock(table, name), rivals=rivals, is_earliest=True)

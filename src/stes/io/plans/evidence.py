"""Test what a table's columns hold: row ids, keys, site attributes, or unlike quantities."""

import re
import warnings
from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np
import pandas as pd

from stes.io.series.units import unit_of
from stes.io.series.yearbooks import is_summary
from stes.io.tables import names
from stes.io.tables.table import Table
from stes.io.times.clocks import CLOCK_LIKE
from stes.io.times.columns import TimeColumns
from stes.io.times.reading import distinct_times
from stes.model import set_aside
from stes.model.time import Clock
from stes.runtime import InputError, Ints, StesWarning

_MOST_WEIGHED = 40
_MANY_PLACES = 10
ENOUGH_ROWS = 30
_UNLIKE = 10
"""Columns whose size, spread and relative spread all differ by this factor are not one quantity."""
_ALIKE, _TOGETHER = 3, 0.5
"""Columns within this factor, or with rank correlations above this, can be one quantity."""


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


def separators(table: Table, keys: Ints, columns: Sequence[str]) -> list[str]:
    """Return the columns that tell apart the rows with equal keys, as a site or a depth does.

    Such a column holds labels, times of day, or a few numbers that recur. There is none unless a
    good share of the keys repeat.
    """
    groups, distinct = pd.factorize(keys)
    if len(distinct) > 0.75 * len(table):
        return []
    most = min(len(table) / 2, 2 * np.bincount(groups).max())
    found = []
    for name in columns[:_MOST_WEIGHED]:
        codes, texts = table.distinct(name)
        count = len(texts[name])
        recurs = count <= (most if table.is_numeric(name) else len(table) / 2)
        if recurs or table.mostly(name, CLOCK_LIKE):
            pairs = pd.unique(groups.astype(np.int64) * count + codes)
            found += [name] if len(pairs) >= 0.99 * len(table) else []
    return found


def named_for_variables(table: Table, columns: Sequence[str]) -> bool:
    """Return whether columns are named for variables of one site, rather than for sites."""
    stated = {table.units[name] for name in columns if name in table.units}
    units = {unit_of(table, name) for name in columns[:_MOST_WEIGHED]} - {""}
    if len(stated) > 1 or len(units) > 2:  # gauges may report in mm and in inches
        return True
    parts = (names.tokens(name) & names.STATISTIC_WORDS for name in columns if not is_summary(name))
    statistics = list(filter(None, parts))
    if len(set(statistics)) > 1 and 2 * len(statistics) > len(columns):
        return True
    quantities = [word for word in map(names.quantity, columns) if word]
    if any(names.stem(name) in names.QUANTITY_WORDS for name in columns) and len(columns) <= 12:
        return True
    if len(quantities) > len(set(quantities)) == 1:  # rain_A and rain_B, or temp_2m and temp_10m
        words = set().union(*map(names.tokens, columns))
        has_levels = any(re.fullmatch(r"\d+(cm|m|in|ft|hpa)", word) for word in words)
        return len(units) > 1 or has_levels or bool(words & names.STATISTIC_WORDS)
    are_several = len(set(quantities)) > 1 and 5 * len(quantities) >= len(columns)
    return 2 * len(quantities) > len(columns) or are_several


def hold_variables(table: Table, columns: Sequence[str]) -> bool | None:
    """Judge from their numbers whether columns are variables (True) or sites. None is a doubt.

    Sites of one quantity differ by a factor, as rivers do, or by a shift, as wells do. Numbers that
    are not too unlike prove nothing: sites must also rise and fall together, be of one size, or be
    many and named like places.
    """
    if not 1 < len(columns) <= _MOST_WEIGHED or len(table) < 3:
        return False
    if _are_codes(columns):  # but those with fractions, such as wtr_0.5, may be depths at one site
        return None if any(re.fullmatch(r"\D+\d+\.\d+", name) for name in columns) else False
    rows, numbers = table.excerpt(), {}
    for name in columns:
        values = pd.to_numeric(rows.text(name).str.replace(",", "."), errors="coerce").astype(float)
        numbers[name] = values.mask(values.isin(set_aside(values.to_numpy())[0]))
    frame = pd.DataFrame(numbers)
    frame = frame.loc[:, frame.std() > 0]
    size, spread = frame.abs().mean(), frame.std()
    variation = spread / size
    ratios = [each.max() / each.min() for each in (size, spread, variation)]
    are_unlike = min(ratios) > _UNLIKE
    # Names of places are capitalized words, and a few rows of rain can look like anything.
    are_places = all(re.match(r"[^\W\d_]{3}", name) and name.istitle() for name in columns)
    if len(table) < ENOUGH_ROWS or frame.shape[1] < 2:
        return bool(are_unlike and not are_places and variation.min() < 0.02)
    if are_unlike:
        return None if are_places else True
    if are_places and len(columns) >= _MANY_PLACES:
        return False
    are_alike = min(ratios) <= _ALIKE if are_places else max(ratios) <= _ALIKE
    return False if are_alike or frame.rank().corr().min(axis=None) > _TOGETHER else None


def _are_codes(columns: Sequence[str]) -> bool:
    """Return whether names are those of a list of sites: G01 and G02, A and B, or gauge_north."""
    forms = pd.Series([re.sub(r"\d+", "0", name) for name in columns])
    if forms.str.contains("0").mean() > 0.7 and forms.nunique() < len(forms):
        return True
    shared = frozenset.intersection(*map(names.tokens, columns))
    are_letters = "".join(columns).lower() in ascii_lowercase
    return are_letters or bool(shared & {*names.SITE, *names.QUANTITY_WORDS})


def is_regular(table: Table, time: TimeColumns) -> bool | None:
    """Return whether most times follow one another at one step, or None if they cannot be read."""
    try:
        with warnings.catch_warnings(action="ignore", category=StesWarning):
            times = distinct_times(table, time)[1].dropna()
    except InputError:  # which the reader reports
        return None
    gaps = np.diff(np.unique(Clock.of(times).ticks(times))) if len(times) else np.empty(0)
    # Months differ in length by a tenth.
    return len(gaps) < 2 or bool(np.isclose(gaps, np.median(gaps), rtol=0.11).mean() > 0.7)

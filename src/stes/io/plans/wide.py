"""Judge whether the columns beside a time are sites of one variable, or variables of one site.

Taking them for variables loses nothing, since each keeps its name. So they are sites only on
evidence, from their names or else from their numbers.
"""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase

import pandas as pd

from stes.io.plans.common_words import is_common
from stes.io.plans.evidence import ENOUGH_ROWS, MOST_WEIGHED
from stes.io.series.units import unit_of
from stes.io.series.yearbooks import is_summary
from stes.io.tables import names, terms
from stes.io.tables.cells import UNIT
from stes.io.tables.table import Table
from stes.model import set_aside

_MANY = 10
_UNLIKE = 10
"""Columns whose size, spread and relative spread all differ by this factor are not one quantity."""
_ALIKE, _TOGETHER = 3, 0.5
"""Columns within this factor, or with rank correlations above this, can be one quantity."""
_LEVEL = re.compile(
    r"(?i)\d ?([cmnµ]?m|in|ft|hpa|[mg]hz|[km]ev|years?|yrs?|days?)(\b|_)"
    r"|^\D*\d\d?(-| to )\d\d?$|^age\D?\d"
)
"""This matches a height, a depth or an age in a name, which is no site's number."""
_DIMENSIONS = {
    unit: units
    for units in (
        "mm cm m in inch inches ft feet",
        "c f k °c °f degc degf",
        "cfs cms m3/s m³/s l/s",
    )
    for unit in units.split()
}
"""Gauges of one quantity may report in any of the units that share a value here."""
_BOUNDS = re.compile(r"(?i)(^|_)(low|lower|lci)$"), re.compile(r"(?i)(^|_)(up|upper|high|uci)$")
"""These match the ends of an interval around an estimate."""


def named_for_variables(table: Table, columns: Sequence[str]) -> bool:
    """Return whether the columns' names have quantities, statistics or units that differ."""
    stated = Counter(table.units[name] for name in columns if name in table.units)
    units = {unit_of(table, name) for name in columns[:MOST_WEIGHED]} - {""}
    is_mixed = len(stated) > 1 and max(stated.values()) < 0.8 * stated.total()
    dimensions = {_DIMENSIONS.get(unit.lower(), unit) for unit in units if UNIT.fullmatch(unit)}
    if is_mixed or len(units) > 2 or len(dimensions) > 1:
        return True
    if 1 < len(columns) < _MANY and table.find(terms.VALUE) in columns:
        return True
    parts = (names.tokens(name) & terms.STATISTIC_WORDS for name in columns if not is_summary(name))
    statistics = list(filter(None, parts))
    if len(set(statistics)) > 1 and 2 * len(statistics) > len(columns):
        return True
    counted = {names.tokens(name) & terms.COUNTED_WORDS for name in columns} - {frozenset()}
    are_bounds = (
        all(any(map(end.search, columns)) for end in _BOUNDS)
        and "middle" not in map(names.key, columns)
        and len(columns) > 2
    )
    if are_bounds or (len(counted) > 1 and 8 * len(counted) >= len(columns)):
        return True
    plain = terms.QUANTITY_WORDS.intersection(map(names.stem, columns))
    if len(plain) > (len(columns) > 12):  # one of many towns may be called Rain
        return True
    quantities = [word for word in map(terms.quantity, columns) if word]
    if len(quantities) > len(set(quantities)) == 1:  # rain_A and rain_B, or temp_2m and temp_10m
        is_shared = 2 * len(quantities) > len(columns)
        return len(units) > 1 or bool(statistics) or (is_shared and _are_levels(columns))
    are_several = len(set(quantities)) > 1 and 5 * len(quantities) >= len(columns)
    return 2 * len(quantities) > len(columns) or are_several


def hold_variables(table: Table, columns: Sequence[str]) -> bool | None:
    """Return whether columns of no known quantity are variables (True) or sites. None is a doubt.

    Sites of one quantity differ by a factor, as rivers do, or by a shift, as wells do.
    """
    if len(columns) < 2 or len(table) < 3:
        return False
    columns = columns[: 5 * MOST_WEIGHED]
    are_repeated = any(f"{name}.2" in columns and f"{name}.3" in columns for name in columns)
    have_subheadings = 2 * len(table.headings) > len(columns)
    if _are_levels(columns) or _are_composed(columns) or are_repeated or have_subheadings:
        return True
    common = [name for name in columns if is_common(name) and not is_summary(name)]
    has_id = any("id" in names.tokens(name) and table.count(name) == 1 for name in columns[:_MANY])
    if 2 * len(common) >= len(columns) or has_id or _are_symbols(columns):
        return True
    if _are_codes(columns):
        return None if _may_be_depths(columns) else False
    # Places are capitalized, or in capitals and too long for abbreviations.
    bare = list(map(names.bare, columns))
    words = [name for name in bare if not re.search(r"[\d_]", name)]
    capitalized = [n for n in words if n[:1].isupper() and (n[1:2].islower() or len(n) > 5)]
    are_places, are_words = (5 * len(some) >= 4 * len(columns) for some in (capitalized, words))
    if not are_places and sum(len(names.words(name)) for name in bare) >= 2.5 * len(columns):
        return True  # phrases, such as calls_per_officer
    if not are_places and len(columns) < _MANY and any(map(terms.quantity, columns)):
        return True
    if any(names.tokens(name) & {"date", "week"} for name in columns[:_MANY]):
        return True  # such as Decimal Date or Day of Week
    if are_words and len(columns) > MOST_WEIGHED:
        return False
    if are_places and any(map(is_summary, columns)):
        return False  # only one quantity can be summed
    are_mostly_words = 3 * len(words) >= 2 * len(columns)
    is_place_like = are_places or (are_words and len(columns) >= _MANY)
    frame = _numbers(table, columns[:MOST_WEIGHED])
    size, spread = frame.abs().mean(), frame.std()
    ratios = [each.max() / each.min() for each in (size, spread, spread / size)]
    if len(table) < ENOUGH_ROWS or frame.shape[1] < 2:  # a few rows of rain can look like anything
        are_odd = (
            len({re.sub(r"[^\W_]+", "", name) for name in columns}) > 2 and len(table) >= _MANY
        )
        is_steady = min(ratios) > _UNLIKE and (spread / size).min() < 0.02
        return bool(not are_places and (is_steady or (are_odd and ratios[0] > _UNLIKE)))
    falls = frame.diff().lt(0).mean()
    if falls.min() < 0.01 and falls.max() > 0.2 and not are_places:
        return True  # running totals beside other counts
    if min(ratios) > _UNLIKE:
        return None if is_place_like else True
    if len(columns) >= _MANY and (are_places or (are_mostly_words and min(ratios) <= _ALIKE)):
        return False
    if max(ratios) <= _ALIKE or frame.rank().corr().min(axis=None) > _TOGETHER:
        return False
    return None if is_place_like else True


def _numbers(table: Table, columns: Sequence[str]) -> pd.DataFrame:
    """Return an excerpt of the columns that vary, without codes such as -9999."""
    rows, numbers = table.excerpt(), {}
    for name in columns:
        values = pd.to_numeric(rows.text(name).str.replace(",", "."), errors="coerce").astype(float)
        numbers[name] = values.mask(values.isin(set_aside(values.to_numpy())[0]))
    frame = pd.DataFrame(numbers)
    return frame.loc[:, frame.std() > 0]


def _are_levels(columns: Sequence[str]) -> bool:
    return 2 * sum(bool(_LEVEL.search(name)) for name in columns) > len(columns)


def _are_symbols(columns: Sequence[str]) -> bool:
    """Return whether names are letters in both cases, as Q, s and T, or written as nStorms is."""
    are_letters = all(len(name) == 1 for name in columns) and "".join(columns).isalpha()
    is_mixed = len({name.isupper() for name in columns}) > 1
    return (are_letters and is_mixed) or any(re.match("n[A-Z][a-z]", name) for name in columns)


def _are_composed(columns: Sequence[str]) -> bool:
    """Return whether names combine the same few words, as new_a, new_b, old_a and old_b do.

    A list of sites has one word of its own in each name. North Fork and South Fork may be rivers.
    """
    words = list(map(names.tokens, columns))
    counts = Counter(word for each in words for word in each)
    recurring = {word for word, count in counts.items() if 1 < count < len(columns)}
    return 2 * sum(len(each & recurring) > 1 for each in words) > len(columns) >= 3


def _are_codes(columns: Sequence[str]) -> bool:
    """Return whether names are those of a list of sites: G01 and G02, A and B, or gauge_north."""
    [(form, count)] = Counter(re.sub(r"\d[\d.]*", "0", name) for name in columns).most_common(1)
    if "0" in form and count > max(1, 0.6 * len(columns)):
        return True
    words = [names.words(name) or [""] for name in columns]
    shared = {words[0][end] for end in (0, -1) if len({each[end] for each in words}) == 1}
    are_letters = "".join(columns).lower() in ascii_lowercase
    return are_letters or bool(shared & {*terms.SITE, *terms.PLACE_WORDS, *terms.QUANTITY_WORDS})


def _may_be_depths(columns: Sequence[str]) -> bool:
    """Return whether codes have fractions or round numbers, as wtr_0.5 or T5, T20 and T50 do."""
    are_round = all(re.fullmatch(r"\D+([1-9]?[05]|100)", name) for name in columns)
    return are_round or any(re.fullmatch(r"\D+\d+\.\d+", name) for name in columns)

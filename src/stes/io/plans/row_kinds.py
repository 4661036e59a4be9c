"""Tell series from events, by whether a table's rows return to the same sites time after time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from stes.io.plans import evidence
from stes.io.plans.events import EventPlan
from stes.io.plans.evidence import ENOUGH_ROWS, is_label, repeats
from stes.io.tables import names, terms
from stes.io.tables.cells import DATE_LIKE
from stes.io.tables.table import Table
from stes.io.times.columns import TimeColumns
from stes.runtime import InputError

RowKind: TypeAlias = Literal["series", "events"]

_OF_AN_EVENT = names.keys("mag magnitude magnitud magnitudo duration")
_OF_ANYTHING = names.keys(
    "depth height speed direction deaths level index value volume population weather anzahl"
)
"""Events have these quantities as often as sites do."""
_TIME = rf"{DATE_LIKE}|\d\d?:\d\d"
_MANY_NUMBERS = 10
_FEWEST_ROWS = 10
_MOST_GROUPS = 4
"""A table of counts is seldom divided by more labels than this, such as region, age and sex."""
_FULL_PANEL, _SPARSE_PANEL = 0.3, 0.1
"""Series have a row for at least the first share of all pairs of place and time, and events for
less than the second."""


@dataclass(frozen=True)
class _Rows:
    """This gathers the evidence on a table's rows. Each piece is worked out when first needed."""

    table: Table
    time: TimeColumns
    place: Sequence[str]
    """These columns hold coordinates or shapes."""
    rest: Sequence[str]
    """These columns hold neither times nor places."""

    @property
    def are_enough(self) -> bool:
        return len(self.table) >= ENOUGH_ROWS

    @cached_property
    def times(self) -> int:
        return self.table.count(*self.time.columns)

    @cached_property
    def are_regular(self) -> bool | None:
        return evidence.is_regular(self.table, self.time)

    @cached_property
    def have_fixed_places(self) -> bool:
        return 10 * self.table.count(*self.place) <= len(self.table)

    @cached_property
    def labels(self) -> list[str]:
        """Return the columns of words that vary."""
        table = self.table
        texts = (n for n in self.rest[:60] if is_label(table, n) and not terms.is_flag(n))
        texts = (name for name in texts if table.cells[name].null_count < 0.9 * len(table))
        return [name for name in texts if not table.mostly(name, _TIME) and table.count(name) > 1]

    @cached_property
    def numbers(self) -> list[str]:
        return [n for n in self.rest if self.table.sample(n) and not is_label(self.table, n)]

    @cached_property
    def measured(self) -> list[str]:
        """Return the columns of numbers that are named for a quantity observed at sites."""
        return [name for name in self.numbers if terms.quantity(name) not in (None, *_OF_ANYTHING)]

    @cached_property
    def filled(self) -> float:
        """Return the share of all pairs of a time and a key, such as a region, that have a row.

        It is 0 if no columns tell apart the rows of a time, or if their values do not come again.
        It is 1 for a table of counts that merely leaves out its zeros.
        """
        table, place = self.table, self.place
        keys = table.distinct(*self.time.columns, *place)[0]
        found = evidence.key_columns(table, keys, self.rest)
        if not found and repeats(keys):
            return 0
        if found and not place and evidence.avoid_coinciding(keys, table.distinct(*found)[0]):
            return 1
        kinds = table.count(*place, *found) if place or found else 1
        is_named = table.find(terms.NAME + terms.VALUE) or any(map(terms.says_place, found))
        is_snapshot = self.times == 1 and is_named
        return len(table) / (self.times * kinds) if 2 * kinds <= len(table) or is_snapshot else 0

    def either_kind(self, signs: str) -> InputError:
        return InputError(
            f'The rows of {self.table.source} {signs}. Give `kind="series"` if they are '
            'observations at sites, or `kind="events"` if each is something that happened.'
        )


def kind_of_rows(table: Table, plan: EventPlan) -> RowKind:
    """Judge a table that has times, given the roles that its columns would have as events."""
    if table.find(["type"]) and table.find(["start", "earliest"]):
        return "events"
    if table.find(terms.PARAMETER) or _are_results(table):
        return "series"
    if not table.has_header and len(table.columns) > 1:
        raise table.no_header()
    rows = _rows_of(table, plan)
    if rows.are_enough and (kind := _kind_by_names(rows)):
        return kind
    is_typed = not plan.is_type_guessed and any(map(table.sample, plan.roles().get("type", ())))
    is_eventful = is_typed or "end" in plan.times or "case" in plan.plain
    if site := _fixed_site(rows, is_eventful or "type" in plan.plain):
        rows = replace(rows, rest=[name for name in rows.rest if name != site])
        return "events" if _are_calls(rows, site) else _kind_by_labels(rows, has_site=True)
    values = [name for name in rows.rest if table.is_numeric(name) and name not in plan.columns]
    if not (rows.place or is_eventful):  # so that the kind rests on the times, which are no guess
        rows.time.check_rivals('`time="NAME"` (series) or `columns={"start": "NAME"}` (events)')
    elif "case" in plan.plain or not values:
        return "events"
    is_fixed = not is_eventful and rows.have_fixed_places if rows.place else rows.time.is_coarse
    if is_fixed and table.find(terms.VALUE) and rows.are_enough:
        return "series"
    if is_eventful:
        return _kind_of_typed(rows, values)
    if not rows.place:
        return _kind_of_unplaced(rows, bool(values), has_classes=plan.is_type_guessed)
    if _SPARSE_PANEL <= rows.filled < _FULL_PANEL:
        places = rows.table.count(*rows.place)
        raise rows.either_kind(f"return to {places:,} places, but at few of the times")
    return "series" if rows.filled >= _FULL_PANEL else "events"


def _are_results(table: Table) -> bool:
    """Return whether each row has a parameter, a value and a unit, by whatever longer names."""
    words = set().union(*map(names.tokens, table.columns[:60]))
    has_parameter = not words.isdisjoint(terms.PARAMETER_WORDS - {"species", "substance"})
    return has_parameter and bool(words & {"unit", "units"} and evidence.value_column(table))


def _rows_of(table: Table, plan: EventPlan) -> _Rows:
    axes = ("lon", "lat") if "lon" in plan.plain else ("x", "y", "geometry")
    place = [plan.plain[role] for role in axes if role in plan.plain]
    if place and table.is_binary(place[-1]):
        table = table.assign({place[-1]: table.cells[place[-1]].to_pandas().factorize()[0]})
    time = evidence.with_hidden_clock(table, next(iter(plan.times.values())))
    used = {*place, *(name for each in (time, *plan.times.values()) for name in each.columns)}
    return _Rows(table, time, place, [name for name in table.columns[:200] if name not in used])


def _kind_by_names(rows: _Rows) -> RowKind | None:
    """Judge rows whose columns speak of things that happen, or else of measurements."""
    named = filter(terms.says_event, rows.table.columns[:200])
    if any(name not in rows.numbers or terms.says_id(name) for name in named):  # and no count
        return "events" if rows.labels and _are_scattered(rows) else None
    is_mostly_labels = len(rows.labels) > 4 * max(len(rows.measured), 2)
    if rows.table.find(_OF_AN_EVENT) or is_mostly_labels:
        return None
    return "series" if _are_visits(rows) else None


def _are_scattered(rows: _Rows) -> bool:
    """Return whether rows are scattered in place or in time, or have ids and fill no panel."""
    table = rows.table
    if rows.place and 2 * table.count(*rows.place) > len(table):
        return True
    has_ids = any(
        (terms.says_id(name) and table.count(name) == len(table))
        or (terms.says_event(name) and evidence.is_row_id(table, name))
        for name in rows.rest
    )
    return (has_ids and not rows.filled) or rows.are_regular is False


def _are_visits(rows: _Rows) -> bool:
    """Return whether rows measure the same one or more places again and again."""
    table = rows.table
    values = [n for n in rows.numbers if not (terms.says_id(n) or terms.says_place(n))]
    has_value = table.find(terms.VALUE) in values and not rows.place
    if not (rows.measured or has_value or (len(values) >= _MANY_NUMBERS and rows.are_regular)):
        return False
    if rows.place:
        return rows.have_fixed_places
    if rows.times == len(table):
        return bool(rows.are_regular)
    places = filter(terms.says_place, rows.rest)
    if not any(1 < table.count(name) <= len(table) / 10 for name in places):
        return False
    return has_value or 2 * len(rows.measured) >= max(len(rows.labels), 2) or rows.filled > 0.9


def _fixed_site(rows: _Rows, is_eventful: bool) -> str | None:
    """Return a column that is named for sites, unless its rows are scattered in place."""
    table, place = rows.table, rows.place
    site = table.find(terms.SITE) or next(filter(terms.says_site, table.columns[:60]), None)
    if site and names.stem(site) == "location":  # which may as well be an address
        is_recurring = len(table) <= 10 or 3 * table.count(site) <= len(table)
        site = site if is_recurring and not is_eventful else None
    if not (site and place) or table.count(site, *place) <= max(5 * table.count(site), 10):
        return site
    # A receiver gives a slightly different position at each visit.
    along = pd.to_numeric(table.text(place[0]), errors="coerce")
    return site if along.groupby(table.text(site)).std().median() < along.std() / 20 else None


def _are_calls(rows: _Rows, site: str) -> bool:
    """Return whether the rows of a site, such as a fire station, share times and hold no values."""
    table = rows.table
    numbers = (n for n in rows.rest if table.is_numeric(n) and not table.mostly(n, _TIME))
    if not (rows.are_enough and all(map(terms.says_id, numbers))):
        return False
    return repeats(table.distinct(*rows.time.columns, site)[0])


def _kind_of_typed(rows: _Rows, values: Sequence[str]) -> RowKind:
    """Judge rows that have a type or an end. Weekly counts by disease have them too."""
    if rows.filled < _FULL_PANEL or not (rows.are_enough and rows.are_regular):
        return "events"
    is_full, share_times = rows.filled > 0.9, rows.times < len(rows.table)
    is_one_record = not share_times and len(values) > 2
    is_panel = share_times and rows.times > 2 and (rows.time.is_coarse or is_full)
    has_quantities = any(map(terms.quantity, values))
    if is_one_record or (has_quantities and is_full):
        return "series"
    if not rows.place and (has_quantities or is_panel):
        return "series"
    if is_full and rows.times >= ENOUGH_ROWS:
        raise rows.either_kind("have a type or an end, but fill every step of time")
    return "events"


def _kind_of_unplaced(rows: _Rows, has_values: bool, has_classes: bool) -> RowKind:
    """Judge rows that have no site, place, type or end, though a column may class them."""
    if repeats(steps := rows.table.distinct(*rows.time.columns)[0]):
        if has_values and rows.filled >= _FULL_PANEL:
            return "series"
        if len(rows.labels) > _MOST_GROUPS * (1 if any(map(terms.says_event, rows.labels)) else 2):
            return "events"
        is_periodic = rows.time.is_coarse or np.bincount(steps).max() > 0.95 * len(steps)
        if has_values and rows.are_enough and (is_periodic or not rows.labels):
            raise rows.either_kind("share their times, and no column names sites")
        if rows.labels:
            return "events"
    if not rows.rest or (has_classes and not rows.measured):
        return "events"
    return _kind_by_labels(rows, has_site=False)


def _kind_by_labels(rows: _Rows, has_site: bool) -> RowKind:
    """Judge rows that can be a site's record. Labels at no regular step speak for events."""
    table = rows.table
    size = table.find(_OF_AN_EVENT)
    labels = len(rows.labels) + bool(size)
    if len(table) < _FEWEST_ROWS or not labels or rows.are_regular is not False:
        return "series"
    has_quantities = table.find(terms.VALUE) or any(map(terms.quantity, rows.rest))
    has_decimals = any(table.mostly(name, r"-?\d+[.,]\d+$") for name in rows.numbers)
    if has_site and (has_quantities or has_decimals) and not size:
        return "series"
    if rows.measured and labels == 1:
        return "series"
    has_numbers = any(map(table.is_numeric, rows.rest))
    if not (has_site or rows.measured) and (labels > 1 or size or not has_numbers):
        return "events"
    if not has_numbers and table.find(["type", "category", "event"]):
        return "events"
    raise rows.either_kind("have labels, and come at no regular step")

"""Decide whether a file holds series, events, a site table or something else."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from stes.io.events.intervals import holds_intervals
from stes.io.netcdf import signatures
from stes.io.paths import expand, suffix
from stes.io.plans import events
from stes.io.plans.completing import completed
from stes.io.plans.events import EventPlan, plan_events
from stes.io.plans.evidence import (
    ENOUGH_ROWS,
    avoid_coinciding,
    is_label,
    is_regular,
    is_row_id,
    key_columns,
    repeats,
    with_hidden_clock,
)
from stes.io.plans.headerless import with_evident_names
from stes.io.providers.adapting import recognised
from stes.io.tables import names
from stes.io.tables.cells import DATE_LIKE
from stes.io.tables.files import SUFFIXES, read_tables
from stes.io.tables.positions import SITE_HEADER_NAMES, is_site_table, with_pair
from stes.io.tables.table import Spelling, Table
from stes.io.tables.workbooks import naming_sheets
from stes.io.times.columns import TimeColumns, find_time
from stes.model.matrix import holds_matrices
from stes.runtime import InputError

Kind: TypeAlias = Literal["series", "events", "sites", "arff", "intervals", "matrices"]

HEADER_NAMES = {
    "series": SITE_HEADER_NAMES | {*names.TIME, *names.YEAR, *names.MONTH, *names.VALUE},
    "events": events.HEADER_NAMES,
}
"""A header is the row with most of these names, for each kind of table."""

_OF_A_RECORD = re.compile("start|begin|first|from|since|open|establ|instal|constr|end|last|clos")
"""A date with one of these words in its name may say when a site's record runs."""
_OF_AN_EVENT = names.keys("mag magnitude magnitud magnitudo duration")
_OF_ANYTHING = names.keys(
    "depth height speed direction deaths level index value volume population weather anzahl"
)
"""Events have these quantities too."""
_MANY_MEASURES = _FEWEST_ROWS = 10
_TIME = rf"{DATE_LIKE}|\d\d?:\d\d"
_FULL_PANEL, _SPARSE_PANEL = 0.3, 0.1
"""Series have a row for at least the first share of all pairs of place and time, and events for
less than the second."""


def tables_in(
    path: Path, spelling: Spelling, kind: str | None, named: Sequence[str] = ()
) -> list[Table]:
    """Read a file's tables, and recognize their providers.

    The header is sought by the usual names for a `kind` of table, and by those that options name.
    """
    if signatures.is_netcdf(path):
        from stes.io.netcdf import opening, sampling

        data = opening.open_netcdf(path, keep_sentinels=False)
        return [sampling.as_table(data, path, spelling)] if sampling.is_table(data) else []
    usual = HEADER_NAMES[kind] if kind else HEADER_NAMES["series"] | HEADER_NAMES["events"]
    tables = read_tables(path, spelling, usual | set(map(names.stem, named)))
    return [with_pair(completed(with_evident_names(recognised(table)))) for table in tables]


def kind_of(
    paths: Sequence[Path], spelling: Spelling, kind: Kind | None = None
) -> tuple[Kind, Table | None]:
    """Return the kind of data in the first file that is not just a site table.

    Parameters
    ----------
    paths
        The files, folders or glob patterns to examine.
    spelling
        The options for parsing the files, such as their encoding.
    kind
        "series" or "events", if the user has said which a table holds.

    Returns
    -------
    "series", "events", "arff", "intervals" or "matrices", or "sites" if all are site tables. With
    it comes the table that showed the kind, or None if the file is no table.
    """
    for path in expand(paths, (*SUFFIXES, *signatures.SUFFIXES, ".dly", ".arff")):
        if kind is None and holds_matrices(path):
            return "matrices", None
        if not (kind or spelling.sheet) and (suffix(path) == ".arff" or holds_intervals(path)):
            return "arff" if suffix(path) == ".arff" else "intervals", None
        tables = [] if suffix(path) == ".dly" else tables_in(path, spelling, kind)
        others = [table for table in tables if not lists_sites(table)]
        for table in filter(len, sorted(others, key=len, reverse=True)):
            if table.provider.kind == "events" or (plan := plan_events(table, {})).times:
                with naming_sheets(others):
                    return kind or table.provider.kind or _kind_of_rows(table, plan), table
        if not tables or len(others) == len(tables):
            return kind or "series", next(iter(others), None)  # whose reader says what it lacks
    return kind or "sites", None


def lists_sites(table: Table, *, is_beside: bool = False) -> bool:
    """Return whether a table has one row for each site, with no times but those of its record.

    Beside other files (`is_beside`), its ids may go by any usual name, such as `id` or `name`.
    """
    if table.provider.kind == "events" or not (len(table) and is_site_table(table)):
        return False
    if (time := find_time(table)) is None:
        return not plan_events(table, {}).times
    ids = table.find(names.SITE + (names.NAME + names.AREA if is_beside else ()))
    is_of_record = _OF_A_RECORD.search(names.key(time.columns[0])) and not table.find(["type"])
    has_gaps = table.cells[time.columns[0]].null_count > len(table) / 2
    return bool(ids and (is_of_record or has_gaps) and table.count(ids) == len(table))


def _kind_of_rows(table: Table, plan: EventPlan) -> Kind:
    """Tell series from events by whether the rows return to the same sites, time after time."""
    if table.find(["type"]) and table.find(["start", "earliest"]):
        return "events"
    if table.find(names.PARAMETER):
        return "series"
    if not table.has_header and len(table.columns) > 1:
        raise table.no_header()
    axes = ("lon", "lat") if "lon" in plan.plain else ("x", "y", "geometry")
    place = [plan.plain[role] for role in axes if role in plan.plain]
    if place and table.is_binary(place[-1]):
        table = table.assign({place[-1]: table.cells[place[-1]].to_pandas().factorize()[0]})
    time = with_hidden_clock(table, next(iter(plan.times.values())))
    is_typed = not plan.is_type_guessed and any(map(table.sample, plan.roles().get("type", ())))
    is_eventful = is_typed or "end" in plan.times or "case" in plan.plain
    timed = {name for each in (time, *plan.times.values()) for name in each.columns}
    rest = [name for name in table.columns[:200] if name not in {*timed, *place}]
    if kind := _kind_by_names(table, time, place, rest):
        return kind
    if site := _fixed_site(table, place, is_eventful or "type" in plan.plain):
        others = [name for name in rest if name != site]
        if _are_calls(table, time, site, others):
            return "events"
        return _kind_by_labels(table, time, others, has_site=True)
    measures = [name for name in rest if table.is_numeric(name) and name not in plan.columns]
    if not (place or is_eventful):  # so that the kind rests on the times, which must be no guess
        time.check_rivals('`time="NAME"` (series) or `columns={"start": "NAME"}` (events)')
    elif "case" in plan.plain or not measures:
        return "events"
    filled = _filled(table, time, place, rest)
    is_fixed = time.is_coarse
    if place:
        is_fixed = not is_eventful and 10 * table.count(*place) <= len(table)
    if is_fixed and table.find(names.VALUE) and len(table) >= ENOUGH_ROWS:
        return "series"
    if is_eventful:
        return _kind_of_typed(table, time, measures, filled, is_placed=bool(place))
    if not place:
        return _kind_of_unplaced(table, time, rest, filled, bool(measures), plan.is_type_guessed)
    if _SPARSE_PANEL <= filled < _FULL_PANEL:
        signs = f"return to {table.count(*place):,} places, but at few of the times"
        raise _either_kind(table, signs)
    return "series" if filled >= _FULL_PANEL else "events"


def _kind_by_names(
    table: Table, time: TimeColumns, place: Sequence[str], rest: Sequence[str]
) -> Kind | None:
    """Judge rows whose columns speak only of measurements, or only of things that happen."""
    if len(table) < ENOUGH_ROWS:
        return None
    numbers = [name for name in rest if not is_label(table, name) and table.sample(name)]
    measured = [name for name in numbers if _is_measure(table, name)]
    described = [
        n
        for n in table.columns[:200]
        if names.says_event(n) and (n not in numbers or names.says_id(n))
    ]
    times, labels = table.count(*time.columns), _labels(table, rest)
    if described or table.find(_OF_AN_EVENT):
        ids = (name for name in rest if names.says_id(name) or names.says_event(name))
        has_ids = any(
            is_row_id(table, name) or (names.says_id(name) and table.count(name) == len(table))
            for name in ids
        )
        is_scattered = is_regular(table, time) is False or (
            has_ids and not _filled(table, time, place, rest)
        )
        return "events" if described and labels and is_scattered else None
    counts = [name for name in numbers if not (names.says_id(name) or names.says_place(name))]
    if len(labels) > 4 * max(len(measured), 2):
        return None
    if not (measured or (len(counts) >= _MANY_MEASURES and is_regular(table, time))):
        return None
    if 10 * table.count(*place) <= len(table) if place else times == len(table):
        return "series" if (measured and place) or is_regular(table, time) else None
    sites = [name for name in rest if names.says_place(name) and not place]
    if not any(1 < table.count(name) <= len(table) / 10 for name in sites):
        return None
    is_mostly_measured = 2 * len(measured) >= max(len(labels), 2)
    return "series" if is_mostly_measured or _filled(table, time, place, rest) > 0.9 else None


def _is_measure(table: Table, name: str) -> bool:
    """Return whether a column is named for a quantity that is observed at sites."""
    return names.quantity(name) not in (None, *_OF_ANYTHING) and table.is_numeric(name)


def _kind_of_typed(
    table: Table, time: TimeColumns, measures: Sequence[str], filled: float, is_placed: bool
) -> Kind:
    """Judge rows that have a type or an end. Weekly counts by disease have them too."""
    if filled < _FULL_PANEL or len(table) < ENOUGH_ROWS or not is_regular(table, time):
        return "events"
    is_one_record = table.count(*time.columns) == len(table) and len(measures) > 2
    if is_one_record or (any(map(names.quantity, measures)) and (filled > 0.9 or not is_placed)):
        return "series"
    is_panel = not is_placed and table.count(*time.columns) < len(table)
    if is_panel and (time.is_coarse or filled > 0.9) and table.count(*time.columns) > 2:
        return "series"
    if filled > 0.9 and table.count(*time.columns) >= ENOUGH_ROWS:
        raise _either_kind(table, "have a type or an end, but fill every step of time")
    return "events"


def _kind_of_unplaced(
    table: Table,
    time: TimeColumns,
    rest: Sequence[str],
    filled: float,
    has_measures: bool,
    has_classes: bool,
) -> Kind:
    """Judge rows that have no site, place, type or end, though a column may class them."""
    if repeats(steps := table.distinct(*time.columns)[0]):
        labels = _labels(table, rest)
        if has_measures and filled >= _FULL_PANEL:
            return "series"
        is_periodic = time.is_coarse or np.bincount(steps).max() > 0.95 * len(table)
        if has_measures and len(table) >= ENOUGH_ROWS and (is_periodic or not labels):
            raise _either_kind(table, "share their times, and no column names sites")
        if labels:
            return "events"
    if not rest or (has_classes and not any(_is_measure(table, name) for name in rest)):
        return "events"
    return _kind_by_labels(table, time, rest, has_site=False)


def _are_calls(table: Table, time: TimeColumns, site: str, others: Sequence[str]) -> bool:
    """Return whether rows at a site, such as a fire station, share their times and hold no values."""
    numbers = (n for n in others if table.is_numeric(n) and not table.mostly(n, _TIME))
    has_values = any(names.key(name) != "id" and not names.says_id(name) for name in numbers)
    is_crowded = repeats(table.distinct(*time.columns, site)[0])
    return len(table) >= ENOUGH_ROWS and not has_values and is_crowded


def _fixed_site(table: Table, place: Sequence[str], is_eventful: bool) -> str | None:
    """Return a column that is named for sites, unless its rows are scattered in place."""
    site = table.find(names.SITE) or next(filter(names.says_site, table.columns[:60]), None)
    if site and names.stem(site) == "location":  # which may as well be an address
        is_recurring = len(table) <= 10 or 3 * table.count(site) <= len(table)
        site = site if is_recurring and not is_eventful else None
    if not (site and place) or table.count(site, *place) <= max(5 * table.count(site), 10):
        return site
    # A receiver gives a slightly different position at each visit.
    along = pd.to_numeric(table.text(place[0]), errors="coerce")
    return site if along.groupby(table.text(site)).std().median() < along.std() / 20 else None


def _filled(table: Table, time: TimeColumns, place: Sequence[str], rest: Sequence[str]) -> float:
    """Return the share of all pairs of a time and a key, such as a region, that have a row.

    It is 0 if no columns tell apart the rows of a time, or if their values do not come again. It
    is 1 for a table of counts that merely leaves out its zeros.
    """
    times, keys = table.count(*time.columns), table.distinct(*time.columns, *place)[0]
    found = key_columns(table, keys, rest)
    if not found and repeats(keys):
        return 0
    if found and not place and avoid_coinciding(keys, table.distinct(*found)[0]):
        return 1
    kinds = table.count(*place, *found) if place or found else 1
    is_snapshot = times == 1 and table.find(names.NAME + names.VALUE)
    return len(table) / (times * kinds) if 2 * kinds <= len(table) or is_snapshot else 0


def _labels(table: Table, columns: Sequence[str]) -> list[str]:
    """Return the columns of words that vary."""
    texts = (name for name in columns[:60] if is_label(table, name) and not names.is_flag(name))
    return [name for name in texts if not table.mostly(name, _TIME) and table.count(name) > 1]


def _kind_by_labels(table: Table, time: TimeColumns, rest: Sequence[str], has_site: bool) -> Kind:
    """Judge rows that can be a site's record. Labels at no regular step speak for events."""
    labels = _labels(table, rest) + list(filter(None, [table.find(_OF_AN_EVENT)]))
    if len(table) < _FEWEST_ROWS or not labels or is_regular(table, time) is not False:
        return "series"
    has_quantities = any(map(names.quantity, rest))
    if has_site and (has_quantities or table.find(names.VALUE)) and not table.find(_OF_AN_EVENT):
        return "series"
    if any(_is_measure(table, name) for name in rest):
        if len(labels) == 1:
            return "series"
    elif not has_site and (len(labels) > 1 or not any(map(table.is_numeric, rest))):
        return "events"
    raise _either_kind(table, "have labels, and come at no regular step")


def _either_kind(table: Table, signs: str) -> InputError:
    return InputError(
        f'The rows of {table.source} {signs}. Give `kind="series"` if they are observations at '
        'sites, or `kind="events"` if each is something that happened.'
    )

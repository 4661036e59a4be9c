"""Decide whether a file holds series, events, a site table or something else."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from stes.io.events.intervals import holds_intervals
from stes.io.netcdf import opening, sampling
from stes.io.paths import expand, suffix
from stes.io.plans import events
from stes.io.plans.events import EventPlan, plan_events
from stes.io.plans.evidence import ENOUGH_ROWS, is_regular, separators
from stes.io.providers.adapting import recognised
from stes.io.series import sites
from stes.io.tables import names
from stes.io.tables.files import SUFFIXES, read_tables
from stes.io.tables.table import Spelling, Table
from stes.io.times.columns import TimeColumns, find_time
from stes.model.matrix import holds_matrices
from stes.runtime import InputError

Kind: TypeAlias = Literal["series", "events", "sites", "arff", "intervals", "matrices"]

HEADER_NAMES = {
    "series": sites.HEADER_NAMES | {*names.TIME, *names.YEAR, *names.MONTH, *names.VALUE},
    "events": events.HEADER_NAMES,
}
"""A header is the row with most of these names, for each kind of table."""

_OF_A_RECORD = re.compile("start|begin|first|from|since|open|establ|instal|constr|end|last|clos")
"""A date with one of these words in its name may say when a site's record runs."""
_FULL_PANEL, _SPARSE_PANEL = 0.3, 0.1
"""Series have a row for at least the first share of all pairs of place and time, and events for
less than the second."""


def tables_in(
    path: Path, spelling: Spelling, kind: str | None, named: Sequence[str] = ()
) -> list[Table]:
    """Read a file's tables, and recognize their providers.

    The header is sought by the usual names for a `kind` of table, and by those that options name.
    """
    if opening.is_netcdf(path):
        data = opening.open_netcdf(path, keep_sentinels=False)
        return [sampling.as_table(data, path, spelling)] if sampling.is_table(data) else []
    usual = HEADER_NAMES[kind] if kind else HEADER_NAMES["series"] | HEADER_NAMES["events"]
    return list(map(recognised, read_tables(path, spelling, usual | set(map(names.stem, named)))))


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
    for path in expand(paths, (*SUFFIXES, *opening.SUFFIXES, ".dly", ".arff")):
        if kind is None and holds_matrices(path):
            return "matrices", None
        if kind is None and (suffix(path) == ".arff" or holds_intervals(path)):
            return "arff" if suffix(path) == ".arff" else "intervals", None
        tables = [] if suffix(path) == ".dly" else tables_in(path, spelling, kind)
        others = [table for table in tables if not lists_sites(table)]
        for table in filter(len, others):
            if table.provider.kind == "events" or (plan := plan_events(table, {})).times:
                return kind or table.provider.kind or _kind_of_rows(table, plan), table
        if not tables or len(others) == len(tables):
            return kind or "series", next(iter(others), None)  # whose reader says what it lacks
    return kind or "sites", None


def lists_sites(table: Table, *, is_beside: bool = False) -> bool:
    """Return whether a table has one row for each site, with no times but those of its record.

    Beside other files (`is_beside`), its ids may go by any usual name, such as `id` or `name`.
    """
    if table.provider.kind == "events" or not (len(table) and sites.is_site_table(table)):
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
    axes = ("lon", "lat") if "lon" in plan.plain else ("x", "y", "geometry")
    place = [plan.plain[role] for role in axes if role in plan.plain]
    if place and table.is_binary(place[-1]):
        table = table.assign({place[-1]: table.cells[place[-1]].to_pandas().factorize()[0]})
    site = table.find(names.SITE) or next(filter(names.says_site, table.columns[:60]), None)
    is_typed = "type" in plan.plain and not plan.is_type_guessed
    is_eventful = is_typed or "end" in plan.times or "case" in plan.plain
    if site and names.stem(site) == "location":  # which may as well be an address
        is_recurring = len(table) <= 10 or 3 * table.count(site) <= len(table)
        site = site if is_recurring and not (is_eventful or "type" in plan.plain) else None
    rest = [name for name in table.columns[:200] if name not in plan.columns]
    has_numbers = any(map(table.is_numeric, rest))
    when = next(iter(plan.times.values()))
    time = when.columns
    if site and not (place and table.count(site, *place) > max(5 * table.count(site), 10)):
        if _lacks_signs_of_series(table, when, [name for name in rest if name != site]):
            raise _either_kind(table, "name sites, but have labels and come at no regular step")
        return "series"
    if is_eventful:
        keys = place or ([plan.plain["type"]] if is_typed else [])
        if has_numbers and "case" not in plan.plain and _is_panel(table, when, keys):
            raise _either_kind(table, "have a type or an end, but fill every step of time")
        return "events"
    if not place:  # so that the kind rests on the times, which must not be a guess themselves
        when.check_rivals('`time="NAME"` (series) or `columns={"start": "NAME"}` (events)')
        if _is_list(table, plan, time) or len(table.columns) == len(time):
            return "events"
        if _lacks_signs_of_series(table, when, rest):
            raise _either_kind(table, "have labels, and come at no regular step")
        return "series"
    places, times = table.count(*place), table.count(*time)
    recur = 2 * places <= len(table) or (times == 1 and table.find(names.NAME))
    filled = table.count(*place, *time) / (places * times) if recur and has_numbers else 0
    if _SPARSE_PANEL <= filled < _FULL_PANEL:
        raise _either_kind(table, f"return to {places:,} places, but at few of the times")
    return "series" if filled >= _FULL_PANEL else "events"


def _either_kind(table: Table, signs: str) -> InputError:
    return InputError(
        f'The rows of {table.source} {signs}. Give `as="series"` if they are observations at '
        'sites, or `as="events"` if each is something that happened.'
    )


def _labels(table: Table, columns: Sequence[str]) -> list[str]:
    filled = (name for name in columns[:60] if table.sample(name) and not names.is_flag(name))
    return [name for name in filled if not table.is_numeric(name)]


def _lacks_signs_of_series(table: Table, time: TimeColumns, rest: Sequence[str]) -> bool:
    """Return whether rows have labels that vary, but no usual quantity and no regular step."""
    if len(table) < ENOUGH_ROWS or any(map(names.quantity, rest)):
        return False
    words = [name for name in _labels(table, rest) if table.mostly(name, r".*[^\W\d_]")]
    return any(table.count(name) > 1 for name in words) and is_regular(table, time) is False


def _is_panel(table: Table, time: TimeColumns, keys: Sequence[str]) -> bool:
    """Return whether there is one row for nearly each regular time and key, as in series."""
    times = table.count(*time.columns)
    cells = times * (table.count(*keys) if keys else 1)
    is_full = times >= ENOUGH_ROWS and 0.9 * cells <= len(table) <= 1.01 * cells
    return is_full and bool(is_regular(table, time))


def _is_list(table: Table, plan: EventPlan, time: Sequence[str]) -> bool:
    """Return whether rows with no site or place are a list of things that happened.

    They are if they have labels, and their times repeat with no column that tells such rows apart
    as a site would. A few sites or variables fill most of the table of labels by times.
    """
    rest = [name for name in table.columns[:60] if name not in time]
    labels = _labels(table, rest)
    if not labels:
        return False
    times = table.count(*time)
    if times > 0.95 * len(table):
        return "type" in plan.plain and not any(map(names.quantity, rest))
    keys = table.distinct(*time)[0]
    apart = separators(table, keys, labels) or separators(table, keys, rest)
    return not any(len(table) >= _FULL_PANEL * times * table.count(name) for name in apart)

"""Plan how a table is read as events: the column for each role, such as `type` and `start`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from stes.io.plans.evidence import earliest
from stes.io.tables import names, terms
from stes.io.tables.cells import DATE_LIKE, WKT
from stes.io.tables.positions import position_columns
from stes.io.tables.table import Table
from stes.io.times.clocks import CLOCK_LIKE, may_start
from stes.io.times.columns import TimeColumns, at_clock, named_time, with_clock
from stes.io.times.finding import find_named, find_time
from stes.io.times.parts import in_parts
from stes.model.table import NUMBER_COLUMNS, TIME_COLUMNS
from stes.runtime import InputError

ROLES = ("id", "case", "type", *TIME_COLUMNS, *NUMBER_COLUMNS, "geometry")

_USUAL = {
    "id": names.keys("id event_id instance_id track_id"),
    "case": names.keys("case case_id patient patient_id subject subject_id person_id"),
    "type": names.keys(
        "type event_type primary_type crime_type incident_type offense offence offense_type "
        "offense_category category phenomena phenomenon hazard event diagnosis activity kind "
        "class label"
    ),
    "lon": terms.LON + names.keys("begin_lon start_lon"),
    "lat": terms.LAT + names.keys("begin_lat start_lat"),
    "x": terms.X,
    "y": terms.Y,
    "probability": ("probability",),
    "position_error": ("positionerror",),
    "geometry": names.keys("geometry wkt geom the_geom"),
}
_USUAL_TIMES = {
    "start": names.keys(
        "start start_datetime start_date start_time begin begin_datetime begin_date begin_time "
        "event_starttime started started_at onset origin_time event_date occurred_on_date date_occ"
    ),
    "end": names.keys(
        "end end_datetime end_date end_time event_endtime ended ended_at stop stop_time finish"
    ),
    "earliest": ("earliest",),
    "latest": ("latest",),
}
_SUBJECTS = {
    "start": terms.STARTS,
    "end": terms.ENDS,
    "earliest": terms.STARTS,
    "latest": terms.ENDS,
}
_PLACES = (("lon", "lat"), ("x", "y"), ("geometry",))
_TYPE_WORDS = names.keys(
    "offense offence crime delito incident event complaint disaster hazard type tipo category "
    "categoria classification class nature description desc descr cause offenses offences "
    "delikt typ art clase classe natureza naturaleza soort causa literal problem kejadian "
    "crimedescr"
)
"""A column of recurring labels with one of these words, the earlier the better, holds types."""
_QUALIFIERS = names.keys(
    "primary main major general parent ucr nibrs of name text group de do da del service fire "
    "charge crm cd libelle final initial acc acid cad break jenis"
)
"""Any other word in the name, as in `location_type`, makes it the type of something else."""
_IN_TYPE_NAMES = {*_TYPE_WORDS, *_QUALIFIERS, *terms.EVENT_WORDS} - {"mag", "magnitude"}
_LABEL = r"(?i)(?!(start|complete|true|false|yes|no)$)\D{2}.{0,100}$"
_MOST_TYPES = 1000
_MANY_NUMBERS = 10

HEADER_NAMES = frozenset(
    key
    for keys in (*_USUAL.values(), *_USUAL_TIMES.values(), terms.TIME, terms.YEAR)
    for key in keys
)


@dataclass(frozen=True)
class EventPlan:
    """This says which columns of a file supply each standard column of an event table."""

    plain: dict[str, str]
    """This maps each role that is not a time, such as "type" or "lon", to its column."""
    times: dict[str, TimeColumns]
    """This maps each time role, such as "start", to the columns that make up that time."""
    is_type_guessed: bool = False
    """If true, the type was chosen for its recurring labels, and has no usual name."""

    def roles(self) -> dict[str, Sequence[str]]:
        """Return the columns that fill each role, named as in the option `columns`."""
        found = {role: time.columns for role, time in self.times.items()}
        found |= {role: [name] for role, name in self.plain.items()}
        return {role: found[role] for role in ROLES if role in found}

    @property
    def columns(self) -> set[str]:
        """Return the names of all file columns that are assigned to a role."""
        return {*self.plain.values(), *(name for t in self.times.values() for name in t.columns)}


def check_roles(columns: Any) -> dict[str, Any]:
    """Validate the `columns` option, and normalize its keys to the standard role names."""
    if not isinstance(columns, Mapping):
        raise InputError('`columns=` maps roles to columns, as in `columns={"type": "OFFENSE"}`.')
    known = {names.key(role): role for role in ROLES}
    for role, name in columns.items():
        if names.key(role) not in known:
            swap = f' Did you mean `columns={{"{name}": "{role}"}}`?' if name in ROLES else ""
            raise InputError(f"`columns=` has no role {role!r}. It takes {', '.join(ROLES)}.{swap}")
    return {known[names.key(role)]: name for role, name in columns.items()}


def plan_events(table: Table, given: Mapping[str, Any]) -> EventPlan:
    """Assign a table's columns to the roles of an event table, such as type and start.

    The user's choices (`given`) come first, then the provider's, then usual names and contents.
    """
    taken = _named(table, given).columns
    known: dict[str, str | None] = {}
    for role, options in table.provider.roles.items():
        if role in ROLES and role not in given:
            if name := table.known(role, taken):
                known[role], taken = name, {*taken, table.named("columns", name)}
            elif not options:
                known[role] = None
    stated = {**known, **given}
    roles = _named(table, stated)
    zone = table.find(terms.ZONE)
    free = table.drop(*(roles.columns - {zone}))

    plain = {role: name for role, keys in _USUAL.items() if (name := free.find(keys))}
    if "type" in plain and "case" not in plain and _is_mostly_blank(table, plain["type"]):
        del plain["type"]  # though cases may all be without events
    if "type" in plain and _counts_events(table, plain["type"]):
        del plain["type"]
    plain = position_columns(free) | plain
    if shapes := _shapes_column(free, plain.pop("geometry", None)):
        plain["geometry"] = shapes
    placed = [place for place in _PLACES if any(given.get(role) for role in place)]
    if not placed and {"lon", "lat"} <= plain.keys():
        placed = [_PLACES[0], _PLACES[2]]
    unused = {role for place in _PLACES if placed and place not in placed for role in place}
    plain = {role: name for role, name in plain.items() if role not in {*stated, *unused}}
    plain |= roles.plain
    for pair in _PLACES[:2]:
        if len(lone := set(pair) & plain.keys()) == 1:
            if any(given.get(role) for role in pair):
                raise InputError(
                    f"`columns=` must name both {' and '.join(pair)}. {table.contents()}"
                )
            del plain[lone.pop()]
    times = _with_end_clock(table, _find_times(free, roles.times, stated), stated)
    times = {
        role: replace(time, blank_day=31 if role in ("end", "latest") else 1)
        for role, time in _resolve_ambiguous_clocks(table, times).items()
    }
    plan = EventPlan(plain, times)
    if "type" in {*plain, *stated} or not (guess := _guess_type(table.drop(*plan.columns))):
        return plan
    return EventPlan(plain | {"type": guess}, times, is_type_guessed=True)


def _is_mostly_blank(table: Table, name: str) -> bool:
    return bool(table.excerpt().text(name).isna().mean() > 0.5)


def _counts_events(table: Table, name: str) -> bool:
    """Return whether a column named "event" gives each its number, and not its type."""
    if names.key(name) != "event":
        return False
    numbers = [int(cell) for cell in table.sample(name) if cell.isdecimal()]
    return numbers == sorted(numbers) and len(set(numbers)) >= _MANY_NUMBERS


def _guess_type(table: Table) -> str | None:
    """Find a column that is named like a classification of events, and has recurring labels."""
    rows = table.excerpt()
    for word in _TYPE_WORDS:
        for name in table.columns[:200]:
            words = names.tokens(name)
            if word not in words or not words <= _IN_TYPE_NAMES:
                continue
            is_filled = 10 * table.cells[name].null_count < len(table) and table.mostly(
                name, _LABEL
            )
            if is_filled and rows.count(name) <= min(max(len(rows) / 3, 8), _MOST_TYPES):
                return name
    return None


def _named(table: Table, columns: Mapping[str, Any]) -> EventPlan:
    roles = EventPlan({}, {})
    for role, name in columns.items():
        if name and role in TIME_COLUMNS:
            roles.times[role] = named_time(table, "columns", name, _SUBJECTS[role])
        elif name:
            roles.plain[role] = table.named("columns", str(name))
    return roles


def _shapes_column(table: Table, usual: str | None) -> str | None:
    if usual and table.cells[usual].null_count < max(1, len(table)):
        return usual
    texts = filter(table.is_text, table.columns[:200])
    return next((name for name in texts if table.mostly(name, WKT)), None)


def _find_times(
    table: Table, named: dict[str, TimeColumns], stated: Mapping[str, Any]
) -> dict[str, TimeColumns]:
    times = dict(named)
    for role, keys in _USUAL_TIMES.items():
        if role not in stated:
            if time := find_named(table, keys, _SUBJECTS[role]):
                times[role] = time
            elif (exact := table.find([role])) and not (
                role == "start" and table.mostly(exact, CLOCK_LIKE)
            ):
                times[role] = TimeColumns(date=exact)  # blank, or to be refused with its line
    if not {"start", "earliest"} & {*times, *stated}:
        rest = table.drop(*(time.date for time in times.values()))
        if time := _find_dated(rest, "from", terms.STARTS):
            times["start"] = time
            is_open = not {"end", "latest"} & {*times, *stated}
            if is_open and (end := _find_dated(rest, "to", terms.ENDS)):
                times["end"] = end
        elif time := earliest(rest, find_time(rest)):
            times["start"] = time
    if "start" in times and not {"end", "latest"} & {*times, *stated}:
        times |= _find_end(table, times["start"])
    return times


def _find_end(table: Table, start: TimeColumns) -> dict[str, TimeColumns]:
    """Find the end that is named like the start, as End Year is like Start Year."""
    key = names.key(start.columns[0])
    twins = (re.sub("start|begin", word, key) for word in ("end", "stop", "finish", "complete"))
    if not (column := table.find(twin for twin in twins if twin != key)):
        return {}
    end = with_clock(table, column, terms.ENDS) if start.date else in_parts(table, column)
    return {"end": end} if end else {}


def _find_dated(table: Table, subject: str, subjects: Sequence[str]) -> TimeColumns | None:
    """Find a "From" or "To" column that holds dates, since such columns may hold places."""
    options = (name for name in table.columns if terms.subject(name) == subject)
    date = next((name for name in options if table.mostly(name, DATE_LIKE)), None)
    return with_clock(table, date, subjects) if date else None


def _with_end_clock(
    table: Table, times: dict[str, TimeColumns], stated: Mapping[str, Any]
) -> dict[str, TimeColumns]:
    """Give the end the start's date, if the table has only a time of day for the end."""
    start = times.get("start")
    if not (start and start.clock) or "end" in stated:
        return times
    ends = (name for name in table.columns if terms.subject(name) in terms.ENDS)
    clock = next((name for name in ends if table.mostly(name, CLOCK_LIKE)), None)
    if clock and ("end" not in times or times["end"].date == clock):
        return times | {"end": at_clock(table, replace(start, ambiguous=()), clock)}
    return times


def _resolve_ambiguous_clocks(
    table: Table, times: dict[str, TimeColumns]
) -> dict[str, TimeColumns]:
    """Resolve time-of-day columns whose names do not say which date they belong to.

    A column that clearly belongs to one time is ruled out for the others. If there is one time and
    one candidate column, they are paired.
    """
    sure = {name for time in times.values() if not time.ambiguous for name in time.columns}
    settled = {}
    for role, time in times.items():
        ambiguous = tuple(name for name in time.ambiguous if name not in sure or name == time.clock)
        settled[role] = replace(time, ambiguous=ambiguous)
        if len(times) == len(ambiguous) == 1 and may_start(table, ambiguous[0]):
            settled[role] = at_clock(table, settled[role], ambiguous[0])
    return settled

"""Read event catalogues from tabular and vector files as event tables."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.events import kinds, places
from stes.io.events.joining import joined
from stes.io.events.lifecycles import paired
from stes.io.paths import Paths, expand
from stes.io.plans.events import ROLES, EventPlan, check_roles, plan_events
from stes.io.plans.evidence import is_label
from stes.io.plans.kinds import tables_in
from stes.io.providers.adapting import adapted, recognised
from stes.io.tables.cells import DATE_LIKE, UNNAMED
from stes.io.tables.columns import NO_TIME
from stes.io.tables.files import SUFFIXES, from_frame
from stes.io.tables.numbers import infer_column, numeric_column
from stes.io.tables.positions import coordinates
from stes.io.tables.table import Spelling, Table, as_texts
from stes.io.tables.where import blanks, keep_rows
from stes.io.tables.workbooks import naming_sheets
from stes.io.times.reading import past_midnight, read_times
from stes.io.times.zones import zone_option
from stes.model import one_spelling, rising
from stes.model.table import NUMBER_COLUMNS, event_table
from stes.runtime import InputError, counted, listing, warn

_NO_KEY = rf"\d{{1,4}}$|{DATE_LIKE}"
"""Row numbers and dates recur in any two sheets."""


def read_events(
    paths: Paths | pd.DataFrame,
    *,
    columns: Mapping[str, Any] | None = None,
    crs: Any = None,
    bins: Sequence[float] | None = None,
    types: str | Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    bbox: Sequence[float] | str | None = None,
    skip_invalid: bool = False,
    na_values: Any = None,
    date_format: str | None = None,
    timezone: str | None = None,
    calendar: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header: int | str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read an event table from CSV, TSV, Excel, Parquet, JSON, GeoJSON, GeoPackage or shapefiles.

    Parameters
    ----------
    paths
        A file, a folder, a pattern such as "hek/*.txt", several of these, or a DataFrame.
    columns
        The file's column for each role whose name is not a usual one, as in `{"type": "OFFENSE"}`.
        The roles are id, case, type, start, end, earliest, latest, lon, lat, x, y, geometry,
        probability and position_error. None leaves a role unfilled. A time may be a list of
        columns, and "DATE," is that column without any other's time of day. Without a type, the
        events take the name of their file or sheet.
    crs
        The coordinate reference system, such as "EPSG:32618" or "planar". It overrides the file's.
    bins
        Increasing bin edges that turn a numeric `type` column into classes, closed on the left.
        Rows below the first edge are left out.
    types
        Keep only these types.
    where
        Keep only the rows that meet a condition on each of the file's columns named. A condition is
        a value, a list of values, a comparison such as ">= 2.5", or an inclusive range of numbers
        or dates: `(2, 4)`, `("2020-01-07", None)` or "2..4". Blank cells meet none, unless a list
        has None or a text ends in a comma: "EF2,EF3," keeps strong tornadoes and all that has no
        such rating.
    bbox
        Keep only the events that intersect this bounding box: west, south, east, north.
    skip_invalid
        Leave out and count invalid rows, such as an end before its start or an unreadable time.
    timezone
        Times that state a zone are given in UTC, or else in this zone. Times that state none are
        left as they are, unless mixed with zoned ones: then they are taken to be in this zone.
    na_values, date_format, calendar, decimal, encoding, sheet, header
        As in `read_series`. `sheet` also names a layer.

    Returns
    -------
    A DataFrame, or a GeoDataFrame where there are shapes, with the roles first and then the file's
    other columns. A column named like a role that it does not fill gets the prefix `original_`.

    Examples
    --------
    >>> quakes = pd.DataFrame({"Date": ["7 Jan 2020", "11 Jan 2020"], "mag": [6.4, 5.9]})
    >>> read_events(quakes, columns={"type": "mag"}, bins=[5, 6])
             type      start  mag
    0      mag 6+ 2020-01-07  6.4
    1  mag 5 to 6 2020-01-11  5.9
    """
    spelling = Spelling(
        encoding=encoding,
        sheet=sheet,
        header=header,
        decimal=decimal,
        date_format=date_format,
        timezone=timezone,
        calendar=calendar,
        na_values=as_texts(na_values),
        skip_invalid=skip_invalid,
    )
    zone = zone_option(timezone)
    given = check_roles(columns or {})
    edges = None if bins is None else rising("bins", as_texts(bins))
    box = None if bbox is None else places.check_bbox(bbox)

    tables, parts, layouts = [], [], []
    for found in _tables(paths, spelling, given):
        table = adapted(found)
        roles = plan_events(table, given)
        _check(table, roles, is_binned=edges is not None)
        kept = keep_rows(table, where or {})
        if where and edges is None and "type" in roles.plain:
            _note_lost_types(table, kept, roles.plain["type"], where)
        part = _events(kept, roles, edges is not None, skip_invalid)
        if skip_invalid:
            kept, part = _with_read_times(kept, part, roles)
        tables.append(kept)
        if crs is None and "geometry" in part:
            places.check_projected(part.total_bounds.reshape(2, 2), part.crs, table.source)
        parts.append(part if crs is None else places.in_crs(part, crs))
        layouts.append(table.provider.name or "event table")

    events = joined(parts, tables, timezone)
    if box is not None:
        events = events[places.inside(events, box)]
    if edges is not None:
        events = kinds.with_classes(events, roles.plain["type"], edges)
    events = paired(events.assign(type=one_spelling(events["type"])))
    if types is not None:
        events = kinds.keep_types(events, as_texts(types))
    if events.empty:
        raise InputError("No event is left after `where=`, `bbox=` and `bins=`.")
    events = _validated(events, tables, skip_invalid)
    for name in events.select_dtypes("datetimetz"):
        events[name] = events[name].dt.tz_convert(zone)
    events.attrs["layout"] = ", ".join(dict.fromkeys(layouts))
    return events


def _tables(
    paths: Paths | pd.DataFrame, spelling: Spelling, given: Mapping[str, Any]
) -> list[Table]:
    """Read the non-empty tables, skipping a workbook's sheets that have no time column."""
    if isinstance(paths, pd.DataFrame):
        found = [recognised(from_frame(paths, spelling))]
    else:
        named = [name for value in given.values() for name in as_texts(value)]
        files = expand(paths, SUFFIXES)
        found = [table for path in files for table in tables_in(path, spelling, "events", named)]
        if not found:
            raise InputError(f"{files[0]} holds series or a grid. `detect` finds their events.")

    def has_events(table: Table) -> bool:
        if not len(table) or not table.is_sheet:
            return len(table) > 0
        start = as_texts(given.get("start") or given.get("earliest"))
        return bool(table.get(start[0].split(",")[0]) if start else plan_events(table, {}).times)

    tables = [table for table in found if has_events(table)] or [t for t in found if len(t)][:1]
    if not tables:
        raise InputError(f"{found[0].source} has a header but no rows.")
    with naming_sheets(tables):
        _check_separate(tables)
    if skipped := [table.source for table in found if not any(table is kept for kept in tables)]:
        warn(f"Found no events in {listing(skipped)}.")
    return tables


def _check_separate(tables: Sequence[Table]) -> None:
    """Refuse sheets that each give other details of the same events, which would count twice."""
    for first, second in pairwise(table for table in tables if table.is_sheet):
        key = first.columns[0]
        is_keyed = key == second.columns[0] and first.count(key) == len(first)
        if is_keyed and first.columns != second.columns and not first.mostly(key, _NO_KEY):
            ids = second.unique_texts(key)
            if ids.isin(first.unique_texts(key)).mean() > 0.9:
                raise InputError(f"{first.source} and {second.source} have the same {key}.")


def _check(table: Table, roles: EventPlan, is_binned: bool) -> None:
    if not ({"start", "earliest"} & roles.times.keys() or "case" in roles.plain):
        if not table.has_header:
            raise table.no_header()
        raise InputError(
            f'Name the column of times, as in `columns={{"start": "NAME"}}`. {table.contents()}'
        )
    for role, time in roles.times.items():
        time.check_rivals(f'`columns={{"{role}": "NAME"}}`')
        if time.ambiguous:
            doubt = time.doubt(f'`columns={{"{role}": "NAME"}}`')
            if not time.clock:
                raise InputError(doubt)
            warn(doubt)
    if is_binned and ("type" not in roles.plain or roles.is_type_guessed):
        raise InputError('`bins=` needs a column to cut, as in `columns={"type": "mag"}`.')
    if roles.is_type_guessed:
        warn(
            f"Took {roles.plain['type']} as the events' types. Name another column with "
            '`columns={"type": "NAME"}`.'
        )
    if "type" in roles.plain:
        return
    if table.has_header and (others := table.drop(*roles.columns).excerpt()).columns:
        texts = (name for name in others.columns[:60] if is_label(others, name))
        labels = [name for name in texts if 1 < others.count(name) <= len(others) / 5]
        warn(
            "No column is known to hold the events' types, so they take the name of their file or "
            'sheet. Name one with `columns={"type": "NAME"}`.'
            + (f" Labels recur in {listing(labels, 10)}." if labels else "")
        )


def _note_lost_types(table: Table, kept: Table, column: str, where: Mapping[str, Any]) -> None:
    """Warn if `where` dropped a whole event type because its filtered column is blank.

    For example, a condition on tornado ratings removes every event that is not a tornado.
    """
    types, left = table.text(column), kept.text(column).unique()
    for name in where:
        blank = blanks(table, table.named("where", name))
        if lost := sorted(set(types[blank].dropna().unique()) - {*types[~blank].unique(), *left}):
            warn(
                f"`where=` left out every {listing(lost)} of {table.source}, whose {name} is "
                "blank. To keep blanks too, end the condition with a comma, or add None to a list."
            )


def _events(table: Table, roles: EventPlan, is_binned: bool, skip_invalid: bool) -> pd.DataFrame:
    """Build the event table of one input table, leaving a type that will be binned numeric."""
    found: dict[str, Any] = {}
    plain = dict(roles.plain)
    if is_binned:
        found["type"] = numeric_column(table, plain.pop("type"))
    elif "type" not in plain:
        found["type"] = pd.Series(table.title, range(len(table)), dtype="str")
    for role, name in plain.items():
        if role in NUMBER_COLUMNS:
            found[role] = coordinates(table, role, name)
        elif role != "geometry":
            found[role] = _labels(table, name, as_text=role == "type")
    is_untyped = found["type"].isna() if "type" in plain else np.zeros(0, bool)
    if is_untyped.any() and (roles.is_type_guessed or "case" not in plain):
        warn(f"A blank type is taken as unknown, at {table.at(np.flatnonzero(is_untyped))}.")
        found["type"] = found["type"].fillna("unknown")
    if roles.times:
        found |= dict(zip(roles.times, read_times(table, list(roles.times.values())), strict=True))
    if (end := roles.times.get("end")) and end.columns[0] in roles.roles().get("start", ()):
        found["end"] = past_midnight(found["start"], found["end"])
    found = {role: found[role] for role in ROLES if role in found}

    used = {*plain.values(), *(time.date for time in roles.times.values()), "calendar"}
    for name in table.columns:
        if name not in used and not (table.has_header and UNNAMED.fullmatch(name)):
            found[f"original_{name}" if name in ROLES else name] = infer_column(table, name)
    events = pd.DataFrame(found, copy=False)
    if "geometry" in plain:
        events = places.with_shapes(
            events, *places.read_shapes(table, plain["geometry"], skip_invalid)
        )
    return events


def _with_read_times(
    table: Table, events: pd.DataFrame, roles: EventPlan
) -> tuple[Table, pd.DataFrame]:
    """Leave out the rows that state a time which could not be read."""
    unread = np.zeros(len(table), bool)
    for role, time in roles.times.items():
        stated = table.text(time.columns[0], [*NO_TIME, *table.spelling.na_values]).notna()
        unread |= (events[role].isna() & stated).to_numpy()
    if len(rows := np.flatnonzero(unread)):
        warn(f"Left out {counted(len(rows), 'row')} with an unreadable time, at {table.at(rows)}.")
    return table.take(~unread), events[~unread].reset_index(drop=True)


def _labels(table: Table, name: str, as_text: bool) -> pd.Series:
    """Read a column of ids or types verbatim, so that leading zeros survive."""
    if (
        pa.types.is_integer(table.cells[name].type)
        and not as_text
        and not table.cells[name].null_count
    ):
        return table.cells[name].to_pandas()
    return table.text(name, table.spelling.na_values)


def _validated(events: pd.DataFrame, tables: Sequence[Table], skip_invalid: bool) -> pd.DataFrame:
    try:
        return event_table(events).reset_index(drop=True)
    except InputError:
        pass  # Lines are slow to number, so that waits until a message needs them.
    lines = [
        line if len(tables) == 1 else f"{line} of {table.source}"
        for table in tables
        for line in table.numbers(np.arange(len(table)))
    ]
    numbered = events.set_axis(pd.Index(lines, name=tables[0].row_noun)[events.index])
    return event_table(numbered, skip_invalid=skip_invalid).reset_index(drop=True)

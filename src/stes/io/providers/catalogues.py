"""Recognize agencies' event catalogues, and adapt them for the general event reader."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from stes.io.tables.header import WKT
from stes.io.tables.table import Table


@dataclass(frozen=True)
class Catalogue:
    """This describes an event catalogue's format, recognized by its `signature` columns."""

    name: str
    signature: tuple[str, ...] = ()
    columns: Mapping[str, str | None] = field(default_factory=dict)
    """This maps roles to columns, as in `read_events`. Absent columns are ignored."""
    prepare: Callable[[Table], Table] = lambda table: table


def recognise(table: Table) -> tuple[Table, Catalogue]:
    """Identify an event table's catalogue format, returning the prepared table and format."""
    if not table.has_header and len(table.columns) == 4 and table.mostly(table.columns[3], WKT):
        named = dict(zip(table.columns, ("id", "start", "end", "geometry"), strict=True))
        return table.rename(named), Catalogue("a table for each type")
    catalogue = next(known for known in _CATALOGUES if all(map(table.get, known.signature)))
    return catalogue.prepare(table), catalogue


def _text(table: Table, name: str) -> pd.Series:
    return table.text(table.named("columns", name))


def _hek(table: Table) -> Table:
    """Use each solar (HEK) event's boundary polygon as its geometry, or else its bounding box."""
    shapes = _text(table, "hpc_bbox")
    if outline := table.get("hpc_boundcc"):
        outlines = table.text(outline)
        shapes = outlines.where(outlines.str.contains("(", regex=False), shapes)
    return table.drop(outline).assign({"geometry": shapes})


def _storm_events(table: Table) -> Table:
    """Build NOAA Storm Events times from the columns that have four-digit years.

    The ready-made date columns have two-digit years, which are ambiguous in a record from 1950.
    """
    times = {}
    for role, side in (("start", "BEGIN"), ("end", "END")):
        month, day, clock = (
            _text(table, f"{side}_{part}") for part in ("YEARMONTH", "DAY", "TIME")
        )
        clock = clock.str.zfill(4)
        times[role] = month + day.str.zfill(2) + " " + clock.str[:2] + ":" + clock.str[2:]
    return table.assign(times)


def _warnings(table: Table) -> Table:
    """Build unique ids for NWS warnings, whose numbers repeat across offices, years and kinds."""
    parts = ("wfo", "phenomena", "significance", "eventid")
    if table.get("id") or not all(map(table.get, (*parts, "issue"))):
        return table
    year = _text(table, "issue").str.extract(r"(\d{4})", expand=False)
    return table.assign({"id": year.str.cat([_text(table, part) for part in parts], sep=".")})


_CATALOGUES = (
    Catalogue(
        "HEK",
        ("event_type", "event_starttime", "hpc_bbox"),
        {"start": "event_starttime", "end": "event_endtime", "id": None, "geometry": "geometry"},
        _hek,
    ),
    Catalogue(
        "NOAA Storm Events",
        ("BEGIN_YEARMONTH", "END_YEARMONTH", "CZ_TIMEZONE", "EVENT_TYPE"),
        prepare=_storm_events,
    ),
    Catalogue("USGS ComCat", ("time", "mag", "magType", "net")),
    Catalogue(
        "NWS warnings",
        ("phenomena", "polygon_begin", "polygon_end"),
        {"type": "phenomena", "start": "polygon_begin", "end": "polygon_end"},
        _warnings,
    ),
    Catalogue("event table"),
)

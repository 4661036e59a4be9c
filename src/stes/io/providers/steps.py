"""Repair particular providers' tables, where an entry in `providers.toml` cannot say how."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from stes.io.tables.table import Table
from stes.runtime import counted, warn

_USGS_SERIES = re.compile(r"#\s+(\d+)\s+(\d{5})\s+(?:(\d{5})\s+)?(.+?)\s*")
_USGS_STATISTIC = re.compile(r" \(([A-Z][a-z]+)\)(?=,|$)")
_USGS_UNIT = re.compile(r".*\b(per|feet|inches|meters|degrees|units|percent|milli\w+)\b.*")


def with_usgs_names(table: Table) -> Table:
    """Rename USGS RDB columns from numeric codes to the parameter names in the comments."""
    renamed = {name: f"p{name[1:]}_cd" for name in table.matching(r"r\d{5}")}  # samples' remarks
    units: dict[str, str] = {}
    for found in filter(None, map(_USGS_SERIES.fullmatch, table.comments)):
        column = "_".join(filter(None, found.group(1, 2, 3)))
        if column not in table.columns or column in renamed:
            continue
        # What follows the statistic says where or how this site measures.
        description, *statistic = _USGS_STATISTIC.split(found[4])[:2]
        parts = description.split(", ")
        cut = next((n for n, part in enumerate(parts) if n and _USGS_UNIT.match(part)), len(parts))
        words = parts[:cut] + [word for word in statistic if word != "Mean"]
        name = "_".join(re.findall(r"\w+", " ".join(words).lower()))
        name += f"_{found[1]}" if name in units else ""  # a second sensor
        renamed |= {column: name, f"{column}_cd": f"{name}_cd"}
        units[name] = ", ".join(part for part in parts[cut:] if _USGS_UNIT.match(part))
    return replace(table.rename(renamed), units=units)


def without_logger_events(table: Table) -> Table:
    """Drop a logger's own events, such as being stopped, which fall between its readings."""
    channels = table.matching(r"\w+lgrsn\w+")
    events = [name for name in channels if not table.shows(name, r"\d")]
    filled = {name: table.text(name).notna().to_numpy() for name in channels}
    is_event = np.any([filled[name] for name in events], axis=0)
    is_event &= ~np.any([filled[name] for name in channels if name not in events], axis=0)
    if not np.any(is_event):
        return table.drop(*events)
    warn(f"Left out {counted(int(is_event.sum()), 'row')} of {table.source} with no reading.")
    return table.drop(*events).take(~is_event)


def _text(table: Table, *alternatives: str) -> pd.Series:
    """Return the first of some columns that the table has, or blanks if it has none."""
    column = next(filter(None, map(table.get, alternatives)), None)
    return table.text(column) if column else pd.Series(index=range(len(table)), dtype="str")


def with_solar_outlines(table: Table) -> Table:
    """Use each solar (HEK) event's boundary polygon as its geometry, or else its bounding box."""
    outlines = _text(table, "hpc_boundcc")
    shapes = outlines.where(outlines.str.contains("(", regex=False), _text(table, "hpc_bbox"))
    return table.drop(table.get("hpc_boundcc")).assign({"geometry": shapes})


def with_storm_times(table: Table) -> Table:
    """Build NOAA Storm Events times from the columns that have four-digit years.

    The ready-made date columns have two-digit years, which are ambiguous in a record from 1950.
    Older rows state no offset, and abbreviate Alaska's and Guam's standard times as AST and GST.
    """
    zones = _text(table, "CZ_TIMEZONE").replace({"GST": "GST10"})
    zones = zones.mask((zones == "AST") & (_text(table, "STATE").str.upper() == "ALASKA"), "AKST")
    columns = {table.named("columns", "CZ_TIMEZONE"): zones}
    for role, side in (("start", "BEGIN"), ("end", "END")):
        month, day, clock = (
            _text(table, f"{side}_{part}") for part in ("YEARMONTH", "DAY", "TIME")
        )
        clock = clock.str.zfill(4)
        columns[role] = month + day.str.zfill(2) + " " + clock.str[:2] + ":" + clock.str[2:]
    return table.assign(columns)


def with_warning_ids(table: Table) -> Table:
    """Build unique ids for NWS warnings, whose numbers repeat across offices, years and kinds.

    A warning for a county has no times of a polygon, so it takes those of the whole warning.
    """
    issued, expired = (
        _text(table, "issue", "utc_issue", "ISSUED"),
        ("expire", "utc_expire", "EXPIRED"),
    )
    columns = {
        name: table.text(name).fillna(issued) for name in table.matching(r"\w*poly\w*beg\w*")
    }
    for name in table.matching(r"\w*poly\w*end"):
        columns[name] = table.text(name).fillna(_text(table, *expired))
    parts = [("wfo",), ("phenomena", "PHENOM", "TYPE"), ("significance", "SIG"), ("eventid", "ETN")]
    year = issued.str.extract(r"(\d{4})", expand=False)
    ids = year.str.cat([_text(table, *part) for part in parts], sep=".")
    return table.assign(columns if table.get("id") or ids.isna().all() else columns | {"id": ids})

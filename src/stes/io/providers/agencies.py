"""Recognize agencies' observation tables, and adapt them for the general series reader."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stes.io.series.variables import flag_of
from stes.io.tables import names
from stes.io.tables.numbers import NOT_DETECTED
from stes.io.tables.table import Table
from stes.runtime import counted, warn


@dataclass(frozen=True)
class Agency:
    """This describes how to recognize and preprocess one agency's table format."""

    name: str
    signature: tuple[str, ...]
    """A table has this format if each of these texts ends one of its column names."""
    rejected: str | None = None
    """This regular expression matches the quality flags that invalidate a day's value."""
    prepare: Callable[[Table], Table] = lambda table: table


def recognise(table: Table, keep_flagged: bool) -> tuple[Table, str | None]:
    """Preprocess a table in a known agency format, returning it and the format's name."""
    keys = " ".join(map(names.key, table.columns))
    for agency in _AGENCIES:
        if all(re.search(rf"{names.key(name)}\b", keys) for name in agency.signature):
            table = agency.prepare(table)
            if agency.rejected and not keep_flagged:
                table = _without_flagged(table, agency.rejected)
            return table, agency.name
    return table, None


def report_flagged(count: int, source: str) -> None:
    """Warn how many values were set to missing because of the agency's quality flags."""
    if count:
        warn(
            f"{source} flags {counted(count, 'value')} as faulty, presumed or accumulated. They "
            "count as missing, unless you give `keep_flagged=True`."
        )


def _without_flagged(table: Table, pattern: str) -> Table:
    blanked, count = {}, 0
    for name in table.columns:
        if flag := flag_of(table, name):
            rejected = table.matches(flag, pattern) & table.cells[name].is_valid().to_numpy()
            blanked[name] = pc.if_else(rejected, None, table.cells[name])
            count += int(rejected.sum())
    report_flagged(count, table.source)
    return table.assign(blanked)


_USGS_SITE = re.compile(r"#\s+[A-Z0-9]+ (\d{8,}) (.+)")
_USGS_SERIES = re.compile(r"#\s+(\d+)\s+(\d{5})\s+(?:(\d{5})\s+)?(.+?)(?: \((\w+)\))?\s*")
_USGS_UNIT = re.compile(r".*\b(per|feet|inches|meters|degrees|units|percent|milli\w+)\b.*")


def _usgs(table: Table) -> Table:
    """Rename USGS RDB columns from numeric codes to the parameter names in the comments."""
    renamed: dict[str, str] = {}
    units: dict[str, str] = {}
    for found in filter(None, map(_USGS_SERIES.fullmatch, table.comments)):
        column = "_".join(filter(None, found.group(1, 2, 3)))
        if column not in table.columns or column in renamed:
            continue
        parts = found[4].split(", ")
        cut = next((n for n, part in enumerate(parts) if n and _USGS_UNIT.match(part)), len(parts))
        statistic = [] if found[5] in (None, "Mean") else [found[5]]
        name = "_".join(re.findall(r"\w+", " ".join(parts[:cut] + statistic).lower()))
        name += f"_{found[1]}" if name in units else ""  # a second sensor
        renamed |= {column: name, f"{column}_cd": f"{name}_cd"}
        units[name] = ", ".join(parts[cut:])
    table = replace(table.rename(renamed), units=units)
    titles = {found[1]: found[2] for found in map(_USGS_SITE.match, table.comments) if found}
    if titles and not table.find(names.NAME):
        table = table.assign({"name": table.text(table.named("site", "site_no")).map(titles)})
    return table


def _samples(table: Table) -> Table:
    """Prepare Water Quality Portal results for the general reader.

    Quality-control and rejected rows are dropped, and each sample fraction, such as dissolved or
    total, becomes its own variable.
    """
    for column, pattern, what in (
        (table.find(("activitytype", "activitytypecode")), "quality control", "quality control"),
        (table.get("ResultStatusIdentifier"), "rejected", "rejected"),
    ):
        if column and (unwanted := table.matches(column, pattern)).any():
            warn(f"Left out {counted(int(np.sum(unwanted)), f'{what} row')} of {table.source}.")
            table = table.take(~unwanted)
    variable, value = table.find(names.VARIABLE), table.find(names.VALUE)
    if variable and (fraction := table.get("ResultSampleFractionText")):
        named = table.text(variable) + (", " + table.text(fraction)).fillna("")
        table = table.assign({variable: named})
    if value and (condition := table.get("ResultDetectionConditionText")):
        table = table.assign(
            {value: pa.array(table.text(value).fillna(table.text(condition)), pa.string())}
        )
    unit, limit_unit = (
        table.find(names.UNIT),
        table.get("DetectionQuantitationLimitMeasure/MeasureUnitCode"),
    )
    if unit and limit_unit and value:
        # A result that was not detected is its limit, in the limit's unit.
        is_limit = table.text(value).str.fullmatch(NOT_DETECTED) & table.text(limit_unit).notna()
        table = table.assign({unit: table.text(unit).mask(is_limit, table.text(limit_unit))})
    return table


_AGENCIES = (
    Agency("USGS RDB", ("agency_cd", "site_no"), prepare=_usgs),
    Agency("Water Quality Portal", ("CharacteristicName", "ActivityStartDate"), prepare=_samples),
    # Accumulated over days (A, F), or a 0 that stands for an uncertain amount (C, L).
    Agency("Environment Canada", ("Climate ID", "Station Name"), "[AFCL]$"),
    # The attributes are "measurement flag,quality flag,source,time"; P is "presumed zero".
    Agency("NOAA Climate Data Online", ("STATION", "DATE", "_ATTRIBUTES"), "P,|[^,]*,[A-Z]"),
)

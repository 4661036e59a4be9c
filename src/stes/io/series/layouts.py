"""Detect a table's layout (long, wide, per-file or transposed) and extract its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np
import pandas as pd
import pyarrow as pa

from stes.io.series.long import observe_long, without_blanks
from stes.io.series.observations import Observations
from stes.io.series.sites import attributes, position_columns
from stes.io.series.units import table_unit, unit_of
from stes.io.series.variables import read_columns
from stes.io.series.yearbooks import is_summary, melt_yearbook
from stes.io.tables import names
from stes.io.tables.header import DATE_LIKE, UNNAMED
from stes.io.tables.numbers import read_numbers
from stes.io.tables.table import Table
from stes.io.times.columns import TimeColumns, find_time, named_time
from stes.io.times.date_texts import DateTexts
from stes.io.times.dates import read_dates
from stes.io.times.reading import distinct_times
from stes.runtime import InputError, Ints, listing, warn

LAYOUTS = ("long", "wide", "per-file", "transposed")

_TIME_NAMES = frozenset(
    names.TIME + names.CLOCK + names.ZONE + names.YEAR + names.MONTH + names.DAY
    + names.DAY_OF_YEAR + names.MINUTE + ("calendar", "wateryear", "season", "weekday", "week")
) - {"step", "period", "valid"}  # fmt: skip
_TIME_LIKE = re.compile(rf"{DATE_LIKE}|-?\d")
_FILE = "\0file"
"""This temporary column holds the file's name as a site id. No real column has this name."""


@dataclass(frozen=True)
class LayoutOptions:
    """This holds the user's `site`, `time`, `layout` and `variables` options for reading."""

    site: str | None
    time: str | Sequence[str] | None
    layout: str | None
    variables: Sequence[str]

    def time_of(self, table: Table) -> TimeColumns | None:
        """Return the columns that hold a table's times, or None if it has none."""
        if self.time:
            first = self.time.split(",")[0] if isinstance(self.time, str) else self.time[0]
            is_absent = not table.get(first) and (table.is_sheet or position_columns(table))
            return None if is_absent else named_time(table, "time", self.time)
        if not table.has_header:
            raise InputError(
                f"{table.source} has no header. Add a first line that names its columns, or name "
                'them by position, as in `time="column 1"`.'
            )
        return find_time(table)

    def is_transposed(self, table: Table) -> bool:
        """Return whether a table has one row per site and one column per time."""
        if self.layout or self.time:
            return self.layout == "transposed"
        dated = list(filter(re.compile(DATE_LIKE).match, table.columns))
        return table.has_header and len(dated) > 1 and not table.find(names.TIME)


def observe(
    table: Table, time: TimeColumns | None, plan: LayoutOptions, variable: str
) -> Observations:
    """Extract the observations from a table in any of the supported layouts.

    If `time` is None, the times are in the header. `variable` names the values of a wide or
    transposed table.
    """
    if time is None:
        return _transposed(table, plan, variable)
    table, time = melt_yearbook(table, time, is_wide=plan.layout == "wide")
    steps, times = distinct_times(table, time)
    table, steps, times = without_blanks(table, steps, times, "time")
    rest = _besides_time(table, time, is_one_time=len(times) == 1)
    if site := _site_columns(table, rest, plan, times_repeat=len(times) < len(table)):
        return observe_long(table, site, rest, steps, times, plan.variables)
    if not rest:
        raise InputError(f"There is a time but no values. {table.contents()}")
    rest = [name for name in rest if not names.is_flag(name) or name in plan.variables] or rest
    if plan.layout == "per-file" or (plan.layout is None and _are_variables(table, rest)):
        if plan.layout is None:
            warn(
                "No column names a site, so each file or sheet is taken as one. "
                'If each column is a site, give `layout="wide"`.'
            )
        table = table.assign({_FILE: pa.repeat(table.title, len(table))})
        found = observe_long(table, [_FILE], rest, steps, times, plan.variables)
        return replace(found, layout="a file per site")
    return _wide(table, rest, steps, times, variable, plan)


def _besides_time(table: Table, time: TimeColumns, is_one_time: bool) -> list[str]:
    """Return the columns that are neither parts of the time nor row counters.

    Short names such as T, MO and DD are kept, since they may also be variables or sites.
    """
    rest = [
        name
        for name in table.columns
        if name not in time.columns and (names.stem(name) not in _TIME_NAMES or len(name) <= 2)
    ]
    unnamed = [name for name in rest if table.has_header and UNNAMED.fullmatch(name)]
    if lost := [name for name in unnamed if name != table.columns[0]]:  # the first numbers the rows
        warn(f"Left out {listing(lost)} of {table.source}, for having no column name.")
    counter = table.find(("id", "index", "row", "record", "no", "nr"))
    if counter and not is_one_time and _counts_rows(table, counter):
        unnamed.append(counter)
    return [name for name in rest if name not in unnamed]


def _site_columns(
    table: Table, rest: Sequence[str], plan: LayoutOptions, times_repeat: bool
) -> list[str]:
    """Return the site id column, or else the two coordinate columns, or an empty list."""
    if plan.site:
        return [table.named("site", plan.site)]
    if plan.layout in ("wide", "per-file"):
        return []
    # In a wide table, "Gauge" and "City" may themselves be sites, above their values.
    for key in (*names.SITE, "id", "code", *names.NAME, *names.AREA):
        if (site := table.find([key])) is None or site not in rest:
            continue
        sample = table.sample(site)
        if not table.mostly(site, r"-?[\d.,]+$") or len(set(sample)) == 1:
            return [site]
        if times_repeat or (key in names.SITE and all(map(str.isdigit, sample))):
            return [site]
    positions = position_columns(table)
    if positions and (times_repeat or "lon" in positions):
        return list(positions.values())
    if plan.layout == "long":
        raise _no_site(table)
    return []


def _counts_rows(table: Table, name: str) -> bool:
    if len(table) < 3 or not table.mostly(name, r"\d+$"):
        return False
    numbers = pd.to_numeric(table.text(name), errors="coerce")
    return bool((numbers.diff()[1:] == 1).all())


def _no_site(table: Table) -> InputError:
    return InputError(
        'Name the column of site ids with `site=`, or give `layout="wide"` if each column is a '
        f'site, or `layout="per-file"` if all are of one site. {table.contents()}'
    )


def _are_variables(table: Table, columns: Sequence[str]) -> bool:
    """Return whether columns are named for variables of one site, rather than for sites."""
    units = {table.units[name] for name in columns if name in table.units}
    if len(units) > 1 or (table.find(names.VARIABLE) and table.find(names.VALUE)):
        return True
    quantities = [names.quantity(name) for name in columns]
    plain = any(names.stem(name) in names.QUANTITY_WORDS for name in columns)
    named = [word for word in quantities if word]
    if len(named) > len(set(named)) == 1 and not plain:  # such as rain_A, rain_B
        return False
    return 2 * len(named) > len(columns) or (plain and len(columns) <= 12)


def _has_labels_beside_numbers(table: Table, columns: Sequence[str]) -> bool:
    numeric = [name for name in columns if table.shows(name, r"^[-+−<>(.,]*\d")]
    others = [name for name in columns if name not in numeric]
    return bool(numeric) and any(read_numbers(table, [name]) is None for name in others)


def _without_summaries(table: Table, columns: Sequence[str]) -> Sequence[str]:
    """Drop a wide table's total and average columns, which are not sites."""
    summaries = list(filter(is_summary, columns))
    if not summaries or len(columns) - len(summaries) < 2:
        return columns
    warn(
        f"Left out {listing(summaries)} of {table.source}, as summing up the other columns. "
        "A site of such a name needs another."
    )
    return [name for name in columns if name not in summaries]


def _wide(
    table: Table,
    columns: Sequence[str],
    steps: Ints,
    times: pd.Index,
    variable: str,
    plan: LayoutOptions,
) -> Observations:
    unit_column, stated = table_unit(table)
    columns = [name for name in columns if name != unit_column] or columns
    columns = _without_summaries(table, columns)
    if plan.layout is None and _has_labels_beside_numbers(table, columns[:10]):
        raise _no_site(table)
    units = pd.Series([unit_of(table, name) for name in columns])
    if units[units != ""].nunique() == 1:
        units[:] = units.max()
    pieces = []
    for unit, sites in units.groupby(units).indices.items():
        piece = read_columns(table, [columns[site] for site in sites], sites[:, None], steps[None])
        pieces.append(replace(piece, name=variable, unit=unit or stated or piece.unit))
    return Observations(
        source=table.source,
        sites=pd.DataFrame(index=pd.Index(columns, dtype="str")),
        times=times,
        pieces=pieces,
        layout="wide table",
        is_ordered=True,
        doubt=" Each column was taken as a site. If one column names the sites, give `site=`; "
        'if each file is one site, `layout="per-file"`.',
    )


def _transposed(table: Table, plan: LayoutOptions, variable: str) -> Observations:
    """Extract the observations from a table with one row per site and one column per time."""
    dated = list(filter(_TIME_LIKE.match, table.columns))
    others = list(filterfalse(_TIME_LIKE.match, table.columns))
    if not (dated and others):
        raise InputError(f"Expected site ids, then a column for each time. {table.contents()}")
    site = table.named("site", plan.site) if plan.site else table.find(names.SITE) or others[0]
    times = read_dates(
        DateTexts(pd.Series(dated), table.spelling, lambda _: f"the top of {table.source}")
    )
    codes, texts = table.distinct(site)
    table, codes, ids = without_blanks(table, codes, pd.Index(texts[site]), "site")
    piece = read_columns(table, dated, codes[None], np.arange(len(dated))[:, None])
    metadata = [name for name in others if name != site]
    return Observations(
        source=table.source,
        sites=attributes(table, metadata).groupby(codes).first().set_axis(ids),
        times=times,
        pieces=[replace(piece, name=variable, unit=table_unit(table)[1] or piece.unit)],
        layout="a row per site",
        doubt=f" The sites were taken from {site}; `site=` names another column.",
    )

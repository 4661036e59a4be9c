"""Define the plan for reading a table as series, and the options that override its parts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stes.io.plans.evidence import earliest
from stes.io.series.units import SharedUnit
from stes.io.tables import terms
from stes.io.tables.cells import DATE_LIKE, PERIOD
from stes.io.tables.positions import position_columns
from stes.io.tables.table import Table
from stes.io.times.columns import TimeColumns, named_time
from stes.io.times.finding import find_time
from stes.runtime import Ints

LAYOUTS = ("long", "wide", "per-file", "transposed")


@dataclass(frozen=True)
class Choices:
    """This holds the options of `read_series` that override parts of a plan."""

    site: str | None = None
    time: str | Sequence[str] | None = None
    layout: str | None = None
    variables: Sequence[str] = ()
    parameter: str | None = None
    value: str | None = None
    keep_flagged: bool = False
    is_whole: bool = False
    """If true, the table is a whole file, so its numbers are evidence. A stream's batch is not."""
    site_tables: Sequence[Table] = ()
    """These come with the table. If they list its columns, then those are sites."""
    combines_repeats: bool = False
    """If true, the user has said how to combine repeated rows, so no label splits them."""

    def time_of(self, table: Table) -> TimeColumns | None:
        """Return the columns that hold a table's times, or None if it has none."""
        if given := self.time or table.known("time"):
            first = given.split(",")[0] if isinstance(given, str) else given[0]
            is_absent = not table.get(first) and (table.is_sheet or position_columns(table))
            return None if is_absent else named_time(table, "time", given)
        if not table.has_header:
            raise table.no_header()
        return earliest(table, find_time(table))

    def is_transposed(self, table: Table) -> bool:
        """Return whether a table has one row per site and one column per time."""
        if self.layout or self.time:
            return self.layout == "transposed"
        dated = list(filter(re.compile(DATE_LIKE).match, table.columns))
        if len(dated) < 2 and not table.find(terms.YEAR):  # but gauges may have numbers like 2011
            years = list(filter(re.compile(PERIOD).match, table.columns))
            return len(years) > 2 and table.has_header and not find_time(table)
        return table.has_header and len(dated) > 1 and not table.find(terms.TIME)


@dataclass(frozen=True, kw_only=True)
class SeriesPlan:
    """This says what each column of a table of observations is."""

    table: Table
    layout: str
    values: Sequence[str]
    """These columns are the variables; or the sites of a wide table, or the times if transposed."""
    time: TimeColumns | None = None
    steps: Ints = field(default_factory=lambda: np.empty(0, int))
    times: pd.Index = field(default_factory=lambda: pd.Index([]))
    """These are the distinct times, and `steps` gives each row's index in them."""
    site: Sequence[str] = ()
    """These columns give the site ids, or are two coordinates. With none, the file is the site."""
    parameter: Sequence[str] = ()
    """These columns say which variable each row's value belongs to."""
    units: dict[str, str] = field(default_factory=dict)
    """This maps each value column to the column of its units, where there is one."""
    shared_unit: SharedUnit | None = None
    attributes: Sequence[str] = ()

    def roles(self) -> dict[str, Sequence[str]]:
        """Return the columns that fill each role, named as the option that overrides it."""
        values = {"wide": "a site in each of", "transposed": "a time in each of"}
        return {
            "time": self.time.columns if self.time else (),
            "site": self.site,
            "parameter": self.parameter,
            values.get(self.layout, "value" if self.parameter else "variables"): self.values,
            "units": list(self.units.values()),
            "site attributes": self.attributes,
        }

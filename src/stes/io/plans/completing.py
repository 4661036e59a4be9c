"""Complete a table that leaves things to the eye: merged cells, and years outside its rows."""

import re

import numpy as np
import pyarrow.compute as pc

from stes.io.tables import names
from stes.io.tables.cells import RECENT_YEAR
from stes.io.tables.numbers import stacked
from stes.io.tables.table import Table
from stes.runtime import warn

_STATED_YEAR = re.compile(
    rf"(?i)\b(?:{'|'.join(names.YEAR)})\W{{1,4}}(\d{{4}})\b|\b(\d{{4}})年\W*$"
)


def completed(table: Table) -> Table:
    """Give each row the labels and the year that a reader of the page would take it to have."""
    if not (table.has_header and len(table)) or table.provider.name:
        return table
    for name in table.columns[:2]:
        table = _filled_down(table, name)
    return table if table.find(names.YEAR + names.DATE) else _with_year(table)


def _filled_down(table: Table, name: str) -> Table:
    """Repeat a year or a place that is written only in the first of its rows."""
    cells = table.cells[name]
    if 2 * cells.null_count <= len(table) or not (cells[0].is_valid and table.following(name)):
        return table
    if not (names.stem(name) in names.YEAR or names.says_place(name)):
        return table
    [inner], whole = table.following(name), table.assign({name: pc.fill_null_forward(cells)})
    if table.count(inner) == len(table) or whole.count(name, inner) < len(table):
        return table  # since it is not what tells the rows apart
    warn(f"Where {name} of {table.source} is blank, it is taken from the row above.")
    return whole


def _with_year(table: Table) -> Table:
    """Take the years from the names of columns, or the year from above the header."""
    part = table.find(names.MONTH + names.WEEK + names.DAY)
    if not part or table.shows(part, r"\d{4}|\d[-/]\d"):
        return table
    years = [name for name in table.columns if re.match(RECENT_YEAR, name)]
    if len(years) > 1 and set(np.abs(np.diff([float(year) for year in years]))) == {1}:
        warn(f"The columns {years[0]} to {years[-1]} of {table.source} are taken as years.")
        rows = table.drop(*years).take(np.tile(np.arange(len(table)), len(years)))
        rows = rows.assign({"year": np.repeat(years, len(table)), "value": stacked(table, years)})
        return rows.take(rows.cells["value"].is_valid().to_numpy())
    stated = {"".join(found) for line in table.comments for found in _STATED_YEAR.findall(line)}
    if len(stated) != 1 or any(
        table.shows(name, r"\d{4}[-/]|[-/]\d{4}") for name in table.columns[:9]
    ):
        return table
    warn(f"Took the year of {table.source} as {min(stated)}, which stands above its header.")
    return table.assign({"year": np.repeat(min(stated), len(table))})

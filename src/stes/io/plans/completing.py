"""Complete a table that leaves things to the eye: merged cells, and labels outside its rows."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stes.io.tables import names, terms
from stes.io.tables.cells import DATE_LIKE, RECENT_YEAR
from stes.io.tables.numbers import stacked
from stes.io.tables.table import Table
from stes.io.times.finding import find_time
from stes.io.times.periods import with_first_days
from stes.runtime import warn

_HAS_TIME = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|(?<!\d)(?:1[89]|2[01])\d\d(?!\d)")
_SPELLED_MONTH = re.compile(rf"(?=[^\W\d])(?:{DATE_LIKE})")
_BLANK = "\0blank"
_STATED_YEAR = re.compile(
    rf"(?i)\b(?:{'|'.join(terms.YEAR)})\W{{1,4}}(\d{{4}})\b|\b(\d{{4}})年\W*$"
)


def completed(table: Table) -> Table:
    """Give each row the labels and the year that a reader of the page would take it to have."""
    if not (table.has_header and len(table)) or table.provider.name:
        return table
    table = _by_site(_with_bare_times(table))
    for name in table.columns[:2]:
        table = _filled_down(table, name)
    return table if table.find(terms.YEAR + terms.DATE) else _with_year(table)


def _with_bare_times(table: Table) -> Table:
    """Reduce names such as "Cases 03-04-2020", X1960 or "Q1 2020" to their times.

    All must have the same words, and no column may hold times, since G2011 could be a gauge.
    """
    by_words = defaultdict(list)
    for name in filter(_HAS_TIME.search, table.columns):
        by_words[re.sub(r"\d+|\*$", "", name)].append(name)
    sets = [(words, dated) for words, dated in by_words.items() if len(dated) > 2]
    if len(sets) != 1:
        return table
    [(words, dated)] = sets
    first = next(filter(_HAS_TIME.search, table.columns))
    if not re.search(r"[^-/. ]", words) or _SPELLED_MONTH.match(first) or find_time(table):
        return table
    written = pd.Series(dated, dtype="str")
    times = with_first_days(written, "")
    if times.equals(written):
        times = written.str.extract(f"({_HAS_TIME.pattern})")[0]
    return table.rename(dict(zip(dated, times, strict=True))) if times.is_unique else table


def _by_site(table: Table) -> Table:
    """Stack a header of two rows, of which one names sites and the other their variables."""
    if not table.headings:
        return table
    sides = [list(dict.fromkeys(side)) for side in zip(*table.headings.values(), strict=True)]
    shares = [np.mean([bool(terms.quantity(name)) for name in side]) for side in sides]
    variable = int(shares[1] > shares[0])
    sites = sides[1 - variable]
    if min(shares) > 0 or max(shares) < 0.25 or len(sites) < 2 or table.find(["site"]):
        return table
    columns = {(pair[1 - variable], pair[variable]): name for name, pair in table.headings.items()}
    padded = table.assign({_BLANK: pa.nulls(len(table), pa.string())})
    own = {name: [columns.get((site, name), _BLANK) for site in sites] for name in sides[variable]}
    rows = table.drop(*table.headings).repeated(len(sites))
    rows = rows.assign({"site": np.repeat(sites, len(table))})
    return rows.assign({name: stacked(padded, parts) for name, parts in own.items()})


def _filled_down(table: Table, name: str) -> Table:
    """Repeat a year or a place that is written only in the first of its rows."""
    cells = table.cells[name]
    if 2 * cells.null_count <= len(table) or not (cells[0].is_valid and table.following(name)):
        return table
    if not (names.stem(name) in terms.YEAR or terms.says_place(name)):
        return table
    [inner], whole = table.following(name), table.assign({name: pc.fill_null_forward(cells)})
    if (np.diff(whole.distinct(name)[0]) < 0).any():  # a heading does not come back
        return table
    if table.count(inner) == len(table) or whole.count(name, inner) < len(table):
        return table  # since it is not what tells the rows apart
    warn(f"Where {name} of {table.source} is blank, it is taken from the row above.")
    return whole


def _with_year(table: Table) -> Table:
    """Take the years from the names of columns, or the year from above the header."""
    part = table.find(terms.MONTH + terms.WEEK + terms.DAY)
    if not part or table.shows(part, r"\d{4}|\d[-/]\d"):
        return table
    years = [name for name in table.columns if re.match(RECENT_YEAR, name)]
    if len(years) > 1 and set(np.abs(np.diff([float(year) for year in years]))) == {1}:
        warn(f"The columns {years[0]} to {years[-1]} of {table.source} are taken as years.")
        rows = table.drop(*years).repeated(len(years))
        rows = rows.assign({"year": np.repeat(years, len(table)), "value": stacked(table, years)})
        return rows.take(rows.cells["value"].is_valid().to_numpy())
    stated = {"".join(found) for line in table.comments for found in _STATED_YEAR.findall(line)}
    dated = (table.shows(name, r"\d{4}[-/]|[-/]\d{4}") for name in table.columns[:9])
    if len(stated) != 1 or any(dated):
        return table
    warn(f"Took the year of {table.source} as {min(stated)}, which stands above its header.")
    return table.assign({"year": np.repeat(min(stated), len(table))})

"""Decide whether a file holds series, events, a site table or something else."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from stes.io.events.intervals import holds_intervals
from stes.io.netcdf import signatures
from stes.io.paths import expand, suffix
from stes.io.plans import events
from stes.io.plans.completing import completed
from stes.io.plans.events import plan_events
from stes.io.plans.headerless import with_evident_names
from stes.io.plans.row_kinds import kind_of_rows
from stes.io.providers.adapting import recognised
from stes.io.tables import names, terms
from stes.io.tables.cells import UNNAMED
from stes.io.tables.files import SUFFIXES, read_tables
from stes.io.tables.positions import SITE_HEADER_NAMES, is_site_table, with_pair
from stes.io.tables.table import Spelling, Table
from stes.io.tables.workbooks import naming_sheets
from stes.io.times.finding import find_time
from stes.model.matrix import holds_matrices

Kind: TypeAlias = Literal["series", "events", "sites", "arff", "intervals", "matrices"]

HEADER_NAMES = {
    "series": SITE_HEADER_NAMES | {*terms.TIME, *terms.YEAR, *terms.MONTH, *terms.VALUE},
    "events": events.HEADER_NAMES,
}
"""A header is the row with most of these names, for each kind of table."""

_OF_A_RECORD = re.compile("start|begin|first|from|since|open|establ|instal|constr|end|last|clos")
"""A date with one of these words in its name may say when a site's record runs."""


def tables_in(
    path: Path,
    spelling: Spelling,
    kind: str | None,
    named: Sequence[str] = (),
    *,
    as_written: bool = False,
) -> list[Table]:
    """Read a file's tables, and recognize their providers.

    The header is sought by the usual names for a `kind` of table, and by those that options name.
    `as_written` says that the user has given the layout, so that no table is reshaped.
    """
    if signatures.is_netcdf(path):
        from stes.io.netcdf import opening, sampling

        data = opening.open_netcdf(path, keep_sentinels=False)
        return [sampling.as_table(data, path, spelling)] if sampling.is_table(data) else []
    usual = HEADER_NAMES[kind] if kind else HEADER_NAMES["series"] | HEADER_NAMES["events"]
    tables = read_tables(path, spelling, usual | set(map(names.stem, named)))
    tables = list(map(recognised, tables))
    if not (as_written or any(map(UNNAMED.match, named))):
        tables = [completed(with_evident_names(table)) for table in tables]
    return list(map(with_pair, tables))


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
    for path in expand(paths, (*SUFFIXES, *signatures.SUFFIXES, ".dly", ".arff")):
        if kind is None and holds_matrices(path):
            return "matrices", None
        if not (kind or spelling.sheet) and (suffix(path) == ".arff" or holds_intervals(path)):
            return "arff" if suffix(path) == ".arff" else "intervals", None
        tables = [] if suffix(path) == ".dly" else tables_in(path, spelling, kind)
        others = [table for table in tables if not lists_sites(table)]
        for table in filter(len, sorted(others, key=len, reverse=True)):
            if table.provider.kind == "events" or (plan := plan_events(table, {})).times:
                with naming_sheets(others):
                    return kind or table.provider.kind or kind_of_rows(table, plan), table
        if not tables or len(others) == len(tables):
            return kind or "series", next(iter(others), None)  # whose reader says what it lacks
    return kind or "sites", None


def lists_sites(table: Table, *, is_beside: bool = False) -> bool:
    """Return whether a table has one row for each site, with no times but those of its record.

    Beside other files (`is_beside`), its ids may go by any usual name, such as `id` or `name`.
    """
    if table.provider.kind == "events" or not (len(table) and is_site_table(table)):
        return False
    if (time := find_time(table)) is None:
        return not plan_events(table, {}).times
    ids = table.find(terms.SITE + (terms.NAME + terms.AREA if is_beside else ()))
    is_of_record = _OF_A_RECORD.search(names.key(time.columns[0])) and not table.find(["type"])
    has_gaps = table.cells[time.columns[0]].null_count > len(table) / 2
    return bool(ids and (is_of_record or has_gaps) and table.count(ids) == len(table))

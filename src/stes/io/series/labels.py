"""A table that gives some of the sites a label."""

from pathlib import Path

import pandas as pd

from stes.io.series.sites import HEADER_NAMES, rows_for
from stes.io.tables.files import read_tables
from stes.io.tables.table import Spelling
from stes.runtime import InputError, counted, listing, warn


def read_labels(path: Path, sites: pd.Index, spelling: Spelling) -> pd.DataFrame:
    """The file's rows for these sites, indexed by site. Its column of ids is found by content."""
    ids = sites.astype("str")
    tables = read_tables(path, spelling, HEADER_NAMES | {"label", "class"})
    found = [rows_for(table, ids) for table in tables]
    rows = pd.concat(found)
    if rows.index.empty:
        raise InputError(
            f"No column of {path.name} has the sites' ids, such as {listing(ids, 3)}. "
            f"{tables[0].contents()}"
        )
    for table, known in zip(tables, found, strict=True):
        if 0 < len(known) < len(table):
            unused = counted(len(table) - len(known), "row")
            warn(f"Left out of {table.source}, for naming no site that has a series: {unused}.")
    return rows.set_axis(sites[ids.get_indexer(rows.index)])

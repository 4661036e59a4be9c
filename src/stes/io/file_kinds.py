"""Detect whether a file holds series, events or other data, for `stes inspect`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from stes.io.events import roles
from stes.io.events.intervals import holds_intervals
from stes.io.netcdf import opening
from stes.io.paths import expand, suffix
from stes.io.providers import catalogues
from stes.io.series import reader
from stes.io.series.sites import is_site_table
from stes.io.tables import names
from stes.io.tables.files import SUFFIXES, read_tables
from stes.io.tables.table import Spelling, Table
from stes.model.matrix import holds_matrices

Kind: TypeAlias = Literal["series", "events", "sites", "arff", "intervals", "matrices"]


def kind_of(paths: Sequence[Path], spelling: Spelling) -> Kind:
    """Return the kind of data in the first file that is not just a site table.

    Parameters
    ----------
    paths
        The files, folders or glob patterns to examine.
    spelling
        The options for parsing the files, such as their encoding.

    Returns
    -------
    "series", "events", "arff", "intervals" or "matrices", or "sites" if all are site tables.
    """
    for path in expand(paths, (*SUFFIXES, *opening.SUFFIXES, ".dly", ".arff")):
        if holds_matrices(path):
            return "matrices"
        if opening.is_netcdf(path) or suffix(path) == ".dly":
            return "series"
        if suffix(path) == ".arff":
            return "arff"
        if holds_intervals(path):
            return "intervals"
        tables = read_tables(path, spelling, reader.HEADER_NAMES | roles.HEADER_NAMES)
        kinds = [_kind_of_table(table) for table in tables]
        if kind := next((kind for kind in kinds if kind in ("series", "events")), None):
            return kind
        if "sites" not in kinds:
            return "series"  # whose reader says what it lacks
    return "sites"


def _kind_of_table(table: Table) -> Kind | None:
    table, catalogue = catalogues.recognise(table)
    found = roles.find_roles(table, {}, catalogue.columns)
    if not found.times:
        return "sites" if is_site_table(table) else None
    if table.find(["type"]) and table.find(["start", "earliest"]):
        return "events"
    if table.find(names.SITE) or table.find(names.VARIABLE):
        return "series"
    is_placed = {"geometry", "lon"} & found.plain.keys() and not table.find(names.NAME)
    return "events" if is_placed or "type" in found.plain or "end" in found.times else "series"

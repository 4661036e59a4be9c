"""`read_series`: observations at sites, from whatever files a user has."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from stes.io import ghcn, grid, netcdf
from stes.io.agencies import recognise
from stes.io.duplicates import WAYS
from stes.io.layouts import LAYOUTS, Plan, observe, observe_transposed
from stes.io.observations import Observations, assemble
from stes.io.paths import Paths, expand, suffix
from stes.io.sites import HEADER_NAMES, is_site_table, with_sites
from stes.io.tables import names
from stes.io.tables.files import SUFFIXES, from_frame, read_tables
from stes.io.tables.table import Spelling, Table, as_texts
from stes.io.tables.where import keep_rows
from stes.io.tables.zones import zone_option
from stes.model.checks import choice
from stes.model.errors import InputError, listing, warn

_HEADER_NAMES = frozenset(names.TIME + names.YEAR + names.MONTH + names.VALUE) | HEADER_NAMES


def read_series(
    paths: Paths | pd.DataFrame,
    *,
    sites: Paths | pd.DataFrame | None = None,
    site: str | None = None,
    time: str | Sequence[str] | None = None,
    variables: str | Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    layout: str | None = None,
    na_values: Any = None,
    duplicates: str | None = None,
    keep_flagged: bool = False,
    keep_sentinels: bool = False,
    date_format: str | None = None,
    timezone: str | None = None,
    calendar: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> xr.Dataset:
    """Read observations at sites: tables, agency downloads, and NetCDF or Zarr stations or grids.

    Parameters
    ----------
    paths
        A file, a folder, a pattern such as "rain/*.csv", several of these, or a DataFrame.
    sites
        A table with a row for each site: its id, `lon` and `lat` or `x` and `y`, and anything else.
    site, time
        The columns of site ids and of times, where their names are not usual ones. A time may be
        several columns: a date and a time of day, or year, month, day, hour and minute.
    variables
        Read only these.
    where
        Keep only some rows, or some levels of a NetCDF file, as in `read_events`.
    layout
        "long" (a column names the sites), "wide" (a column for each site), "per-file" (each file
        or sheet is one site) or "transposed" (a column for each time). By default the columns'
        names decide.
    na_values
        Numbers or words that mean missing, besides blanks, NA and the like.
    duplicates
        What to make of different values for one site and time: "mean", "min", "max", "sum",
        "first", "last" or "missing". By default they are an error. Exact repeats count once,
        except in a sum.
    keep_flagged
        Keep the values that an agency flags as faulty, presumed or accumulated.
    keep_sentinels
        Keep an undeclared -9999 or the like. By default it is missing if far from all other values.
    date_format
        The dates' form, such as "%d/%m/%Y", or "excel", "unix" or "unix_ms" for numbers.
    timezone
        Times that state a zone become UTC, or else this zone's standard time, in which days are
        then counted. Times that state none are left as they are, unless mixed with zoned ones:
        then they are taken to be in this zone.
    calendar
        The CF calendar of a table's dates, such as "360_day".
    decimal
        "." or ",", where numbers such as 1,234 leave doubt.
    encoding
        Of text that is not UTF-8, such as "cp1252".
    sheet
        Read only this sheet of a workbook.

    Returns
    -------
    A Dataset with the dimensions (site, time), and the times as found, sorted. Site attributes are
    coordinates. A variable holds floats with NaN, or labels with None; that of a wide table is
    called `value`. Values in different units are different variables. A censored cell such as `<1`
    is NaN, and lies strictly between the coordinates `<variable>_low` and `<variable>_high`. NetCDF
    and Zarr data of more than 200 MB stays on disk, as Dask arrays.

    Examples
    --------
    >>> table = pd.DataFrame({"site": ["007", "008"], "date": "31.01.2024", "rain": ["2,5", "<1"]})
    >>> series = read_series(table)
    >>> series["rain"].values, series["rain_high"].values.ravel()
    (array([[2.5], [nan]]), array([nan,  1.]))
    """
    spelling = Spelling(
        encoding=encoding,
        sheet=sheet,
        decimal=decimal,
        date_format=date_format,
        timezone=timezone,
        calendar=calendar,
        na_values=as_texts(na_values),
    )
    zone_option(timezone)
    plan = Plan(site, time, layout and choice("layout", layout, LAYOUTS), as_texts(variables))
    duplicates = duplicates and choice("duplicates", duplicates, WAYS)
    site_files = [] if sites is None or isinstance(sites, pd.DataFrame) else expand(sites, SUFFIXES)
    site_tables = (
        [from_frame(sites, spelling, "the site table")] if isinstance(sites, pd.DataFrame) else []
    )
    site_tables += [table for path in site_files for table in _site_tables(path, spelling)]

    tables = [from_frame(paths, spelling)] if isinstance(paths, pd.DataFrame) else []
    arrays: dict[str, xr.Dataset] = {}
    sources: list[Observations] = []
    files = (
        []
        if isinstance(paths, pd.DataFrame)
        else expand(paths, (*SUFFIXES, *netcdf.SUFFIXES, ".dly"))
    )
    expected = _HEADER_NAMES | {names.stem(name) for name in (*as_texts(site), *as_texts(time))}
    for path in files:
        if netcdf.is_netcdf(path):
            arrays[str(path)] = netcdf.standardise(
                netcdf.open_netcdf(path),
                str(path),
                site=site,
                time=next(iter(as_texts(time)), None),
                variables=plan.variables,
                where=where,
            )
        elif suffix(path) == ".dly":
            if where:
                raise InputError(
                    f"`where=` chooses among the rows of a table, which {path} is not."
                )
            sources.append(ghcn.read_dly(path, keep_flagged))
        elif _is_station_list(path):
            site_tables.append(ghcn.read_station_list(path, spelling))
        else:
            tables += read_tables(path, spelling, expected)

    observed, listed = _observe_all(
        tables, plan, where or {}, keep_flagged, needed=not (arrays or sources)
    )
    sources += observed
    site_tables = site_tables or listed
    is_large = sum(data.nbytes for data in arrays.values()) > grid.LAZY_BYTES
    if any(map(grid.is_grid, arrays.values())) or (
        is_large and not sources and all("obs" not in data.dims for data in arrays.values())
    ):
        if sources:
            raise InputError(f"A grid cannot be read together with {sources[0].source}.")
        series = grid.join(arrays, plan.variables, spelling.na_values, keep_sentinels)
        return with_sites(grid.stack(series) if grid.is_grid(series) else series, site_tables)
    sources += [
        grid.observe_stations(data, name, spelling.na_values) for name, data in arrays.items()
    ]
    series = assemble(
        sources,
        variables=plan.variables,
        duplicates=duplicates,
        timezone=timezone,
        keep_sentinels=keep_sentinels,
    )
    return with_sites(series, site_tables)


def _is_station_list(path: Path) -> bool:
    return path.name.lower().startswith("ghcnd-stations.txt")


def _site_tables(path: Path, spelling: Spelling) -> list[Table]:
    if _is_station_list(path):
        return [ghcn.read_station_list(path, spelling)]
    tables = read_tables(path, replace(spelling, sheet=None), HEADER_NAMES)
    return [table for table in tables if is_site_table(table)] or tables[:1]


def _observe_all(
    tables: Sequence[Table], plan: Plan, where: Mapping[str, Any], keep_flagged: bool, needed: bool
) -> tuple[list[Observations], list[Table]]:
    """The observations in the tables that have times, and the site tables among the others."""
    timed, site_tables, skipped = [], [], []
    for table in tables:
        if not len(table):
            skipped.append(table)
        elif plan.is_transposed(table) or plan.time_of(table):
            timed.append(table)
        elif is_site_table(table):
            site_tables.append(table)
        elif table.is_sheet:
            skipped.append(table)
        else:
            raise _no_time(table)
    if needed and not timed:
        raise _no_time(tables[0]) if tables else InputError("No file holds observations.")
    if skipped:
        warn(f"Found no observations in {listing([table.source for table in skipped])}.")

    sources = []
    for table, variable in zip(timed, _variable_names(timed), strict=True):
        table, agency = recognise(keep_rows(table, where), keep_flagged)
        if len(table):
            time = None if plan.is_transposed(table) else plan.time_of(table)
            found = (
                observe(table, time, plan, variable)
                if time
                else observe_transposed(table, plan, variable)
            )
            sources.append(replace(found, layout=agency or found.layout))
    if needed and not sources:
        raise InputError("No row is left to read" + (" after `where=`." if where else "."))
    return sources, site_tables


def _no_time(table: Table) -> InputError:
    if not len(table):
        return InputError(f"{table.source} has a header but no rows.")
    if is_site_table(table):
        return InputError(
            f"{table.source} lists sites but no times. Give it as `sites=` beside the files of "
            f"observations, or name its time column with `time=`. {table.contents()}"
        )
    return InputError(f"Name the column of times with `time=`. {table.contents()}")


def _variable_names(tables: Sequence[Table]) -> list[str]:
    """What wide tables hold: "value", unless their files or sheets name different quantities."""
    found = [names.quantity(table.title) for table in tables]
    if len(set(found)) > 1 and all(found):
        return [str(name) for name in found]
    return ["value"] * len(tables)

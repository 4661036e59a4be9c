"""Read time series at sites from tables, agency downloads, NetCDF and Zarr."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from stes.io.netcdf import grid, opening, sampling, signatures
from stes.io.netcdf.axes import standardise
from stes.io.paths import Paths, expand, suffix
from stes.io.plans.kinds import lists_sites, tables_in
from stes.io.plans.series import plan_series
from stes.io.plans.series_plan import LAYOUTS, Choices
from stes.io.providers import ghcn
from stes.io.providers.adapting import recognised, report_flagged
from stes.io.series.duplicates import DUPLICATE_RULES
from stes.io.series.layouts import ONE_SITE, observe
from stes.io.series.observations import Observations, assemble
from stes.io.series.sites import with_sites, without_total
from stes.io.series.titles import site_titles
from stes.io.series.yearbooks import has_only_months
from stes.io.tables import terms
from stes.io.tables.files import SUFFIXES, from_frame, from_site_frame, read_tables
from stes.io.tables.positions import SITE_HEADER_NAMES, is_site_table, with_positions
from stes.io.tables.table import Spelling, Table, as_texts
from stes.io.tables.where import keep_rows
from stes.io.tables.workbooks import naming_sheets
from stes.io.times.zones import zone_option
from stes.model import choice
from stes.runtime import InputError, listing, warn


def read_series(
    paths: Paths | pd.DataFrame,
    *,
    sites: Paths | pd.DataFrame | None = None,
    site: str | None = None,
    time: str | Sequence[str] | None = None,
    parameter: str | None = None,
    value: str | None = None,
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
    header: int | str | Sequence[str] | None = None,
) -> xr.Dataset:
    """Read observations at sites: tables, agency downloads, and NetCDF or Zarr stations or grids.

    Parameters
    ----------
    paths
        A file, a folder, a pattern such as "rain/*.csv", several of these, or a DataFrame.
    sites
        A file or DataFrame with one row per site: its id, `lon` and `lat` or `x` and `y`, and any
        other metadata. Shapes can take the place of coordinates, and count by their centroids.
    site, time
        The columns of site ids and of times, where their names are not usual ones. Each may be
        several columns, as in "state,county", "date,hour" or "year,month,day".
    parameter, value
        In a table with a row for each measurement, the column that says which variable it is of,
        and the column of its value.
    variables
        The variables to read. The default is all of them.
    where
        Keep only some rows, or some levels of a NetCDF file, as in `read_events`.
    layout
        "long" (a column names the sites), "wide" (a column for each site), "per-file" (each file
        or sheet is one site) or "transposed" (a column for each time). By default the columns'
        names and contents decide.
    na_values
        Missing-value codes, as numbers or words, in addition to blanks, NA and the like.
    duplicates
        How to combine conflicting values for one site and time: "mean", "min", "max", "sum",
        "first", "last" or "missing". By default they are an error. Exact repeats count once,
        except in a sum.
    keep_flagged
        Keep the values that an agency flags as faulty, presumed or accumulated.
    keep_sentinels
        Keep undeclared missing-value codes such as -9999, which by default become missing if they
        lie far from all other values. Also keep values outside a NetCDF `valid_range`.
    date_format
        A strptime format such as "%d/%m/%Y", or for numbers "excel", "unix", "unix_ms" or "number".
    timezone
        Times that state a zone become UTC, or else this zone's standard time, in which days are
        then counted. Times that state none are left as they are, unless mixed with zoned ones:
        then they are taken to be in this zone.
    calendar
        The CF calendar of a table's dates, such as "360_day".
    decimal
        The decimal separator, "." or ",". It is needed only if numbers such as 1,234 are ambiguous.
    encoding
        The encoding of text files that are not UTF-8, such as "cp1252".
    sheet
        Read only this sheet of a workbook, or this file of a zip archive.
    header
        The line number of the header, or names for the columns, which replace any in the file.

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
        header=header,
        decimal=decimal,
        date_format=date_format,
        timezone=timezone,
        calendar=calendar,
        na_values=as_texts(na_values),
    )
    zone_option(timezone)
    choices = Choices(
        site=site,
        time=time,
        layout=layout and choice("layout", layout, LAYOUTS),
        variables=as_texts(variables),
        parameter=parameter,
        value=value,
        keep_flagged=keep_flagged,
        is_whole=True,
        site_tables=() if sites is None else site_tables(sites, spelling),
        combines_repeats=duplicates is not None,
    )
    duplicates = duplicates and choice("duplicates", duplicates, DUPLICATE_RULES)
    found = _Inputs(choices, spelling, where or {}, keep_sentinels)
    if isinstance(paths, pd.DataFrame):
        found.tables.append(recognised(from_frame(paths, spelling)))
    else:
        for path in expand(paths, (*SUFFIXES, *signatures.SUFFIXES, ".dly")):
            found.add(path)
    report_flagged(found.flagged, "GHCN-Daily")
    with naming_sheets(found.tables):
        found.observe_tables()
    found.name_lone_stations()
    listed = found.choices.site_tables

    if found.stays_in_arrays():
        series = grid.join(found.arrays, choices.variables, spelling.na_values, keep_sentinels)
        return with_sites(grid.stack(series) if grid.is_grid(series) else series, listed)
    stations = [
        grid.observe_stations(data, name, spelling.na_values) for name, data in found.arrays.items()
    ]
    with naming_sheets(found.tables):
        series = assemble(
            found.sources + stations,
            variables=choices.variables,
            duplicates=duplicates,
            timezone=timezone,
            keep_sentinels=keep_sentinels,
            is_whole=True,
        )
    return with_sites(series if stations else without_total(series), listed)


@dataclass
class _Inputs:
    """This collects the input files' tables, site tables and arrays while they are read."""

    choices: Choices
    spelling: Spelling
    where: Mapping[str, Any]
    keep_sentinels: bool
    tables: list[Table] = field(default_factory=list)
    site_tables: list[Table] = field(default_factory=list)
    arrays: dict[str, xr.Dataset] = field(default_factory=dict)
    sources: list[Observations] = field(default_factory=list)
    flagged: int = 0

    def add(self, path: Path) -> None:
        site, time = self.choices.site, as_texts(self.choices.time)
        if signatures.is_netcdf(path):
            data = opening.open_netcdf(path, self.keep_sentinels)
            if sampling.is_table(data):
                self.tables.append(sampling.as_table(data, path, self.spelling))
                return
            self.arrays[str(path)] = standardise(
                data,
                str(path),
                site=site,
                time=next(iter(time), None),
                variables=self.choices.variables,
                where=self.where,
            )
        elif suffix(path) == ".dly":
            if self.where:
                raise InputError(f"`where=` picks rows of a table, and {path} is no table.")
            source, flagged = ghcn.read_dly(path, self.choices.keep_flagged)
            self.sources.append(source)
            self.flagged += flagged
        elif _is_station_list(path):
            self.site_tables += site_tables(path, self.spelling)
        else:
            named, is_wide = [*as_texts(site), *time], self.choices.layout in ("wide", "transposed")
            self.tables += tables_in(path, self.spelling, "series", named, as_written=is_wide)

    def observe_tables(self) -> None:
        timed, skipped = [], []
        is_beside = len(self.tables) + len(self.arrays) + len(self.sources) > 1
        for table in self.tables:
            if not self.choices.time and lists_sites(table, is_beside=is_beside):
                self.site_tables.append(with_positions(table))
            elif len(table) and (self.choices.is_transposed(table) or self.choices.time_of(table)):
                timed.append(table)
            elif is_site_table(table):
                self.site_tables.append(with_positions(table))
            elif table.is_sheet or not len(table):
                skipped.append(table.source)
            else:
                raise _no_time(table)
        if not (timed or self.sources or self.arrays):
            raise _no_time([*self.tables, *self.site_tables][0])
        if skipped:
            warn(f"Found no observations in {listing(skipped)}.")
        self.choices = replace(
            self.choices, site_tables=self.choices.site_tables or self.site_tables
        )
        titles = site_titles({table.source: table.title for table in timed})
        if is_one_site := _are_variables_of_a_site(timed) and not self.choices.layout:
            self.choices = replace(self.choices, layout="per-file")
            titles = {source: Path(source.split(", sheet ")[0]).stem for source in titles}
        for whole, variable in zip(timed, _variable_names(timed), strict=True):
            title = titles[whole.source]
            table = whole if title == whole.title else replace(whole, title=title)
            if len(table := keep_rows(table, self.where)):
                source = observe(plan_series(table, self.choices), variable)
                self.sources.append(_called(source, whole.title) if is_one_site else source)
        sheets = {each.layout: each.source for each in self.sources if ", sheet " in each.source}
        if len(sheets) > 1:
            found = ", but ".join(f"{source} is read as {how}" for how, source in sheets.items())
            raise InputError(f"The sheets are not of one layout: {found}.")
        if not self.choices.layout:
            _check_alike([each for each in self.sources if ", sheet " in each.source])
        if not (self.sources or self.arrays):
            raise InputError("No row is left to read" + (" after `where=`." if self.where else "."))

    def name_lone_stations(self) -> None:
        """Give distinct ids to NetCDF stations that are named only by their file."""
        stems = {
            source: Path(source).stem
            for source, data in self.arrays.items()
            if list(data.indexes.get("site", ())) == [Path(source).stem]
        }
        for source, title in site_titles(stems).items():
            self.arrays[source] = self.arrays[source].assign_coords(site=[title])

    def stays_in_arrays(self) -> bool:
        """Return whether the data is a grid, or too large to merge value by value."""
        arrays = self.arrays.values()
        if any(map(grid.is_grid, arrays)):
            if self.sources or not all(map(grid.is_grid, arrays)):
                raise InputError("A grid cannot be read together with stations. Read them apart.")
            return True
        return grid.is_large(arrays) and not self.sources


def _check_alike(sheets: Sequence[Observations]) -> None:
    """Refuse to take sheets for sites if they have few variables in common, as chapters do."""
    named = [{piece.name for piece in each.pieces} for each in sheets if each.layout == ONE_SITE]
    if len(named) > 1 and 10 * len(set.intersection(*named)) < min(map(len, named)) > 2:
        raise InputError(
            'The sheets have no variables in common. If each is a site, give `layout="per-file"`.'
        )


def _is_station_list(path: Path) -> bool:
    return path.name.lower().startswith("ghcnd-stations.txt")


def site_tables(sites: Paths | pd.DataFrame, spelling: Spelling) -> list[Table]:
    """Read the site metadata tables given in the `sites` option of `read_series`.

    Parameters
    ----------
    sites
        A file, a folder, a glob pattern, several of these, a DataFrame or a GeoDataFrame.
    spelling
        The options for parsing the files, such as their encoding.

    Returns
    -------
    One table for each file or sheet that lists sites.
    """
    if isinstance(sites, pd.DataFrame):
        return [with_positions(from_site_frame(sites, spelling, "the site table"))]
    found = []
    for path in expand(sites, SUFFIXES):
        if _is_station_list(path):
            found.append(ghcn.read_station_list(path, spelling))
        else:
            tables = read_tables(
                path, replace(spelling, sheet=None, header=None), SITE_HEADER_NAMES
            )
            found += map(with_positions, list(filter(is_site_table, tables)) or tables[:1])
    return found


def _no_time(table: Table) -> InputError:
    if not len(table):
        return InputError(f"{table.source} has a header but no rows.")
    if is_site_table(table):
        return InputError(
            f"{table.source} lists sites but no times. Give it as `sites=` beside the files of "
            f"observations, or name its time column with `time=`. {table.contents()}"
        )
    if table.find(terms.MONTH) and table.find(terms.DAY):
        return InputError(
            f"{table.source} has months and days but no year. Add a column for the year, or name "
            f"the time with `time=`. {table.contents()}"
        )
    return InputError(
        'Name the column of times with `time=` or, for events, with `columns={"start": "NAME"}`. '
        + table.contents()
    )


def _are_variables_of_a_site(tables: Sequence[Table]) -> bool:
    """Return whether sheets are named for quantities, and each holds one site's record of it."""
    quantities = [word for table in tables if (word := terms.quantity(table.title))]
    if not (all(table.is_sheet for table in tables) and 2 * len(quantities) >= len(tables) > 1):
        return False
    if all(len(table.columns) == 2 for table in tables):
        return len({table.columns[-1] for table in tables}) == len(tables)
    return len(set(quantities)) > 1 and all(map(has_only_months, tables))


def _called(found: Observations, title: str) -> Observations:
    """Name the values that have no name of their own after their sheet."""
    pieces = [replace(each, name=title) if each.name == "value" else each for each in found.pieces]
    return replace(found, pieces=pieces)


def _variable_names(tables: Sequence[Table]) -> list[str]:
    """Name each wide table's variable: "value", unless file names give distinct quantities."""
    found = [terms.quantity(table.title) for table in tables]
    if len(set(found)) > 1 and all(found):
        return [str(name) for name in found]
    return ["value"] * len(tables)

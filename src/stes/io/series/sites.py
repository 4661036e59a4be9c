"""Read the sites' metadata from a data table or a separate site table."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd
import xarray as xr

from stes.io.series.observations import wrap
from stes.io.tables import terms
from stes.io.tables.cells import UNNAMED
from stes.io.tables.numbers import infer_column
from stes.io.tables.positions import coordinates, position_columns
from stes.io.tables.table import Table
from stes.model import placeholders
from stes.model.space import PLACE_COLUMNS, check_lonlat, place_columns
from stes.runtime import InputError, counted, listing, warn

_SAYS_TOTAL = re.compile(r"(?i)total|nation|\ball\b|wide|world")
_TIMES_SUMMED = 100


def attributes(table: Table, columns: Sequence[str]) -> pd.DataFrame:
    """Parse columns as site metadata, giving coordinates and names their standard labels."""
    found = {}
    roles = {column: role for role, column in position_columns(table).items()}
    for column in columns:
        if column in roles:
            found[roles[column]] = coordinates(table, roles[column], column)
        elif column == table.find(terms.NAME):
            found["name"] = table.text(column)
        elif not UNNAMED.fullmatch(column):
            found[column.replace("/", " ")] = infer_column(table, column)  # NetCDF allows no slash
    return pd.DataFrame(found, index=range(len(table))).dropna(axis=1, how="all")


def with_sites(series: xr.Dataset, tables: Sequence[Table]) -> xr.Dataset:
    """Attach site tables' metadata to a Dataset, overriding that from the data files."""
    ids = series.indexes["site"].astype("str")
    if tables:
        known = pd.concat([rows_for(table, ids) for table in tables])
        source = listing([table.source for table in tables])
        if known.index.empty:
            raise InputError(
                f"No column of {source} has the sites' ids, such as {listing(ids, 3)}. "
                f"{tables[0].contents()}"
            )
        _check_one_place(known, source)
        if len(absent := ids.difference(known.index, sort=False)):
            warn(f"{source} has no row for {counted(len(absent), 'site')}: {listing(absent)}.")
        known = known.groupby(level=0).first().reindex(ids)
        if not {"lon", "x"} & {*known, *series.coords}:
            warn(f"No columns are named lon and lat, or x and y. {tables[0].contents()}")
        for name in known.columns.difference([*series.data_vars, *series.dims], sort=False):
            values = known[name]
            if name in series.coords and series[name].dims == ("site",):
                values = values.where(values.notna(), series[name].values)
            series = series.assign_coords({name: wrap("site", values.to_numpy())})
    series = _without_placeholders(series)
    if "lon" in series.coords and "lat" in series.coords:
        check_lonlat(series["lon"].values, series["lat"].values)
    return series


def without_total(series: xr.Dataset) -> xr.Dataset:
    """Leave out a site that is the sum of all the others, as a country is among its regions."""
    for array in islice(series.values(), 5 if series.sizes["site"] > 3 else 0):
        if (values := array.values[:, -_TIMES_SUMMED:]).dtype.kind != "f":
            continue
        site = int(np.nansum(values, axis=1).argmax())
        name, shown = str(series.indexes["site"][site]), values[site] > 0
        is_sum = np.isclose(2 * values[site], np.nansum(values, axis=0), rtol=0.005)[shown]
        least = 1 if _SAYS_TOTAL.search(name) else 10  # so that it is no accident
        if len(set(values[site][shown])) >= least and is_sum.mean() >= 0.9:
            warn(f"Left out {name}, which is the sum of the other sites. It can be read by itself.")
            return series.drop_isel(site=site)
    return series


def _without_placeholders(series: xr.Dataset) -> xr.Dataset:
    """Blank the position of each site that has a placeholder, such as 0, for a coordinate."""
    axes = {name: series[name].values for name in place_columns(series.coords)}
    if "row" in series.coords or not all(axis.ndim == 1 for axis in axes.values()):
        return series
    found = [placeholders(axis.astype(float), degrees="lon" in axes) for axis in axes.values()]
    if not (unknown := np.any(found, axis=0)).any():
        return series
    sites = listing(series.indexes["site"][unknown])
    warn(f"Took the position of {sites} as unknown: a coordinate is a placeholder, such as 0.")
    return series.assign_coords(
        {name: wrap("site", np.where(unknown, np.nan, axis)) for name, axis in axes.items()}
    )


def rows_for(table: Table, ids: pd.Index) -> pd.DataFrame:
    """Return a table's rows for the site ids, joining on the column that matches the most."""
    usual = table.find(terms.SITE + terms.AREA + terms.NAME)
    positions = position_columns(table).values()
    columns = [name for name in table.columns if name not in positions]
    columns = [name for name in columns if not table.is_binary(name)]
    matches = {name: _match(table.text(name), ids) for name in columns}
    best = max(matches, key=lambda name: (matches[name].nunique(), name == usual), default=None)
    if best is None:
        return pd.DataFrame()
    rows = matches[best].notna().to_numpy()
    others = [name for name in (*columns, *positions) if name != best]
    return attributes(table.take(rows), others).set_axis(matches[best][rows])


def _match(texts: pd.Series, ids: pd.Index) -> pd.Series:
    """Match texts to site ids, ignoring case and leading zeros where that is unambiguous."""
    free = ids.difference(texts.dropna())
    loose = pd.Series(free, free.str.lstrip("0").str.casefold())
    loose = loose[~loose.index.duplicated(keep=False)]
    exact = texts.where(texts.isin(ids))
    return exact.fillna(texts.str.lstrip("0").str.casefold().map(loose).astype("str"))


def _check_one_place(known: pd.DataFrame, source: str) -> None:
    places = known.filter(PLACE_COLUMNS).groupby(level=0).nunique()
    if len(moved := places.index[(places > 1).any(axis=1)]):
        raise InputError(
            f"{source} gives several positions for {listing(moved)}. Keep one row each."
        )

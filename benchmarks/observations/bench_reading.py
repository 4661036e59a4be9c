"""Each reader, on a file that is written first."""

from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import xarray as xr

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import Feature, Peer, Row, floor, tenfold
from benchmarks.inputs import episodes, gauge_rain, regions, reports, weather


def long_table(sites: int, days: int) -> tuple[pa.Table, np.ndarray]:
    """Daily rain, site by site, and the same as a site-by-time array."""
    rng = np.random.default_rng(0)
    rain = (rng.gamma(0.5, 8, (sites, days)) * (rng.random((sites, days)) < 0.4)).round(1)
    ids = pa.array([f"US{site:09}" for site in range(sites)])
    columns = {
        "station": ids.take(np.repeat(np.arange(sites), days)),
        "date": np.tile(np.datetime64("1990-01-01") + np.arange(days), sites),
        "prcp": rain.ravel(),
    }
    return pa.table(columns), rain


def bench_long_csv():
    """The target is twice the time of Arrow's bare read, plus a second."""
    table, rain = long_table(1_000, 10_000)
    prcp = table["prcp"].cast(pa.string()).to_pandas()
    prcp[::1000] = "<0.1"
    forms = {
        "long CSV, 10 million rows": table,
        "the same, rows shuffled": table.take(np.random.default_rng(0).permutation(len(table))),
        "the same, with bounds such as <0.1": table.set_column(2, "prcp", pa.array(prcp)),
    }
    for workload, form in forms.items():
        pyarrow.csv.write_csv(form, "long.csv", pyarrow.csv.WriteOptions(quoting_style="none"))
        assert (stes.read_series("long.csv")["prcp"].to_numpy() == rain)[:, 1:1000].all()
        arrow = timed(partial(pyarrow.csv.read_csv, "long.csv"), repeats=3, budget=10)
        cost = measure(partial(stes.read_series, "long.csv"), repeats=3, budget=10)
        baseline = "floor: PyArrow parses it"
        yield Row("read_series", workload, cost, baseline, arrow, most_seconds=2 * arrow + 1)


def reader(read, make, unit):
    """Makes the rows of one reader, whose files are `write(make(size), path)`."""

    def rows(name, size, suffix, write, peer):
        def build(size):
            write(make(size), path := Path(f"{name} {size}{suffix}"))
            return path

        return tenfold(unit, build, size, Feature(f"{read.__name__}, {name}", read, peer))

    return rows


def parsing(library, parse):
    return floor(f"{library} parses it", parse)


def wide(rain):
    return rain["rain"].to_pandas().T


def write_per_site(rain, folder):
    folder.mkdir()
    for site, values in wide(rain).items():
        values.rename("rain").to_csv(folder / f"{site}.csv")


def write_dly(rain, path):
    with path.open("w") as file:
        for site, values in (10 * wide(rain)).round().fillna(-9999).astype(int).items():
            for month, days in values.resample("MS"):
                slots = "".join(f"{value:5}  7" for value in days) + "-9999   " * (31 - len(days))
                print(f"{site:0>11}{month:%Y%m}PRCP{slots}", file=file)


def write_long(rain, path):
    stes.write_table(wide(rain).stack().rename("rain").reset_index(), path)


def write_wide(rain, path):
    stes.write_table(wide(rain), path, index=True)


def write_transposed(rain, path):
    wide(rain).T.to_csv(path)


def write_workbook(rain, path):
    wide(rain).to_excel(path)


def write_zarr(rain, path):
    rain.to_zarr(path, zarr_format=2)


def long_csv(path):
    return pivoted(pd.read_csv(path, parse_dates=["time"]))


def long_parquet(path):
    return pivoted(pd.read_parquet(path))


def pivoted(table):
    return table.pivot(index="site", columns="time", values="rain")


def wide_csv(path):
    return pd.read_csv(path, index_col=0, parse_dates=True).T


def csv_folder(folder):
    return pd.concat(map(wide_csv, sorted(folder.iterdir())))


def workbook(path):
    return pd.read_excel(path, index_col=0, engine="calamine").T


def bench_series():
    rows = reader(stes.read_series, gauge_rain, "gauges by 6 years")
    for *file, library, read in (
        ("long CSV", 100, ".csv", write_long, "pandas", long_csv),
        ("wide CSV", 200, ".csv", write_wide, "pandas", wide_csv),
        ("transposed", 100, ".csv", write_transposed, "pandas", partial(pd.read_csv, index_col=0)),
        ("a CSV for each site", 20, "", write_per_site, "pandas", csv_folder),
        ("Parquet", 100, ".parquet", write_long, "pandas", long_parquet),
        ("Excel", 8, ".xlsx", write_workbook, "pandas", workbook),
        ("NetCDF", 200, ".nc", xr.Dataset.to_netcdf, "xarray", xr.load_dataarray),
        ("Zarr", 200, ".zarr", write_zarr, "xarray", partial(xr.load_dataarray, engine="zarr")),
    ):
        yield from rows(*file, Peer(library, read, lambda ours: ours.to_dataarray()[0]))
    fields = partial(pd.read_fwf, widths=[11, 4, 2, 4] + [5, 3] * 31, header=None)
    yield from rows("GHCN-Daily", 20, ".dly", write_dly, parsing("pandas", fields))


def bench_grids():
    """These grids are small enough to be loaded at once."""
    for read in stes.read_grid, stes.read_series:
        rows = reader(read, weather, "steps of 90 by 120 cells")
        loading = parsing("xarray", xr.load_dataset)
        yield from rows("NetCDF grid", 200, ".nc", xr.DataArray.to_netcdf, loading)


def outlines_from_csv(path):
    return gpd.GeoSeries.from_wkt(pd.read_csv(path, parse_dates=["start", "end"])["geometry"])


def bench_events():
    to_json = partial(pd.DataFrame.to_json, orient="records", date_format="iso")
    to_excel, write = partial(pd.DataFrame.to_excel, index=False), stes.write_table
    rows = reader(stes.read_events, reports, "points")
    for *file, library, parse in (
        ("CSV", 100_000, ".csv", write, "pandas", partial(pd.read_csv, parse_dates=["start"])),
        ("Parquet", 100_000, ".parquet", write, "pandas", pd.read_parquet),
        ("JSON", 10_000, ".json", to_json, "pandas", pd.read_json),
        ("Excel", 2_000, ".xlsx", to_excel, "pandas", partial(pd.read_excel, engine="calamine")),
        ("GeoJSON", 3_000, ".geojson", write, "GeoPandas", gpd.read_file),
        ("GeoPackage", 10_000, ".gpkg", write, "GeoPandas", gpd.read_file),
    ):
        yield from rows(*file, parsing(library, parse))
    copying = floor("pandas copies it", pd.DataFrame.copy)
    yield from tenfold(
        "points", reports, 100_000, Feature("event_table", stes.event_table, copying)
    )


def write_features(table, path):
    """With times as text, since a shapefile holds no time of day."""
    table.astype({"start": str, "end": str}).set_crs(3857).to_file(path)


def bench_outlines():
    rows = reader(stes.read_events, regions, "regions of about 66 outlines")
    for name, suffix, write, parse in (
        ("CSV with WKT", ".csv", stes.write_table, outlines_from_csv),
        ("GeoParquet", ".parquet", stes.write_table, gpd.read_parquet),
        ("shapefile", ".shp", write_features, gpd.read_file),
        ("FlatGeobuf", ".fgb", write_features, gpd.read_file),
    ):
        yield from rows(name, 40, suffix, write, parsing("GeoPandas", parse))


def write_intervals(table, path):
    start, end = table[["start", "end"]].to_numpy().astype("M8[h]").astype(int).T
    columns = table[["case", "type"]].assign(start=start, end=end)
    columns.to_csv(path, sep=" ", header=False, index=False)


def bench_intervals():
    rows = reader(stes.read_intervals, episodes, "cases of 8 intervals")
    parse = partial(pd.read_csv, sep=" ", header=None)
    yield from rows("four columns", 5_000, ".txt", write_intervals, parsing("pandas", parse))

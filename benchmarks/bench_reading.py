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
        arrow = timed(partial(pyarrow.csv.read_csv, "long.csv"), repeats=3)
        cost = measure(partial(stes.read_series, "long.csv"), repeats=3)
        baseline = "floor: PyArrow parses it"
        yield Row("read_series", workload, cost, baseline, arrow, most_seconds=2 * arrow + 1)


def reading(name, read, workload, make, size, suffix, write, peer):
    """The row of one reader, whose file is `write(make(size), path)`."""

    def build(size):
        write(make(size), path := Path(f"{name} {size}{suffix}"))
        return path

    return tenfold(workload, build, size, Feature(name, read, peer))


def wide(rain):
    return rain["rain"].to_pandas().T


def long(rain):
    return wide(rain).stack().rename("rain").reset_index()


def write_per_site(rain, folder):
    folder.mkdir()
    for site, values in wide(rain).items():
        values.rename("rain").to_csv(folder / f"{site}.csv")


def write_dly(rain, path):
    with path.open("w") as file:
        for site, values in (10 * wide(rain)).round().fillna(-9999).astype(int).items():
            for month, days in values.resample("MS"):
                slots = "".join(f"{value:5}  7" for value in days).ljust(31 * 8, "#")
                print(f"{site:0>11}{month:%Y%m}PRCP{slots.replace('#' * 8, '-9999   ')}", file=file)


def pivoted(table):
    return table.pivot(index="site", columns="time", values="rain")


def wide_csv(path):
    return pd.read_csv(path, index_col=0, parse_dates=True).T


SERIES = {
    "long CSV": (
        *(100, ".csv", lambda rain, path: stes.write_table(long(rain), path)),
        ("pandas", lambda path: pivoted(pd.read_csv(path, parse_dates=["time"]))),
    ),
    "wide CSV": (
        *(200, ".csv", lambda rain, path: stes.write_table(wide(rain), path, index=True)),
        ("pandas", wide_csv),
    ),
    "transposed CSV": (
        *(100, ".csv", lambda rain, path: wide(rain).T.to_csv(path)),
        ("pandas", partial(pd.read_csv, index_col=0)),
    ),
    "a CSV for each site": (
        *(20, "", write_per_site),
        ("pandas", lambda folder: pd.concat(map(wide_csv, sorted(folder.iterdir())))),
    ),
    "Parquet": (
        *(100, ".parquet", lambda rain, path: long(rain).to_parquet(path)),
        ("pandas", lambda path: pivoted(pd.read_parquet(path))),
    ),
    "Excel": (
        *(8, ".xlsx", lambda rain, path: wide(rain).to_excel(path)),
        ("pandas", lambda path: pd.read_excel(path, index_col=0, engine="calamine").T),
    ),
    "NetCDF": (200, ".nc", xr.Dataset.to_netcdf, ("xarray", xr.load_dataarray)),
    "Zarr": (
        *(200, ".zarr", partial(xr.Dataset.to_zarr, zarr_format=2)),
        ("xarray", partial(xr.load_dataarray, engine="zarr")),
    ),
}


def bench_series():
    def values(series):
        return series.to_dataarray()[0]

    common = stes.read_series, "gauges by 6 years", gauge_rain
    for name, (size, suffix, write, peer) in SERIES.items():
        peer = Peer(*peer, read=values)
        yield from reading(f"read_series, {name}", *common, size, suffix, write, peer)
    widths = [11, 4, 2, 4] + [5, 3] * 31
    peer = floor("pandas parses it", partial(pd.read_fwf, widths=widths, header=None))
    yield from reading("read_series, GHCN-Daily", *common, 20, ".dly", write_dly, peer)


def bench_grids():
    common = "steps of 90 by 120 cells", weather, 200, ".nc", xr.DataArray.to_netcdf
    peer = floor("xarray loads it", xr.load_dataset)
    yield from reading("read_grid", lambda path: stes.read_grid(path).load(), *common, peer)
    yield from reading(
        "read_series, grid", lambda path: stes.read_series(path).load(), *common, peer
    )


def write_json(table, path):
    table.to_json(path, orient="records", date_format="iso")


EVENTS = {
    "CSV": (100_000, ".csv", stes.write_table, partial(pd.read_csv, parse_dates=["start"])),
    "Parquet": (100_000, ".parquet", stes.write_table, pd.read_parquet),
    "JSON": (10_000, ".json", write_json, pd.read_json),
    "Excel": (
        *(2_000, ".xlsx", partial(pd.DataFrame.to_excel, index=False)),
        partial(pd.read_excel, engine="calamine"),
    ),
    "GeoJSON": (3_000, ".geojson", stes.write_table, gpd.read_file),
    "GeoPackage": (10_000, ".gpkg", stes.write_table, gpd.read_file),
}


def outlines_from_csv(path):
    return gpd.GeoSeries.from_wkt(pd.read_csv(path, parse_dates=["start", "end"])["geometry"])


def bench_events():
    for name, (*file, parse) in EVENTS.items():
        peer = floor("pandas or GeoPandas parses it", parse)
        yield from reading(f"read_events, {name}", stes.read_events, "points", reports, *file, peer)
    common = stes.read_events, "regions of about 66 outlines", regions, 40
    for name, suffix, parse in (
        ("CSV with WKT", ".csv", outlines_from_csv),
        ("GeoParquet", ".parquet", gpd.read_parquet),
    ):
        peer = floor("GeoPandas parses it", parse)
        yield from reading(f"read_events, {name}", *common, suffix, stes.write_table, peer)
    peer = floor("pandas copies it", pd.DataFrame.copy)
    yield from tenfold("points", reports, 100_000, Feature("event_table", stes.event_table, peer))


def write_intervals(table, path):
    hours = table[["start", "end"]].to_numpy().astype("M8[h]").astype(int)
    table[["case", "type"]].assign(start=hours[:, 0], end=hours[:, 1]).to_csv(
        path, sep=" ", header=False, index=False
    )


def bench_intervals():
    peer = floor("pandas parses it", partial(pd.read_csv, sep=" ", header=None))
    file = 5_000, ".txt", write_intervals
    yield from reading("read_intervals", stes.read_intervals, "cases", episodes, *file, peer)

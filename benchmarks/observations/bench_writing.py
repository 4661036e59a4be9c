"""Tables into files."""

from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd

import stes
from benchmarks.harness import PAIRS, Feature, Peer, tenfold
from benchmarks.inputs import SEED, regions, reports


def writer(name, suffix, peer, write, read, index=False, **growth):
    """The feature for one format. Both files must read back the same."""
    our_path, their_path = f"ours{suffix}", f"theirs{suffix}"
    return Feature(
        f"write_table, {name}",
        partial(stes.write_table, path=our_path, index=index),
        Peer(
            peer,
            lambda table: write(table, their_path),
            read=lambda _: read(our_path),
            read_theirs=lambda _: read(their_path),
        ),
        **growth,
    )


def as_features(table, path):
    points = gpd.points_from_xy(table["lon"], table["lat"], crs=4326)
    gpd.GeoDataFrame(table[["type", "start"]], geometry=points).to_file(path)


def outlines(path):
    return gpd.GeoSeries.from_wkt(pd.read_csv(path)["geometry"]).bounds


def bench_tables():
    to_csv = partial(pd.DataFrame.to_csv, index=False)
    dated = partial(pd.read_csv, parse_dates=["start"])
    yield from tenfold(
        "points",
        reports,
        30_000,
        writer("CSV", ".csv", "pandas", to_csv, dated),
        writer("compressed CSV", ".csv.gz", "pandas", to_csv, dated),
        writer("Parquet", ".parquet", "pandas", pd.DataFrame.to_parquet, pd.read_parquet),
    )
    yield from tenfold(
        "points",
        reports,
        3_000,
        writer("GeoJSON", ".geojson", "GeoPandas", as_features, gpd.read_file),
        writer("GeoPackage", ".gpkg", "GeoPandas", as_features, gpd.read_file),
    )
    yield from tenfold(
        "regions of about 66 outlines",
        regions,
        40,
        writer("CSV with WKT", ".csv", "GeoPandas", to_csv, outlines),
    )
    labelled = partial(pd.read_csv, index_col=0)
    yield from tenfold(
        "sites by as many",
        lambda sites: pd.DataFrame(np.random.default_rng(SEED).random((sites, sites))),
        250,
        writer("matrix", ".csv", "pandas", pd.DataFrame.to_csv, labelled, True, needs=PAIRS),
    )

"""Benchmarks of `EventMatrix` operations against the same operations on plain arrays."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

import stes
from benchmarks.harness import Feature, Peer, floor, tenfold
from benchmarks.inputs import gauge_rain


def gauges(sites):
    rain = gauge_rain(sites).fillna(0)
    heavy, light = stes.detect(rain, ">= 12"), stes.detect(rain, ">= 5")
    heavy.save(path := f"{sites}.nc")
    return SimpleNamespace(
        events=heavy,
        light=light,
        cells=heavy.is_event(),
        light_cells=light.is_event(),
        levels=heavy.to_array(),
        path=path,
    )


def runs(given):
    edges = np.diff(given.cells, axis=1, prepend=False, append=False)
    site, step = np.nonzero(edges)
    start, end = given.events.edges[step[::2]], given.events.edges[step[1::2]]
    peak = np.maximum.reduceat(given.levels.ravel(), site[::2] * len(given.levels.T) + step[::2])
    return pd.DataFrame({"site": site[::2], "start": start, "end": end, "peak": peak})["peak"]


def recent(given):
    return ndimage.maximum_filter1d(given.cells, 5, axis=1, origin=2) & given.light_cells


def spread_levels(given):
    levels = np.zeros(given.cells.shape)
    levels[given.cells] = given.events.levels
    return levels


def bench_methods():
    def method(name, run, peer):
        return Feature(f"EventMatrix{name}", run, peer)

    def save_bits(given):
        xr.DataArray(np.packbits(given.cells, axis=1)).to_netcdf("bits.nc")

    yield from tenfold(
        "gauges by 6 years",
        gauges,
        500,
        method(
            ".from_array",
            lambda given: stes.EventMatrix.from_array(given.levels),
            floor("NumPy packs the cells", lambda given: np.packbits(given.levels != 0, axis=1)),
        ),
        method(".to_array", lambda given: given.events.to_array(), Peer("NumPy", spread_levels)),
        method(
            ".to_frame",
            lambda given: given.events.to_frame(),
            Peer("pandas", lambda given: pd.DataFrame(spread_levels(given).T, copy=False)),
        ),
        method(
            ".to_xarray",
            lambda given: given.events.to_xarray(),
            floor("NumPy makes one of the two arrays", spread_levels),
        ),
        method(
            ".to_table",
            lambda given: given.events.to_table(),
            Peer("NumPy, with fewer columns", runs, lambda ours: ours["peak"]),
        ),
        method(
            ".coverage",
            lambda given: replace(given.events).coverage(),  # a copy has no counts cached
            Peer("NumPy", lambda given: given.cells.sum(axis=1), lambda ours: ours["events"]),
        ),
        method(
            ".select",
            lambda given: given.events.select(given.events.sites[::2]),
            Peer("NumPy", lambda given: given.levels[::2].copy(), stes.EventMatrix.to_array),
        ),
        method(
            ", & and ~",
            lambda given: given.light & ~given.events,
            Peer(
                "floor: NumPy, with no levels",
                lambda given: given.light_cells & ~given.cells,
                stes.EventMatrix.is_event,
            ),
        ),
        method(
            ".then",
            lambda given: given.events.then(given.light, within=5),
            floor("SciPy widens the cells", recent),
        ),
        method(
            ".save",
            lambda given: given.events.save("saved.nc"),
            floor("xarray writes the bits", save_bits),
        ),
        method(
            ".load",
            lambda given: stes.EventMatrix.load(given.path),
            floor("xarray loads the file", lambda given: xr.load_datatree(given.path)),
        ),
    )

"""The ten most similar cells of each cell of a grid."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import netCDF4
import numpy as np
from numpy.testing import assert_allclose

import stes
from benchmarks.bench_similarity import STEPS, random_cells
from benchmarks.harness import Row, timed, timed_command
from stes.model.work import slices, threads

K = 10


def ours(cells, **options):
    return stes.neighbors(stes.EventMatrix.from_array(cells), **options)


def numkong_nearest(cells):
    """Each site's K best similarities: NumKong on strips of rows, and a partial sort."""
    import numkong

    packed = np.packbits(cells, axis=1)
    columns = numkong.hammings_pack(packed, dtype="uint1")

    def strip(rows):
        apart = np.asarray(numkong.jaccards_packed(packed[rows], columns))
        apart[np.arange(len(apart)), np.arange(rows.start, rows.stop)] = np.inf
        nearest = np.argpartition(apart, K, axis=1)[:, :K]
        return 1 - np.sort(np.take_along_axis(apart, nearest, axis=1))

    with ThreadPoolExecutor(threads()) as pool:
        return np.concatenate(list(pool.map(strip, slices(len(cells), 128))))


@contextmanager
def grid_file(rows, columns):
    """Daily whole numbers from 0 to 99, in chunks of a year by 50 by 50 cells."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        with netCDF4.Dataset(path := Path(folder) / "grid.nc", "w") as file:
            axes = {
                "time": ("days since 1981-01-01", np.arange(STEPS)),
                "lat": ("degrees_north", 30 + np.arange(rows) / 10),
                "lon": ("degrees_east", np.arange(columns) / 10),
            }
            for name, (units, values) in axes.items():
                file.createDimension(name, len(values))
                axis = file.createVariable(name, "f8", [name])
                axis.units, axis[:] = units, values
            rain = file.createVariable(
                "rain", "i2", list(axes), chunksizes=(365, 50, 50), fill_value=-1
            )
            for days in slices(STEPS, 365):
                rain[days] = rng.integers(
                    100, size=(days.stop - days.start, rows, columns), dtype="i2"
                )
        yield path


def bench_peer():
    cells = random_cells(20_000, 0.05)
    assert_allclose(ours(cells)["similarity"], numkong_nearest(cells).ravel(), atol=1e-6)
    peer = timed(partial(numkong_nearest, cells), repeats=2)
    workload = f"20,000 cells by {STEPS:,} days, 5% events"
    name = "NumKong and a partial sort"
    yield Row("neighbors, top 10", workload, timed(partial(ours, cells)), name, peer, least_ratio=2)
    above = partial(ours, cells, k=None, min_similarity=0.04)
    yield Row("neighbors, all above a value", workload, timed(above))
    yield Row("neighbors, top 10", "50 sites", timed(partial(ours, cells[:50])))


def bench_chunked_file():
    with grid_file(250, 400) as path:

        def job():
            assert len(stes.neighbors(stes.detect(stes.read_series(path), ">= 95"))) == 100_000 * K

        workload = f"100,000 cells by {STEPS:,} days, from a 2.9 GB NetCDF file"
        yield Row("read, detect and neighbors", workload, timed(job, repeats=1), most_gb=4)


def bench_command():
    with grid_file(100, 100) as path:
        seconds = timed_command("neighbors", path, "--when", ">= 95")
        yield Row("stes neighbors", f"10,000 cells by {STEPS:,} days", seconds)

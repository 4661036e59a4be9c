from collections import Counter

import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from detection.cases import assert_same, random_values

from stes import detect
from stes.detection import pipeline, scanning
from stes.detection.series import tiling

pytestmark = pytest.mark.filterwarnings("ignore:Took", "ignore:Consolidated")

pytestmark = pytest.mark.filterwarnings("ignore:.*has no threshold")

CHUNKS = [(1, 5, 6), (50, 5, 6), (400, 2, 4), (70, 3, 2)]
JOBS = [
    (">= 1", {}),
    (">= 1", {"min_duration": 3, "join_gap": 2}),
    (">= 2.9", {"join_gap": 90, "bins": [2.9, 3]}),
    ("> p70", {"min_duration": 2, "day_window": 31, "among": "> 0"}),
    (">= 1", {"level": "share"}),
    (">= 7", {"step": "W", "how": "sum", "min_coverage": 0.8, "join_gap": 1}),
    (">= 1", {"level": "none", "join_gap": 1}),
]


@pytest.fixture
def grid():
    values = random_values(0, sites=30, steps=400, missing=0.02).T.reshape(400, 5, 6)
    time = pd.date_range("2020", periods=420).delete(slice(95, 115))
    return xr.DataArray(values, {"time": time}, ("time", "y", "x"), name="rain")


def shrink_tiles(monkeypatch):
    monkeypatch.setattr(scanning, "TILE_CELLS", 2100)
    monkeypatch.setattr(tiling, "MAX_TILE_CELLS", 4000)
    monkeypatch.setattr(pipeline, "BLOCK_CELLS", 100)


@pytest.mark.parametrize("chunks", CHUNKS)
@pytest.mark.parametrize(("when", "options"), JOBS)
def test_chunks_do_not_change_the_events(grid, chunks, when, options, monkeypatch):
    expected = detect(grid, when, **options)
    shrink_tiles(monkeypatch)
    assert_same(
        detect(grid.chunk(chunks=dict(zip(grid.dims, chunks, strict=True))), when, **options),
        expected,
    )


@pytest.mark.parametrize("store", ["contiguous.nc", "chunked.nc", "chunked.zarr"])
@pytest.mark.parametrize(("when", "options"), JOBS[1::2])
def test_files_are_read_in_tiles(grid, store, when, options, tmp_path, monkeypatch):
    expected = detect(grid, when, **options)
    if store.endswith("zarr"):
        pytest.importorskip("zarr")
        grid.to_dataset().to_zarr(tmp_path / store, encoding={"rain": {"chunks": (70, 3, 2)}})
    else:
        encoding = {"rain": {"chunksizes": (1, 5, 6)}} if store == "chunked.nc" else {}
        grid.to_netcdf(tmp_path / store, encoding=encoding)
    shrink_tiles(monkeypatch)
    with xr.open_dataset(tmp_path / store) as series:
        assert_same(detect(series, when, **options), expected)
        assert not tiling._is_loaded(series["rain"].variable)


@pytest.mark.parametrize("chunks", CHUNKS)
@pytest.mark.parametrize("when", [">= 1", "> p90"])
def test_each_chunk_is_read_once(grid, chunks, when, monkeypatch):
    reads = []

    def logged(chunk, block_id):
        reads.append(block_id)
        return chunk

    stored = dask.array.from_array(grid.values, chunks).map_blocks(logged, meta=np.empty((0,) * 3))
    shrink_tiles(monkeypatch)
    detect(grid.copy(data=stored), when, min_duration=2, join_gap=1)
    assert len(reads) == stored.npartitions
    assert set(Counter(reads).values()) == {1}


@pytest.mark.parametrize("store", ["to_netcdf", "to_zarr"])
def test_tiling_tells_loaded_variables_from_those_on_disk(grid, store, tmp_path):
    if store == "to_zarr":
        pytest.importorskip("zarr")
    path = tmp_path / ("grid.nc" if store == "to_netcdf" else "grid.zarr")
    getattr(grid, store)(path)
    with xr.open_dataset(path) as series:
        rain = series["rain"].variable
        assert not tiling._is_loaded(rain)
        assert not tiling._is_loaded(rain[1:])
        assert not tiling._is_loaded(rain), "asking must not load it"
        rain.to_numpy()
        assert tiling._is_loaded(rain)
        assert tiling._is_loaded(rain.load().T[::2])

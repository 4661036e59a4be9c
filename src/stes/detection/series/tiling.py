"""The division of a series into tiles that fit in memory and align with its storage chunks.

A *band* is a group of sites, a *slab* is a range of times, and a *tile* is one band in one slab.
"""

import itertools
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from stes.detection.series.readings import Readings
from stes.detection.series.source import Field, Region, Source
from stes.runtime import Array, Ints, slices

MAX_TILE_CELLS = 64_000_000
"""The most cells that are read at once. A larger storage chunk is split."""


@dataclass(frozen=True)
class Tiling:
    """A partition of a series into tiles: each group of sites (band) by each time range (slab)."""

    bands: list[Region]
    slabs: list[slice]

    @classmethod
    def whole(cls, source: Source) -> "Tiling":
        """Return the tiling that has the whole series as its only tile."""
        band = {name: slice(0, size) for name, size in source.space.items()}
        return cls([band], [slice(0, len(source.times))])

    @classmethod
    def of(
        cls, source: Source, variable: xr.Variable, steps: Ints, cells: int, *, whole_rows: bool
    ) -> "Tiling":
        """Choose tiles of about `cells` cells, made of whole chunks and of whole time steps.

        `steps` holds each sample's step. With `whole_rows`, the time axis is split only if the
        whole records of one chunk's sites are too large to read at once.
        """
        sizes = {**source.space, source.time: len(steps)}
        shape, order = _chunk_shape(variable, source.time)
        if whole_rows and math.prod({**shape, source.time: len(steps)}.values()) <= MAX_TILE_CELLS:
            shape[source.time] = len(steps)
        # Dask may have to compute all of a chunk to give any part of it.
        limit = MAX_TILE_CELLS if variable.chunks is None else 8 * MAX_TILE_CELLS
        for name in reversed(order):
            excess = math.ceil(math.prod(shape.values()) / limit)
            shape[name] = math.ceil(shape[name] / excess)
        for name in order:
            grown = shape[name] * max(1, cells // math.prod(shape.values()))
            if name == source.time and shape[name] == 1 and 64 < grown < sizes[name]:
                grown -= grown % 64  # whole words waste no bits, and join quickly
            shape[name] = min(sizes[name], grown)
        cuts = itertools.product(
            *(slices(size, shape[name]) for name, size in source.space.items())
        )
        starts = np.unique(np.searchsorted(steps, steps[:: shape[source.time]])).tolist()
        return cls(
            [dict(zip(source.space, cut, strict=True)) for cut in cuts],
            [slice(*ends) for ends in itertools.pairwise([*starts, len(steps)])],
        )


def _chunk_shape(variable: xr.Variable, time: str) -> tuple[dict[str, int], list[str]]:
    """Return the smallest shape that is efficient to read, and the order to enlarge its axes in."""
    stored = [str(name) for name in variable.dims]
    time_first = [time, *(name for name in reversed(stored) if name != time)]
    if variable.chunks is not None:
        return dict(zip(stored, map(max, variable.chunks), strict=True)), time_first
    if _is_loaded(variable):
        return dict.fromkeys(stored, 1), time_first
    if chunks := variable.encoding.get("preferred_chunks"):
        sizes = variable.sizes
        return {
            name: min(chunks.get(name, sizes[name]), sizes[name]) for name in stored
        }, time_first
    return dict.fromkeys(stored, 1), stored[::-1]


def _is_loaded(variable: xr.Variable) -> bool:
    """Return whether a variable that Dask does not hold is in memory, without reading any value.

    Two empty slices of an array in memory are views of one base array. Two reads of a file are not.
    """
    one, other = (variable[(slice(0, 0),) * variable.ndim].values.base for _ in range(2))
    return one is not None and one is other


@dataclass(frozen=True)
class Spill:
    """A scratch-file copy of one variable at some sites, from which whole records can be read.

    Without it, a file that is chunked by time would be read again for every few sites.
    """

    field: Field
    stem: Path

    def write(self, region: Region, slab: int) -> None:
        """Copy a region of the variable to the scratch file for the time range numbered `slab`."""
        readings = self.field.read(region)
        layers = [readings.value, *(readings.bounds or ())]
        np.save(f"{self.stem}-{slab}.npy", np.stack(layers, axis=1, out=_by_site(layers)))

    def read(self, rows: slice, slabs: int) -> Readings:
        """Read the whole records of the sites in `rows`, from all the scratch files."""
        parts = [
            np.load(f"{self.stem}-{slab}.npy", mmap_mode="r")[rows].copy() for slab in range(slabs)
        ]
        layers = np.concatenate(parts, axis=2)
        return Readings(layers[:, 0], (layers[:, 1], layers[:, 2]) if self.field.bounds else None)


def _by_site(layers: list[Array]) -> Array:
    sites, steps = layers[0].shape
    return np.empty((sites, len(layers), steps), layers[0].dtype)

"""Cutting a series into tiles that fit in memory and follow its stored chunks."""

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
"""What is read at once at most. A larger chunk is cut."""


@dataclass(frozen=True)
class Tiling:
    """Each band of sites is read in each slab of time."""

    bands: list[Region]
    slabs: list[slice]

    @classmethod
    def whole(cls, source: Source) -> "Tiling":
        """Everything in one tile."""
        band = {name: slice(0, size) for name, size in source.space.items()}
        return cls([band], [slice(0, len(source.times))])

    @classmethod
    def of(
        cls, source: Source, variable: xr.Variable, steps: Ints, cells: int, *, whole_rows: bool
    ) -> "Tiling":
        """Tiles of about `cells`, in whole chunks, which never divide the samples of a step.

        With `whole_rows`, there are several slabs only where a chunk's sites have records too long
        to read at once.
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
    """The least that is worth reading, and the order in which to grow it along each dimension."""
    stored = [str(name) for name in variable.dims]
    time_first = [time, *(name for name in reversed(stored) if name != time)]
    if variable.chunks is not None:
        return dict(zip(stored, map(max, variable.chunks), strict=True)), time_first
    if variable._in_memory:
        return dict.fromkeys(stored, 1), time_first
    if chunks := variable.encoding.get("preferred_chunks"):
        sizes = variable.sizes
        return {
            name: min(chunks.get(name, sizes[name]), sizes[name]) for name in stored
        }, time_first
    return dict.fromkeys(stored, 1), stored[::-1]


@dataclass(frozen=True)
class Spill:
    """A band of one variable, copied to scratch files so that its sites can be read whole.

    A file that is chunked by time would otherwise be read again for every few sites.
    """

    field: Field
    stem: Path

    def write(self, region: Region, slab: int) -> None:
        """Copy one slab."""
        readings = self.field.read(region)
        layers = [readings.value, *(readings.bounds or ())]
        np.save(f"{self.stem}-{slab}.npy", np.stack(layers, axis=1, out=_by_site(layers)))

    def read(self, rows: slice, slabs: int) -> Readings:
        """The whole record of some of the band's sites."""
        parts = [
            np.load(f"{self.stem}-{slab}.npy", mmap_mode="r")[rows].copy() for slab in range(slabs)
        ]
        layers = np.concatenate(parts, axis=2)
        return Readings(layers[:, 0], (layers[:, 1], layers[:, 2]) if self.field.bounds else None)


def _by_site(layers: list[Array]) -> Array:
    sites, steps = layers[0].shape
    return np.empty((sites, len(layers), steps), layers[0].dtype)

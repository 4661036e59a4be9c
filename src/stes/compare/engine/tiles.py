"""Splitting of a site-by-site result into tiles for parallel work, and their reassembly."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from stes.compare.engine.overlap_kernels import mirror
from stes.runtime import Array, Client, fits_in_memory, parallel_map, slices, threads

if TYPE_CHECKING:
    import xarray as xr

HEIGHT, WIDTH = 512, 4096
"""The most rows and columns in one tile."""

_SHORTEST_TASK, _LONGEST_TASK, _LONGEST_STRIP = 1e6, 2e8, 2e9
"""Bounds on the estimated time of one task, in nanoseconds. The estimates err on the long side."""
_TASKS_PER_THREAD = 3

Block: TypeAlias = Array | Callable[[Array, int, int], None]
"""A tile's values, or a function that writes them into an array at a given row and column."""


class Tile(NamedTuple):
    """A rectangular block of a result: its rows, its columns, and the first layer that it fills."""

    rows: slice
    columns: slice
    layer: int = 0


def assemble(
    compute: Callable[[Tile], Sequence[Block]],
    shape: tuple[int, int],
    cost: float,
    *,
    symmetric: bool,
    client: Client,
    layers: int = 1,
    layers_apart: bool = False,
    dtype: Any = np.float64,
) -> Array:
    """Compute a (layer, site, other) array tile by tile, after checking that it fits in memory.

    A layer is one site-by-site matrix. `compute` returns a tile's block for every layer or, with
    `layers_apart`, for the tile's own. `cost` is its estimated nanoseconds for each pair of sites.
    """
    fits_in_memory(
        layers * shape[0] * shape[1] * np.dtype(dtype).itemsize,
        f"A result for {shape[0]:,} by {shape[1]:,} sites",
        "`neighbors` finds each site's most similar sites without the square matrix.",
    )
    out, label = np.empty((layers, *shape), dtype), "Comparing sites"
    workers = threads(client)
    tiles = cut(shape, cost, symmetric=symmetric, at_least=_TASKS_PER_THREAD * workers)
    # A triangle's first tiles are its smallest. Kept for last, they let the threads end together.
    tiles = tiles[workers:] + tiles[:workers][::-1]
    if layers_apart:
        tiles = [tile._replace(layer=layer) for layer in range(layers) for tile in tiles]
    if client is None:
        brief = shape[0] * shape[1] * cost < _SHORTEST_TASK
        # Threads share the array, so they also share the work of filling it.
        list(
            parallel_map(
                _compute_and_place, tiles, compute, out, symmetric, label=label, brief=brief
            )
        )
    else:
        results = parallel_map(_compute, tiles, compute, label=label, client=client)
        for tile, blocks in zip(tiles, results, strict=True):
            _place(tile, blocks, out, symmetric)
    return out


def cut(shape: tuple[int, int], cost: float, *, symmetric: bool, at_least: int = 1) -> list[Tile]:
    """Split a result into tiles, covering only its lower triangle if it is symmetric.

    Each tile is quick to compute. There are `at_least` that many, unless they would be trivial.

    Examples
    --------
    >>> [(tile.rows.stop, tile.columns.stop) for tile in cut((600, 600), 3, symmetric=True)]
    [(512, 512), (600, 600)]
    """
    time = min(_LONGEST_TASK, max(_SHORTEST_TASK, shape[0] * shape[1] * cost / at_least))
    height, width = HEIGHT, WIDTH
    while min(height, shape[0]) * min(width, shape[1]) * cost > time and height > 1:
        height, width = (height, width // 2) if width > HEIGHT else (height // 2, width)
    return [
        Tile(rows, columns)
        for rows in slices(shape[0], height)
        for columns in slices(rows.stop if symmetric else shape[1], width)
    ]


def strips(shape: tuple[int, int], cost: float, client: Client) -> list[slice]:
    """Split the rows into ranges, each sized to be one task when compared with all columns."""
    brief = int(_LONGEST_STRIP / max(1, shape[1] * cost))
    shared_out = -(-shape[0] // (_TASKS_PER_THREAD * threads(client)))
    return slices(shape[0], max(1, min(2 * HEIGHT, brief, max(HEIGHT // 4, shared_out))))


def dataset(names: Sequence[str], out: Array, labels: dict[str, pd.Index]) -> "xr.Dataset":
    """Wrap a (layer, site, other) array as a Dataset with one named variable for each layer."""
    import xarray as xr

    layers = zip(names, out, strict=True)
    return xr.Dataset({name: (tuple(labels), layer) for name, layer in layers}, labels)


def _compute(tile: Tile, compute: Callable[[Tile], Sequence[Block]]) -> Sequence[Block]:
    return compute(tile)


def _compute_and_place(
    tile: Tile, compute: Callable[[Tile], Sequence[Block]], out: Array, symmetric: bool
) -> None:
    _place(tile, compute(tile), out, symmetric)


def _place(tile: Tile, blocks: Sequence[Block], out: Array, symmetric: bool) -> None:
    rows, columns = tile.rows, tile.columns
    for layer, block in zip(out[tile.layer :], blocks, strict=False):
        if callable(block):
            block(layer, rows.start, columns.start)
        else:
            layer[rows, columns] = block
        if symmetric and columns.start < rows.start:
            mirror(layer, rows.start, rows.stop, columns.start, min(columns.stop, rows.start))

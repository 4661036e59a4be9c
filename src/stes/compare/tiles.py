"""Cutting a site-by-site result into tiles, and putting it together again."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from stes.compare.overlap_kernels import mirror
from stes.model.arrays import Array
from stes.model.checks import fits_in_memory
from stes.model.work import Client, slices, spread

if TYPE_CHECKING:
    import xarray as xr

HEIGHT, WIDTH = 512, 2048
"""The largest tile."""

_LONGEST_TASK, _SHORTEST_TASK = 2e8, 1e6
"""In nanoseconds."""
_ENOUGH_TASKS = 16

Block: TypeAlias = Array | Callable[[Array, int, int], None]
"""A tile's values, or a function that writes them into an array from a row and a column on."""


class Tile(NamedTuple):
    """Some rows and columns of a result, and the first of its layers that they belong to."""

    rows: slice
    columns: slice
    layer: int = 0


def tile_shape(pairs: int, cost: float, at_least: int) -> tuple[int, int]:
    """A tile that is soon done, and one of `at_least` many, if a pair takes `cost` nanoseconds."""
    time = min(_LONGEST_TASK, max(_SHORTEST_TASK, pairs * cost / at_least))
    height, width = HEIGHT, WIDTH
    while height * width * cost > time and height > 1:
        height, width = (height, width // 2) if width > HEIGHT else (height // 2, width)
    return height, width


def cut(
    shape: tuple[int, int], cost: float, *, symmetric: bool, at_least: int = _ENOUGH_TASKS
) -> list[Tile]:
    """Tiles that cover a result or, if it is symmetric, its lower triangle. Large ones come first.

    >>> [(tile.rows.stop, tile.columns.stop) for tile in cut((600, 600), 3, symmetric=True)]
    [(512, 512), (600, 512), (600, 600)]
    """
    height, width = tile_shape(shape[0] * shape[1], cost, at_least)
    tiles = [
        Tile(rows, columns)
        for rows in slices(shape[0], height)
        for columns in slices(rows.stop if symmetric else shape[1], width)
    ]
    return sorted(tiles, key=_area, reverse=True)


def strips(shape: tuple[int, int], cost: float) -> list[slice]:
    """Runs of rows, each a task when compared with all columns."""
    height = int(2 * _LONGEST_TASK / max(1, shape[1] * cost))
    height = min(2 * HEIGHT, height, max(HEIGHT // 4, shape[0] // _ENOUGH_TASKS))
    # Fewer rows than this could not share the cost of preparing the columns.
    return slices(shape[0], max(height, min(HEIGHT // 4, int(_LONGEST_TASK / WIDTH / cost) + 1)))


def _area(tile: Tile) -> int:
    return int((tile.rows.stop - tile.rows.start) * (tile.columns.stop - tile.columns.start))


def allocate(layers: int, shape: tuple[int, int], dtype: Any, what: str, advice: str = "") -> Array:
    """An empty (layer, site, other) array, unless it is too large for this machine."""
    fits_in_memory(
        layers * shape[0] * shape[1] * np.dtype(dtype).itemsize,
        f"{what} of {shape[0]:,} by {shape[1]:,} sites",
        f"{advice}`neighbors` finds each site's most similar sites without the square matrix.",
    )
    return np.empty((layers, *shape), dtype)


def fill(
    out: Array,
    compute: Callable[[Tile], Sequence[Block]],
    tiles: Sequence[Tile],
    *,
    symmetric: bool,
    client: Client,
) -> None:
    """Fill an array from `allocate`. `compute` gives a tile's block for one layer or several."""
    label = "Comparing sites"
    if client is None:
        # Threads share the array, so they also share the work of filling it.
        list(spread(_compute_and_place, tiles, compute, out, symmetric, label=label))
    else:
        results = spread(_compute, tiles, compute, label=label, client=client)
        for tile, blocks in zip(tiles, results, strict=True):
            _place(tile, blocks, out, symmetric)


def dataset(names: Sequence[str], out: Array, labels: dict[str, pd.Index]) -> "xr.Dataset":
    """The layers of a filled array, named and labelled."""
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

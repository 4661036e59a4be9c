"""Event synchronisation and its permutation test, for the pairs of sites in one tile."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from stes.chance import BlockPermutation, Layout
from stes.compare.engine.cells import Cells
from stes.compare.engine.tiles import Tile
from stes.compare.networks.synchrony_kernels import NEVER, SUMS, Onsets, sum_pairs, tabulate_delays
from stes.compare.timing.rates import count_products
from stes.model.matrix import bits, locate
from stes.runtime import Array, Ints, slices

_TILE_CELLS, _MOST_ROWS, _MOST_COLUMNS = 2**23, 256, 2048
_CACHED_COLUMNS, _UNPACKED_CELLS = 64, 2**24


@dataclass(frozen=True)
class Synchrony:
    """The events of all sites, in the form from which any tile of pairs can be tested."""

    cells: Cells
    onsets: Onsets
    model: BlockPermutation

    @classmethod
    def of(cls, cells: Cells, edges: pd.Index, within: int, period: int | None) -> Self:
        """Fit the null model to some events, which are synchronous at most `within` steps apart."""
        layout = Layout.of(edges, [cells], period, within)
        model = BlockPermutation.of(layout, [cells])
        cells = _with_equal_gaps(cells, model)
        sites, steps = locate(cells.events)
        times = sites * (cells.steps + 1) + steps
        bounds = np.searchsorted(
            times, np.arange(len(cells))[:, None] * (cells.steps + 1) + layout.cuts
        )
        # A delay must be under half of the gaps beside the event, so that it has one partner.
        halves = np.pad(
            np.where(np.diff(sites), NEVER, (np.diff(steps) - 1) // 2), 1, constant_values=NEVER
        )
        reach = np.minimum(np.minimum(halves[:-1], halves[1:]), min(within, NEVER - 1))
        onsets = Onsets(bounds, steps.astype(np.int32), reach.astype(np.int16), model.movable)
        return cls(cells, onsets, model)

    def tiles(self) -> list[Tile]:
        """Cut the lower triangle of the pairs into tiles."""
        height = int(np.clip(_TILE_CELLS // self.cells.steps, 16, _MOST_ROWS))
        return [
            Tile(rows, columns)
            for rows in slices(len(self.cells), height)
            for columns in slices(rows.stop, _MOST_COLUMNS)
        ]

    def sums(self, tile: Tile) -> dict[str, Array]:
        """Return each of the `SUMS` by name, as an array by column site and row site."""
        rows, columns, _ = tile
        height, layout = rows.stop - rows.start, self.model.layout
        delays = np.full((self.cells.steps, height), NEVER, np.int16)
        tabulate_delays(self.onsets, rows.start, delays)
        usable = np.ascontiguousarray(self.model.movable[rows].transpose(1, 2, 0), np.float32)
        out = np.zeros((columns.stop - columns.start, len(SUMS), height), np.float32)
        for some in slices(len(out), _CACHED_COLUMNS):
            first = columns.start + some.start
            sum_pairs(delays, usable, self.onsets, first, layout.cuts, layout.strata, out[some])
        return dict(zip(SUMS, out.swapaxes(0, 1), strict=True))

    def event_counts(self, tile: Tile, at: tuple[Ints, ...]) -> Array:
        """Return the geometric mean of the two sites' events, for the pairs `at` in `sums`."""
        rows, columns = self.cells.sites(tile.rows), self.cells.sites(tile.columns)
        return np.asarray(np.sqrt(count_products(columns, rows, columns.events, rows.events)[at]))


def _with_equal_gaps(cells: Cells, model: BlockPermutation) -> Cells:
    """Widen each site's gaps, until all its blocks that move in a stratum have the same.

    Two sites that share an outage then have as many steps in common under every permutation.
    Otherwise the real pair would have more, and so more synchronous events.
    """
    if cells.missing is None:
        return cells
    cuts, widened = model.layout.cuts, np.empty_like(cells.missing)
    for some in slices(len(cells), max(1, _UNPACKED_CELLS // cells.steps)):
        missing = bits.unpack(cells.missing[some], cells.steps)
        for pieces, movable in zip(
            model.layout.strata, model.movable[some].swapaxes(0, 1), strict=True
        ):
            blocks = [missing[:, cuts[piece] : cuts[piece + 1]] for piece in pieces[pieces >= 0]]
            gaps = np.logical_or.reduce([block & movable[:, [n]] for n, block in enumerate(blocks)])
            for block in blocks:
                block |= gaps
        widened[some] = bits.pack(missing)
    return replace(cells, events=cells.events & ~widened, missing=widened)

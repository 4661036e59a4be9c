"""Null distributions of similarity, summarised by each pair's number of matching surrogates.

A surrogate *matches* if it is at least as similar as the observed pair of sites.
"""

from dataclasses import dataclass

import numpy as np

from stes.compare.engine import tiles
from stes.compare.engine.comparison import Comparison
from stes.compare.engine.overlap_kernels import ROUNDING
from stes.compare.inference.surrogates import SurrogateGenerator
from stes.runtime import Bools, Client, Floats, Ints, parallel_map, slices

_TASK_COST = 1e8
_SHUFFLE_COST = 0.2
"""The estimated nanoseconds to shuffle one step of one site. `_TASK_COST` is a task's budget."""


@dataclass(frozen=True)
class NullDistribution:
    """The null distribution of a comparison's similarities, sampled by drawing surrogates."""

    comparison: Comparison
    generator: SurrogateGenerator
    seed: int

    def all_pairs(self, real: Floats, surrogates: int, client: Client) -> Ints:
        """Count, for every pair, the surrogates that are at least as similar as the `real` value.

        Only the lower triangle is filled if the comparison is symmetric.
        """
        cost, steps = self.comparison.cost(), self.comparison.variables[0].rows.steps
        tasks = []
        for tile in tiles.cut(real.shape, cost, symmetric=self.comparison.symmetric):
            values = real[tile.rows, tile.columns]
            each = values.size * cost + max(sum(values.shape), 1000) * steps * _SHUFFLE_COST
            batches = slices(surrogates, max(1, int(_TASK_COST / each)))
            tasks += [(tile, values, batch) for batch in batches]
        matches = np.zeros(real.shape, np.int64)
        found = parallel_map(_tile_matches, tasks, self, label="Drawing surrogates", client=client)
        for (tile, _, _), counts in zip(tasks, found, strict=True):
            matches[tile.rows, tile.columns] += counts
        return matches

    def some_pairs(
        self, rows: Ints, columns: Ints, real: Floats, side: int, client: Client
    ) -> Ints:
        """Count, for chosen pairs, how many of `side` ** 2 - 1 surrogates are at least as similar.

        Each site has `side` versions, of which the first is real, and every version of one meets
        every version of the other. If the sites are independent, the real pair is as likely to
        have any rank in that square as another. So a million surrogates need 2,000 shuffles.
        """
        parts = tiles.cut((side, side), self.comparison.cost(), symmetric=False)
        pairs = zip(rows.tolist(), columns.tolist(), real, strict=True)
        tasks = [(*pair, side, tile) for pair in pairs for tile in parts]
        found = parallel_map(
            _square_matches, tasks, self, label="Drawing more surrogates", client=client
        )
        return np.asarray(np.reshape(list(found), (len(rows), -1)).sum(axis=1) - 1)


def _tile_matches(task: tuple[tiles.Tile, Floats, slice], null: NullDistribution) -> Ints:
    (rows, columns, _), real, batch = task
    part = null.comparison.sites(rows, columns)
    ours, theirs = null.generator.sites(rows), null.generator.sites(columns)
    rng = np.random.default_rng((null.seed, rows.start, columns.start, batch.start))
    counts = np.zeros(real.shape, np.int32)
    for _ in range(batch.start, batch.stop):
        shuffle = ours.draw(rng)
        other_shuffle = shuffle if rows == columns else theirs.draw(rng)
        counts += _matching(part.map(shuffle, other_shuffle).similarity(), real)
    return counts


def _square_matches(task: tuple[int, int, float, int, tiles.Tile], null: NullDistribution) -> int:
    row, column, real, side, tile = task
    copies, shuffles = [], []
    for site, versions in (row, tile.rows), (column, tile.columns):
        rng = np.random.default_rng((null.seed, row, column, side, site, versions.start))
        copies.append(np.full(versions.stop - versions.start, site))
        shuffles.append(null.generator.sites(copies[-1]).draw(rng, keep_first=not versions.start))
    values = null.comparison.sites(*copies).map(*shuffles).similarity()
    return int(np.count_nonzero(_matching(values, real)))


def _matching(values: Floats, real: Floats | float) -> Bools:
    """Mark the surrogates that are at least as similar as the real pair, or of unknown similarity.

    Ties and unknown values count against the pair, since neither is evidence of a link.
    """
    return ~(values < real - ROUNDING)

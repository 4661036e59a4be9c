"""What is compared with what, and how: checked, coded, and ready to be worked tile by tile."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from stes.compare.engine import tiles
from stes.compare.engine.cells import Cells
from stes.compare.engine.measures import Measure, Sums
from stes.compare.engine.overlaps import row_counts
from stes.runtime import Bools, Client, Floats, Ints, slices

_SAMPLED_SITES = 64


@dataclass(frozen=True)
class Variable:
    """One kind of event at the sites of the rows, and at those of the columns."""

    rows: Cells
    columns: Cells
    measure: Measure
    weight: float

    def lagged(self, lag: int) -> tuple[Cells, Cells]:
        """The rows and the columns, cut so that a row's step t meets a column's step t + `lag`."""
        start = max(0, -lag)
        stop = max(start, min(self.rows.steps, self.columns.steps - lag))
        return self.rows.between(start, stop), self.columns.between(start + lag, stop + lag)


@dataclass(frozen=True)
class Comparison:
    """One variable, or several that are pooled."""

    variables: tuple[Variable, ...]
    lag: int
    """In steps, and with any difference between the first steps of rows and columns added."""
    min_union: int
    symmetric: bool

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and of columns."""
        return len(self.variables[0].rows), len(self.variables[0].columns)

    def cost(self) -> float:
        """Roughly the nanoseconds that a pair of sites takes."""
        total = 0.0
        for variable in self.variables:
            steps = variable.rows.steps
            sample = variable.rows.events[:: 1 + len(variable.rows) // _SAMPLED_SITES].copy()
            density = row_counts(sample).sum() / max(1, len(sample) * steps)
            passes = 1 if variable.rows.missing is None else 2
            total += passes * variable.measure.cost(steps, density)
        return total

    def observed_sites(self) -> tuple[Bools, Bools]:
        """Which rows, and which columns, were ever observed."""
        rows = [variable.rows.ever_observed() for variable in self.variables]
        columns = [variable.columns.ever_observed() for variable in self.variables]
        return np.logical_or.reduce(rows), np.logical_or.reduce(columns)

    def map(self, rows: Callable[[Cells], Cells], columns: Callable[[Cells], Cells]) -> Self:
        """The same comparison of changed cells."""
        changed = (
            replace(variable, rows=rows(variable.rows), columns=columns(variable.columns))
            for variable in self.variables
        )
        return replace(self, variables=tuple(changed), symmetric=False)

    def sites(self, rows: slice | Ints, columns: slice | Ints) -> Self:
        """The same comparison of fewer sites."""
        return self.map(partial(Cells.sites, rows=rows), partial(Cells.sites, rows=columns))

    def sums(self) -> list[Sums]:
        """Each variable's sums, for all pairs. Take a tile's `sites` first."""
        return [each.measure.sums(*each.lagged(self.lag)) for each in self.variables]

    def similarity(self, sums: list[Sums] | None = None) -> Floats:
        """The similarity of all pairs, from their `sums` if those are at hand."""
        sums = sums or self.sums()
        if len(sums) == 1:
            return sums[0].similarity(self.min_union)
        unions = [part.union() for part in sums]
        weights = [variable.weight for variable in self.variables]
        above = sum(weight * part.score for weight, part in zip(weights, sums, strict=True))
        below = sum(weight * union for weight, union in zip(weights, unions, strict=True))
        return np.asarray(above / np.where(sum(unions) >= self.min_union, below, np.nan))

    def bands(self, sums: list[Sums], own: Ints, height: int) -> Iterator[tuple[slice, Floats]]:
        """A tile's similarities, `height` rows at a time, with NaN in each row's `own` column."""
        is_inside = (own >= 0) & (own < sums[0].score.shape[1])
        for band in slices(len(own), height):
            values = self.similarity([each.rows(band) for each in sums])
            inside = np.flatnonzero(is_inside[band])
            values[inside, own[band][inside]] = np.nan
            yield band, values

    def square(self, client: Client) -> Floats:
        """The similarity of all pairs, worked tile by tile."""
        out = tiles.assemble(
            self.blocks, self.shape, self.cost(), symmetric=self.symmetric, client=client
        )
        return out.reshape(self.shape)

    def blocks(self, tile: tiles.Tile) -> list[tiles.Block]:
        """A tile's similarity, for `tiles.assemble`."""
        part = self.sites(tile.rows, tile.columns)
        if len(self.variables) > 1:
            return [part.similarity()]
        return [partial(part.sums()[0].write, self.min_union)]

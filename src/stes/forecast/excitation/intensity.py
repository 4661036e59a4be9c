"""The rate of each type at its own events, as a background plus what earlier events trigger.

An event triggers evenly over a *block* of three by three cells and a window of time. Blocks and
windows come in nested sizes, whose mixtures can take any falling shape. Where events occur only at
a few *sites*, such as gauges, it triggers evenly over the sites in the block.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from stes.chance import resolution_of
from stes.forecast.hawkes.catalog import Catalog
from stes.forecast.hawkes.grid import Grid
from stes.forecast.hawkes.history import BLOCK, History
from stes.forecast.hawkes.mixture import fit_mixture, thinned
from stes.forecast.hawkes.rhythm import Rhythm
from stes.runtime import Array, Client, Floats, Ints, fits_in_memory, parallel_map, threads

_SCALES = (0.25, 0.5, 1.0, 2.0, 4.0)
"""The sizes of the blocks' cells, in cells of the forecast."""
_MOST_CELLS = 3_000_000
"""Cells finer than the forecast's are left out if there are more than this, for all the types."""
_WINDOWS = np.append(3.0 ** np.arange(-6, 1) / 2, 2)
"""The windows, in strata. The last stands for slow drift, and does not count as triggering."""
_LEAST_Z = 2.0
_EVENTS_PER_SITE = 10
"""The places of the events are sites if they have at least this many each, on average."""


@dataclass(frozen=True)
class Intensity:
    """This class holds the components of the rate at each event, as densities that integrate to 1.

    They are by (block, window, source type), and one more is uniform. After the last window comes
    the background: where the source type occurs more than a stratum earlier or later.
    """

    events: Catalog
    cells: list[float]
    """The size of each block's cells."""
    windows: Floats
    exposures: Floats
    """By (window, type), the events, each counted by the share of its window within the record."""
    densities: Array
    """A row for each event, with the components flattened."""
    simultaneous: Array
    """By (event, block, source), the density of the other types at the event's own time.

    It has no blocks unless times are coarse, as dates are, so that a cause may share its time."""

    @classmethod
    def of(cls, events: Catalog, cell: float, stratum: float, client: Client) -> Self:
        """Compute the components, at scales around `cell` and up to the length of a `stratum`."""
        types, grid = len(events.type_names), Grid.covering(events, cell)
        most = max(_MOST_CELLS / types, grid.size)
        cells = [cell * scale for scale in _SCALES if grid.size / scale**2 <= most]
        step, windows = resolution_of(events.times), stratum * _WINDOWS
        tied = cells if step >= windows[0] and types > 1 else []
        windows = np.unique(np.ceil(windows / step - 1e-9) * step) if step else windows
        planes = (len(windows) + 1) * types
        sweep = 8 * planes * (len(events) + grid.size * (cell / cells[0]) ** 2) + 100 * len(events)
        held = len(events) * (4 * (planes * len(cells) + types * len(tied)) + 8 * types)
        advice = "Raise `cell=`, or keep fewer types or events."
        fits_in_memory(held + min(threads(), 2) * sweep, "Fitting the excitation", advice)

        left = events.times[-1] - events.times
        shares = (np.minimum(left / window, 1) for window in windows)
        exposures = np.array([np.bincount(events.types, share, types) for share in shares], float)
        densities = np.empty((len(events), planes * len(cells) + 1), np.float32)
        firsts = np.unique(events.x + 1j * events.y, return_index=True)[1]
        sites = firsts if _EVENTS_PER_SITE * len(firsts) <= len(events) else None
        shared = events, sites, windows, stratum
        blocks = parallel_map(_near, cells, *shared, label="Fitting the excitation", client=client)
        counts = np.vstack([exposures, np.bincount(events.types, minlength=types)])
        rhythm = Rhythm.of(events).at(events)
        for number, (size, block) in enumerate(zip(cells, blocks, strict=True)):
            block *= ((cell / size) ** 2 if sites is None else 1) / np.maximum(counts, 1e-9)
            block[:, -1] *= rhythm[:, None]
            densities[:, number * planes : (number + 1) * planes] = block.reshape(-1, planes)
        densities[:, -1] = rhythm / (grid.size if sites is None else len(sites))
        simultaneous = np.empty((len(events), len(tied), types), np.float32)
        for number, size in enumerate(tied):
            area = (cell / size) ** 2 if sites is None else 1
            simultaneous[:, number] = _beside(size, events, sites, step) * area / counts[-1].clip(1)
        return cls(events, cells, windows, exposures, densities, simultaneous)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The shape of the components other than the uniform one."""
        return len(self.cells), len(self.windows) + 1, len(self.events.type_names)

    def fitted(self, target: int) -> tuple[Floats, Floats]:
        """Fit the rate of one type.

        Returns the events that one event of each source triggers directly, by (block, window,
        source). Also returns the probability that each of the type's events is not triggered, in
        the model that is fitted without each source in turn, by (event, source).
        """
        rows = np.flatnonzero(self.events.types == target)
        sample = self.densities[thinned(rows)]
        is_uniform = np.arange(sample.shape[1]) == sample.shape[1] - 1
        shares = fit_mixture(sample, is_uniform, _LEAST_Z)
        triggered = len(rows) * shares[:-1].reshape(self.shape)[:, :-2]
        untriggered = self._untriggered(rows, sample, shares)
        return triggered / np.maximum(self.exposures[:-1], 1e-9), untriggered

    def _untriggered(self, rows: Ints, sample: Array, shares: Floats) -> Floats:
        """Refit some events without each source, and return how likely each is to be background.

        Other types at an event's own time may have triggered it, though that cannot be shown.
        `sample` holds the densities to which `shares` were fitted.
        """
        _, window, source = np.indices(self.shape).reshape(3, -1)
        tied = np.indices(self.simultaneous.shape[1:])[1].ravel()
        background, uniform = len(self.windows), len(shares) - 1
        sources = np.concatenate([np.where(window < background, source, -1), [-1], tied])
        is_slow = np.concatenate([window >= background - 1, [True], np.zeros(len(tied), bool)])
        is_uniform = np.arange(len(sources)) == uniform

        if len(tied):
            sample = np.hstack([sample, self.simultaneous[thinned(rows)].reshape(len(sample), -1)])
            shares = fit_mixture(sample, is_uniform, _LEAST_Z, np.pad(shares, (0, len(tied))))
        without = np.tile(shares, (self.shape[2], 1))
        for number, start in enumerate(without):
            if start[sources == number].any():
                others = sources != number
                start[~others] = 0
                start[others] = fit_mixture(
                    sample[:, others], is_uniform[others], _LEAST_Z, start[others]
                )
        used = np.flatnonzero(without.any(axis=0))
        without, is_slow = without[:, used].T, is_slow[used]
        densities = self._components(rows, used)
        return np.asarray(densities[:, is_slow] @ without[is_slow] / (densities @ without))

    def _components(self, rows: Ints, columns: Ints) -> Array:
        """Return some rising columns of `densities`, continued by those of `simultaneous`."""
        own = self.densities.shape[1]
        tied = self.simultaneous[rows].reshape(len(rows), -1)[:, columns[columns >= own] - own]
        return np.hstack([self.densities[np.ix_(rows, columns[columns < own])], tied])


def _sweeps(
    cell: float, events: Catalog, sites: Ints | None
) -> tuple[Callable[[Floats], History], Ints]:
    """Return a function from windows to the history of each type by block, and each event's cell.

    It counts events for each cell or, given `sites` as one event at each, for each site.
    """
    grid, kinds = Grid.covering(events, cell), (events.types, len(events.type_names))
    cells, weights = grid.cells(events), np.ones((len(events), 1))
    if sites is not None:
        from scipy.ndimage import uniform_filter

        per_cell = np.bincount(cells[sites], minlength=grid.size).reshape(grid.shape) * 1.0
        weights /= uniform_filter(per_cell, BLOCK.size, mode="constant").ravel()[cells, None]
    sources = events.times, grid.positions(events), kinds, weights
    return lambda windows: History.of(grid, BLOCK, windows, *sources), cells


def _beside(cell: float, events: Catalog, sites: Ints | None, step: float) -> Floats:
    """Return the rate of each other type in each event's block at its own time, as in `_near`."""
    history, cells = _sweeps(cell, events, sites)
    counts = history(np.array([step])).at(events.times + step / 2, cells)[:, 0]
    counts[np.arange(len(events)), events.types] = 0
    return np.asarray(np.maximum(counts, 0) * np.ptp(events.times) / step)


def _near(
    cell: float, events: Catalog, sites: Ints | None, windows: Floats, stratum: float
) -> Array:
    """Return the rate of each type in each event's block, by (event, window or background, type).

    It is the number of events for each cell or site, if they kept that pace for the whole record.
    """
    history, cells = _sweeps(cell, events, sites)
    times, length = events.times, np.ptp(events.times)
    rates = np.empty((len(events), len(windows) + 1, len(events.type_names)), np.float32)
    rates[:, :-1] = history(windows).at(times, cells)
    rates[:, :-1] *= length / windows[:, None]

    longer = history(np.array([2 * stratum, np.inf]))
    around = longer.at(times + stratum, cells)[:, 0]
    ever = longer.at(np.full(len(times), times[-1] + 2 * stratum), cells)[:, 1]
    left_out = np.minimum(times + stratum, times[-1]) - np.maximum(times - stratum, times[0])
    rates[:, -1] = (ever - around) * (length / np.maximum(length - left_out, stratum))[:, None]
    return np.maximum(rates, 0, out=rates)

"""The input to tracking on a grid, as *frames*: one 2-D array of integers for each time step.

A frame is 0 outside all regions. It comes from detected events, or from a grid of region labels.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from stes.detection import Field, Region, Source, detect
from stes.model import ragged
from stes.model.matrix import EventMatrix, bits
from stes.model.time import Clock, infer_axis
from stes.runtime import Array, Client, Floats, InputError, Ints, Words, counted, listing, warn


@dataclass(frozen=True)
class EventFrames:
    """The frames of a binary mask, taken from events that `detect` found on a grid."""

    name: str
    edges: pd.Index
    words: Words
    """The event bits of each site, and a last row of none for the cells that are no sites."""
    rows: Ints
    """The row of `words` for each cell of the grid."""
    levels: Floats | None
    """The events' levels, which are the regions' intensities, or None if they have none."""
    before: Ints | None
    """The number of levels that come before those of each word."""

    @classmethod
    def of(cls, events: EventMatrix, source: Source, name: str | None) -> Self:
        """Wrap events that were detected on the grid `source` as frames."""
        if events.missing_bits is not None:
            everywhere = np.bitwise_and.reduce(events.missing_bits, axis=0, keepdims=True)
            if blank := int(np.sum(bits.unpack(everywhere, events.shape[1]) & events.in_season)):
                warn(f"The whole grid is missing at {counted(blank, 'step')}, where tracks end.")
        words, rows = (
            np.pad(events.event_bits, ((0, 1), (0, 0))),
            np.full(len(source.site_table), -1),
        )
        rows[_cells_of(events, source)] = np.arange(len(events.sites))
        levels = None if events.scale == "nominal" else events.levels
        before = None if levels is None else ragged.bounds(np.bitwise_count(words).ravel())
        return cls(name or events.name, events.edges, words, rows, levels, before)

    def levels_at(self, sites: Ints, steps: Ints) -> Floats | None:
        """Return the level of each of the given event cells, or None if the events have none."""
        if self.levels is None or self.before is None:
            return None
        word = self.rows[sites] * self.words.shape[1] + (steps >> 6)
        earlier = self.words.take(word) & ~(~np.uint64(0) << (steps & 63).astype(np.uint64))
        return np.asarray(self.levels[self.before[word] + np.bitwise_count(earlier)])

    def read(self, steps: slice, sites: Ints) -> tuple[Ints, None]:
        """Return an array by step, row and column that is 1 at events, and None for its labels."""
        words = bits.between(self.words, steps.start, steps.stop)
        values = np.empty((steps.stop - steps.start, *sites.shape), np.int32)
        for word in range(words.shape[1]):
            in_mesh = words[self.rows[sites], word]
            for bit, frame in enumerate(values[64 * word : 64 * (word + 1)]):
                frame[:] = in_mesh >> bit & 1
        return values, None


@dataclass(frozen=True)
class LabelFrames:
    """The frames of a segmented grid, in which a region's cells share a positive integer label."""

    name: str
    edges: pd.Index
    field: Field
    whole: Region
    positions: Ints
    """The number of the time step to which each of the grid's times belongs."""

    @classmethod
    def of(cls, source: Source) -> Self:
        """Wrap a grid whose only variable holds region labels.

        If times are irregular, each frame lasts until the next, and the last for the median
        interval.
        """
        if len(source.names) > 1:
            raise InputError(
                f"The grid holds {listing(source.names)}. Give a rule, such as "
                f'`when="{source.names[0]} > p90"`, or only the one variable that holds labels.'
            )
        if axis := infer_axis(source.times):
            edges, positions = axis.edges, axis.positions
        else:
            clock = Clock.of(source.times)
            ticks = clock.ticks(source.times)
            edges = clock.times(np.append(ticks, ticks[-1] + np.median(np.diff(ticks))))
            positions = np.arange(len(ticks))
        return cls(source.names[0], edges, source.field(source.names[0]), source.whole, positions)

    def is_mask(self) -> bool:
        """Return whether the grid is a binary mask, whose only label is 1."""
        values = self.field.values
        return self.field.labels is None and bool(values.max() == 1) and not (values % 1 > 0).any()

    def read(self, steps: slice, sites: Ints) -> tuple[Ints, Array]:
        """Return codes by step, row and column (0 outside regions), and the label of each code."""
        values = np.zeros((steps.stop - steps.start, *sites.shape), np.int32)
        times = slice(*np.searchsorted(self.positions, [steps.start, steps.stop]))
        if times.start == times.stop:
            return values, np.zeros(1, np.int64)
        cells = self.field.read(self.whole | {list(self.whole)[-1]: times}).value.T
        inside = cells > 0
        codes = np.zeros(cells.shape, np.int32)
        codes[inside], labels = pd.factorize(cells[inside])
        if (labels % 1).any() or self.field.labels is not None:
            raise InputError(
                f"{self.name} does not hold whole numbers, so it is no grid of labels. Say what a "
                'region is, for example with `when="> p90"`.'
            )
        values[self.positions[times] - steps.start] = (codes + inside)[:, sites]
        return values, np.append(0, labels).astype(np.int64)


Frames: TypeAlias = EventFrames | LabelFrames


def _cells_of(events: EventMatrix, source: Source) -> Ints:
    """Return the position of each of the events' sites among the cells of the grid `source`."""
    cells = np.arange(len(source.site_table))
    if (grid := source.grid) is not None and events.grid is not None:
        cells = pd.Index(grid.cells(source.site_table)).get_indexer(grid.cells(events.site_table))
    if len(cells) != len(events.sites) or (cells < 0).any():
        raise InputError(
            f'The events "{events.name}" have {len(events.sites):,} sites, which are not the '
            f"grid's {len(source.site_table):,} cells. Detect them on this grid."
        )
    return cells


def frames_of(grid: Any, source: Source, when: Any, client: Client) -> Iterator[Frames]:
    """Yield the frames for each rule or event matrix in `when`, or for the grid's own labels."""
    if when is None:
        labels = LabelFrames.of(source)
        if not labels.is_mask():
            yield labels
            return
        when = detect(grid, "> 0", level="none", name=labels.name, client=client)
    unnamed = when if isinstance(when, list | tuple) else [when]
    rules = when.items() if isinstance(when, Mapping) else [(None, rule) for rule in unnamed]
    if not rules:
        raise InputError("`when=` holds no rule.")
    for name, rule in rules:
        is_found = isinstance(rule, EventMatrix)
        yield EventFrames.of(rule if is_found else detect(grid, rule, client=client), source, name)

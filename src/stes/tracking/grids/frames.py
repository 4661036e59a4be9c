"""What is tracked on a grid, a few steps at a time: the cells of events, or labelled cells."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from stes.detection import Field, Region, Source, detect
from stes.model.matrix import EventMatrix, bits
from stes.model.time import Clock, infer_axis
from stes.runtime import Array, Client, InputError, Ints, Words, counted, listing, warn


@dataclass(frozen=True)
class EventFrames:
    """The events that `detect` found."""

    name: str
    edges: pd.Index
    words: Words

    @classmethod
    def of(cls, events: EventMatrix, source: Source, name: str | None) -> Self:
        """Check that the events are of this grid."""
        if len(events.sites) != len(source.site_table):
            raise InputError(
                f'The events "{events.name}" have {len(events.sites):,} sites, but the grid has '
                f"{len(source.site_table):,} cells. Detect them on this grid."
            )
        if events.missing_bits is not None:
            everywhere = np.bitwise_and.reduce(events.missing_bits, axis=0, keepdims=True)
            if blank := int(bits.count(everywhere)[0]):
                warn(f"The whole grid is missing at {counted(blank, 'step')}, where tracks end.")
        return cls(name or events.name, events.edges, events.event_bits)

    def read(self, steps: slice, sites: Ints) -> tuple[Ints, None]:
        """1 at the events and 0 elsewhere, by step, row and column."""
        words = bits.between(self.words, steps.start, steps.stop)
        values = np.empty((steps.stop - steps.start, *sites.shape), np.int32)
        for word in range(words.shape[1]):
            in_mesh = words[sites, word]
            for bit, frame in enumerate(values[64 * word : 64 * (word + 1)]):
                frame[:] = in_mesh >> bit & 1
        return values, None


@dataclass(frozen=True)
class LabelFrames:
    """A grid in which the cells of one region share a whole number above 0."""

    name: str
    edges: pd.Index
    field: Field
    whole: Region
    positions: Ints
    """The step of each of the field's times."""

    @classmethod
    def of(cls, source: Source) -> Self:
        """At irregular times, a frame lasts until the next, and the last as long as is usual."""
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
        """Whether no label is above 1, so that the grid only tells inside from outside."""
        values = self.field.values
        return self.field.labels is None and bool(values.max() == 1) and not (values % 1 > 0).any()

    def read(self, steps: slice, sites: Ints) -> tuple[Ints, Array]:
        """Codes by step, row and column, and the label of each code. Code 0 is no region."""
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


def frames_of(grid: Any, source: Source, when: Any, client: Client) -> Iterator[Frames]:
    """The frames of each type of region that `when` describes."""
    if when is None:
        labels = LabelFrames.of(source)
        if not labels.is_mask():
            yield labels
            return
        when = {labels.name: "> 0"}
    unnamed = when if isinstance(when, list | tuple) else [when]
    rules = when.items() if isinstance(when, Mapping) else [(None, rule) for rule in unnamed]
    if not rules:
        raise InputError("`when=` holds no rule.")
    for name, rule in rules:
        is_found = isinstance(rule, EventMatrix)
        yield EventFrames.of(rule if is_found else detect(grid, rule, client=client), source, name)

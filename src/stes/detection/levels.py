"""Event levels (magnitudes): the observed value, a transform of it, an ordinal class or a label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from stes.detection.cells import Cells
from stes.detection.series.readings import Readings
from stes.model import checks
from stes.model.matrix import EventMatrix, runs
from stes.runtime import Array, Floats, InputError, Words, counted, warn

Level: TypeAlias = str | Callable[[Floats], Any]

LEVELS = ("value", "log", "log1p", "share", "label", "none")

_TRANSFORMS: dict[str, Callable[[Floats], Any]] = {"log": np.log, "log1p": np.log1p}


@dataclass(frozen=True)
class Leveller:
    """The conversion of observed values to event levels, as `level` and `bins` specify."""

    level: Level = "value"
    bins: Floats | None = None

    @classmethod
    def of(cls, level: Level, bins: Sequence[float] | None) -> Self:
        """Validate the options `level` and `bins` of `detect`, and return their conversion."""
        level = level if callable(level) else checks.choice("level", level, LEVELS)
        if level == "none" and bins is not None:
            raise InputError('`bins=` sorts levels into classes, but `level="none"` keeps none.')
        return cls(level, None if bins is None else np.array(checks.rising("bins", bins)))

    def scaled(self, events: EventMatrix, labels: Sequence[str] | None) -> EventMatrix:
        """Set the measurement scale (nominal, ordinal or numeric) of detected events' levels.

        `labels` holds the categories of the observed variable, or None if it is numeric.
        """
        if self.level != "value" or self.bins is not None:
            events = replace(events, units="", climatology=None)
        if self.level == "none":
            return replace(events, levels=None, threshold=None)
        levels = np.asarray(events.levels)
        if labels is not None or self.level == "label":
            if self.bins is not None or self.level not in ("value", "label"):
                raise InputError("The levels are labels, so they take no `bins=` or `level=`.")
            codes, ranks = np.unique(levels, return_inverse=True)
            names = tuple(_label(code, labels) for code in codes.tolist())
            return replace(events, levels=ranks.astype(float) + 1, scale="nominal", classes=names)
        if self.bins is not None:
            names = tuple(f"from {edge:g}" for edge in self.bins)
            return replace(events, levels=np.maximum(levels, 1), scale="ordinal", classes=names)
        return events

    def report(self, levels: Array) -> None:
        """Warn of levels, as `of_events` returns them, that are unknown or below the first bin."""
        if self.bins is not None and (below := int(np.sum(levels == 0))):
            warn(f"Put {counted(below, 'event cell')} below the first of `bins=` in class 1.")
        if unknown := int(np.isnan(levels).sum()):
            warn(
                f"The rule's first variable is missing at {counted(unknown, 'event cell')}, whose "
                "level is therefore unknown (NaN). The binary measure does not use levels."
            )

    def values(self, readings: Readings) -> Array:
        """Return the values, site by step, from which event levels will be computed."""
        values = readings.value
        if self.level == "none":
            return values[:0]
        if self.bins is not None and readings.bounds is not None:
            values = np.clip(values, *readings.bounds)  # <2 is below the class from 2
        if self.level != "share":
            return values
        peaks = np.fmax.reduce(values, axis=1, keepdims=True)
        if (peaks < 0).any():
            raise InputError('`level="share"` needs maxima of 0 or more, but a site has none.')
        return np.asarray(values / np.where(peaks == 0, 1, peaks))

    def of_events(self, cells: Cells, events: Words) -> Array:
        """Return the level of each event cell, site by site in time order.

        With bins, a value below the first edge gets class 0, and a cell in a joined gap class 1.
        """
        if self.level == "none":
            return cells.values
        values = cells.values_at(events)
        if self.bins is None:
            return self._transform(values)
        met = runs.among(cells.met, events) if (events & ~cells.met).any() else slice(None)
        levels = np.nan_to_num(self._transform(values[met]), nan=-np.inf)
        classes = np.ones(len(values), np.float32)
        classes[met] = np.searchsorted(self.bins.astype(levels.dtype), levels, "right")
        return classes

    def _transform(self, values: Array) -> Array:
        function = self.level if callable(self.level) else _TRANSFORMS.get(self.level)
        if function is None:
            return values
        with np.errstate(all="ignore"):
            levels = np.asarray(function(values.astype(np.float64)), dtype=np.float64)
        if levels.shape != values.shape:
            raise InputError("A function for `level=` must return one number for each value.")
        undefined = ~np.isfinite(levels) & ~np.isnan(values)
        if undefined.any():
            raise InputError(
                f"`level=` is not defined at {values[undefined][0]:g}, the value of an event."
                + (' For values from 0 up, use `level="log1p"`.' if self.level == "log" else "")
            )
        return levels


def _label(code: float, labels: Sequence[str] | None) -> str:
    if np.isnan(code):
        return "unknown"
    return f"{code:.7g}" if labels is None else labels[int(code)]

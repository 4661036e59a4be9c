"""From the value at an event to its level: as it is, transformed, binned, or a label."""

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
    """The checked options `level` and `bins`."""

    level: Level = "value"
    bins: Floats | None = None

    @classmethod
    def of(cls, level: Level, bins: Sequence[float] | None) -> Self:
        """Check the options."""
        level = level if callable(level) else checks.choice("level", level, LEVELS)
        if level == "none" and bins is not None:
            raise InputError('`bins=` sorts levels into classes, but `level="none"` keeps none.')
        return cls(level, None if bins is None else np.array(checks.rising("bins", bins)))

    def scaled(self, events: EventMatrix, labels: Sequence[str] | None) -> EventMatrix:
        """Give finished events their scale. `labels` are those of the variable, if it has any."""
        if self.level == "none":
            return replace(events, levels=None)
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

    def tell(self, levels: Array) -> None:
        """Note the levels, as `of_events` gave them, that are not what they seem."""
        if self.bins is not None and (below := int(np.sum(levels == 0))):
            warn(f"Put {counted(below, 'event cell')} below the first of `bins=` in class 1.")
        if unknown := int(np.isnan(levels).sum()):
            warn(
                f"The rule's first variable is missing at {counted(unknown, 'event cell')}, whose "
                "level is therefore unknown (NaN). The binary measure does not use levels."
            )

    def values(self, readings: Readings) -> Array:
        """What to keep of a block, to make levels from later."""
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
        """The level of each event. With bins, it is 0 below the first, and 1 in a joined gap."""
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

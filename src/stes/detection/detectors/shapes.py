"""Event detection by shape: rises, falls, plateaus, peaks, troughs and matches of a template."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from stes.detection.language.syntax import check_options, name_and_options
from stes.model import checks
from stes.model.time import as_number
from stes.runtime import Array, Floats, InputError, Ints, slices

KINDS = ("increase", "decrease", "sustain", "peak", "trough", "template")

_CELLS_AT_ONCE = 100_000

_OPTIONS: dict[str, Callable[[str], Any]] = {
    "tolerance": str,
    "prominence": str,
    "template": lambda text: text.split(","),
    "max_distance": str,
    "min_length": as_number,
}


@dataclass(frozen=True)
class Shape:
    """A shape to find in time series, for `detect` (as `when`) or for `arff_events`.

    An event lasts from the shape's first point to its last, and a missing value ends it. Amounts
    are in the values' unit or, as "0.5sd", in standard deviations of the whole variable.

    Parameters
    ----------
    kind
        "increase" or "decrease": every change is larger than `tolerance`. "sustain": all values
        are within `tolerance` of their mean. "peak" or "trough": a rise and a fall of at least
        `prominence` each, from base to base. "template": a stretch whose z-normalised Euclidean
        distance from `template` is at most `max_distance`; of stretches that overlap, the nearest.
    tolerance
        The change that each step of an increase or decrease must exceed, or the furthest that a
        sustained value may be from the mean.
    prominence
        The least rise and fall of a peak or trough.
    template
        The example values that a "template" shape must resemble.
    max_distance
        The greatest z-normalised Euclidean distance from `template`, or None for no limit.
    min_length
        The fewest points in a shape.
    variable
        The variable to look in, where there are several.

    References
    ----------
    Xu and Beard, "A Unifying Framework for Analysis of Spatial-Temporal Event Sequence Similarity
    and Its Applications", section 2.1 (pattern-based event detection).

    Examples
    --------
    >>> Shape("increase").find([5, 1, 2, 3, 3, 4])
    (array([1, 4]), array([3, 5]))
    >>> Shape("peak", prominence=2).find([0, 1, 0])
    (array([], dtype=int64), array([], dtype=int64))
    """

    kind: str
    _: KW_ONLY
    tolerance: float | str = 0
    prominence: float | str = "1sd"
    template: Sequence[float] | None = None
    max_distance: float | None = 1.0
    min_length: int = 2
    variable: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", checks.choice("shape", self.kind, KINDS))
        object.__setattr__(self, "min_length", checks.whole("min_length", self.min_length, least=2))

    @classmethod
    def parse(cls, text: str) -> Self:
        """Build a shape from text of the form "KIND in VARIABLE key=value ...".

        Parameters
        ----------
        text
            The kind of shape, optionally followed by a variable and by options of `Shape`.

        Returns
        -------
        Shape
            The shape that the text describes.

        Examples
        --------
        >>> Shape.parse("peak in flow prominence=2").type_in("flow")
        'flow_peak'
        """
        kind, variable, texts = name_and_options(text)
        check_options("a shape", texts, _OPTIONS)
        options = {key: _OPTIONS[key](value) for key, value in texts.items()}
        return cls(kind, variable=variable or None, **options)

    @property
    def __name__(self) -> str:
        """The default event type that `detect` gives to this shape's events."""
        return self.type_in(self.variable)

    def type_in(self, variable: str | None) -> str:
        """Return the name of the event type for this shape in a variable.

        Parameters
        ----------
        variable
            The name of the variable, or None if it has none.

        Returns
        -------
        str
            A name such as "cpu_increase", or only the kind for an unnamed variable.
        """
        return self.kind if variable in (None, "value") else f"{variable}_{self.kind}"

    def find(self, values: Any) -> tuple[Ints, Ints]:
        """Find every occurrence of the shape in one time series.

        Parameters
        ----------
        values
            A 1-D sequence of numbers in time order, with NaN for missing values.

        Returns
        -------
        first, last
            Integer arrays with the positions of each occurrence's first and last point.
        """
        line = np.asarray(values)
        return self._find(line, self._threshold(line))

    def __call__(self, series: Any) -> Any:
        """Mark the steps from each occurrence's first point up to, but not including, its last.

        `detect` calls this with the whole series, and gets booleans of the same layout.
        """
        if isinstance(series, pd.DataFrame):
            return self(series.to_numpy().T).T
        if hasattr(series, "data_vars"):
            from stes.detection.series.source import Source

            series = series[Source.of(series).find(self.variable)]
        cells = self._cells(np.asarray(series))
        return series.copy(data=cells) if hasattr(series, "dims") else cells

    def _cells(self, values: Array) -> Array:
        if values.dtype.kind != "f":
            raise InputError("Shapes are found in numbers, but this variable holds labels.")
        threshold, cells = self._threshold(values), np.empty(values.shape, bool)
        for rows in slices(len(values), max(1, _CELLS_AT_ONCE // values.shape[1])):
            cells[rows] = self._marked(values[rows], threshold)
        return cells

    def _marked(self, values: Array, threshold: float) -> Array:
        parted = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
        first, last = self._find(parted.ravel(), threshold)
        # Cells that touch would be one run, so a peak that ends where the next begins ends early.
        last[:-1] -= last[:-1] == first[1:]
        changes = np.zeros(parted.size, np.int8)
        changes[first], changes[last] = 1, -1
        return changes.cumsum(dtype=np.int8).view(bool).reshape(parted.shape)[:, :-1]

    def _threshold(self, values: Array) -> float:
        """Return the tolerance, prominence or distance limit, with a margin for rounding error."""
        if self.kind == "template":
            bound = np.inf if self.max_distance is None else as_number(self.max_distance)
            if bound is None:
                raise InputError(f"max_distance must be a number, not {self.max_distance!r}.")
            return bound + 1e-9
        if self.kind in ("peak", "trough"):
            prominence = _amount("prominence", self.prominence, values) - _rounding(values)
            return max(prominence, float(np.finfo(float).tiny))
        tolerance = _amount("tolerance", self.tolerance, values)
        return tolerance and tolerance + _rounding(values)

    def _find(self, line: Array, threshold: float) -> tuple[Ints, Ints]:
        line = line.astype(np.float64)
        line[np.isinf(line)] = np.nan
        last = self._scan(line, threshold)
        first = np.flatnonzero(last >= 0)
        first = first[last[first] - first + 1 >= self.min_length]
        return first, last[first]

    def _scan(self, line: Floats, threshold: float) -> Ints:
        last = np.full(len(line), -1)
        if self.kind in ("decrease", "trough"):
            line = -line
        if self.kind in ("increase", "decrease"):
            rising = np.diff(line) > threshold
            turns = np.flatnonzero(np.diff(rising, prepend=False, append=False))
            last[turns[::2]] = turns[1::2]
            return last

        from stes.detection.detectors import shape_kernels

        if self.kind == "sustain":
            shape_kernels.sustained(line, threshold, self.min_length, last)
        elif self.kind == "template":
            template = _normalised(self.template)
            distances = np.empty(max(0, len(line) - len(template) + 1))
            shape_kernels.template_distances(line, template, distances)
            near = np.flatnonzero(distances <= threshold)
            ranked = near[np.argsort(distances[near].round(9), kind="stable")]
            shape_kernels.select_disjoint(ranked, len(template), last)
        else:
            shape_kernels.peaks(line, threshold, last)
        return last


def _amount(option: str, value: float | str, values: Array) -> float:
    relative = isinstance(value, str) and value.lower().endswith("sd")
    number = as_number(str(value)[:-2] if relative else value)
    if number is None or not number >= 0:
        raise InputError(
            f'A shape\'s {option} must be 0 or more, or such as "0.5sd", not {value!r}.'
        )
    if relative and (finite := np.isfinite(values)).any():
        return number * float(values.std(dtype=np.float64, where=finite))
    return number


def _rounding(values: Array) -> float:
    """Return a bound on the floating-point error in the difference of any two of these values."""
    if values.dtype.kind != "f":
        return 0.0
    return 4 * float(np.spacing(np.abs(values).max(initial=0, where=np.isfinite(values))))


def _normalised(template: Sequence[float] | None) -> Floats:
    example = np.asarray([] if template is None else [as_number(x) for x in template], np.float64)
    if len(example) < 2 or not example.std() > 0:
        raise InputError("The template needs numbers that vary, such as template=0,2,1,0.")
    return np.asarray((example - example.mean()) / example.std())

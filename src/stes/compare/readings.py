"""The readings behind a set of events, from which sites are checked and recovered."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from stes.compare.engine.request import id_order
from stes.detection import Source, detect
from stes.model.matrix import EventMatrix
from stes.runtime import Array, Floats, InputError, StesWarning, fits_in_memory

_POWER = 0.6
"""Amounts such as rainfall are raised to this power, which makes them nearly linearly related."""
_SHORT_OVERLAP = 30
_BYTES_PER_CELL = 32


@dataclass(frozen=True)
class Readings:
    """Events, and the values of the variable that they were detected in, with sites in id order.

    Where there is no such variable, the values are 1 for an event and 0 for none.
    """

    events: EventMatrix
    values: Array
    """The values, site by step, as 32-bit floats. They are NaN where the events are missing."""
    variable: str | None = None
    aggregation: Mapping[str, Any] = field(default_factory=dict)
    """The options of `detect` that aggregate samples into the events' steps."""

    @classmethod
    def of(cls, series: Any, when: Any, aggregation: Mapping[str, Any] | None = None) -> Self:
        """Take readings from a series and a rule or its events, or from an `EventMatrix` alone."""
        if isinstance(series, EventMatrix) != (when is None):
            raise InputError(
                'Give a series with a rule, as in `when=">= 1"`, or an EventMatrix without one.'
            )
        events = series if when is None else when
        if not isinstance(events, EventMatrix):
            events = detect(series, when, level="none")
        sites, steps = events.shape
        advice = "Choose fewer sites or a shorter period."
        fits_in_memory(_BYTES_PER_CELL * sites * steps, f"The values of {sites:,} sites", advice)
        events = events.isel(site=id_order(events.sites))
        source = None if when is None else Source.of(series)
        names = source.names if source else ()
        for name in names:
            if source and source.field(name).labels is None:
                found = cls._of_variable(series, events, name, aggregation or {})
                if len(names) == 1 or found.thresholds() is not None:
                    return found
        return cls.of_events(events)

    @classmethod
    def of_events(cls, events: EventMatrix) -> Self:
        """Take events as their own readings."""
        return cls(events, np.where(events.is_missing(), np.float32(np.nan), events.is_event()))

    @classmethod
    def _of_variable(
        cls, series: Any, events: EventMatrix, name: str, aggregation: Mapping[str, Any]
    ) -> Self:
        cells = every_value(series, name, aggregation)
        if not cells.edges.equals(events.edges) or not events.sites.isin(cells.sites).all():
            raise InputError("The events in `when=` must have the series' own sites and steps.")
        values = cells.to_array().astype(np.float32)[cells.sites.get_indexer(events.sites)]
        values[events.is_missing()] = np.nan
        return cls(events, values, name, aggregation)

    def thresholds(self) -> tuple[int, Floats] | None:
        """Return the threshold on its values that gives each site's events, or None if none does.

        The sign before them is 1 if events are high values, and -1 if they are low ones.
        """
        is_event = self.events.is_event()
        for sign in 1, -1:
            values = sign * self.values
            lowest = np.fmin.reduce(np.where(is_event, values, np.inf), axis=1, initial=np.inf)
            highest = np.fmax.reduce(np.where(is_event, -np.inf, values), axis=1, initial=-np.inf)
            if (lowest >= highest).all():
                with np.errstate(invalid="ignore"):
                    return sign, sign * np.nan_to_num((lowest + highest) / 2, nan=np.inf)
        return None


def every_value(series: Any, variable: str, aggregation: Mapping[str, Any]) -> EventMatrix:
    """Put a variable on regular steps, as a matrix in which each value is an event's level."""
    # Notes on the data belong to the user's own rule, not to this one.
    with warnings.catch_warnings(action="ignore", category=StesWarning):
        return detect(series, f"`{variable}` > -1e38", **aggregation)


@dataclass(frozen=True)
class Standardizer:
    """The transformation of each site's values to scores with a mean of 0 and a variance of 1."""

    power: float
    means: Array
    deviations: Array

    @classmethod
    def of(cls, values: Array) -> Self:
        """Fit the transformation to values, site by step."""
        power = 1.0 if (values < 0).any() else _POWER
        powered, observed = values**power, ~np.isnan(values)
        counts = np.maximum(observed.sum(axis=1, keepdims=True), 1)
        powered -= (means := powered.sum(1, np.float64, keepdims=True, where=observed) / counts)
        squares = np.square(powered).sum(1, np.float64, keepdims=True, where=observed)
        deviations = np.sqrt(squares / counts)
        deviations[deviations <= 1e-6 * np.abs(means)] = np.inf
        return cls(power, means.astype(np.float32), deviations.astype(np.float32))

    def scores(self, values: Array) -> Array:
        """Transform values, site by step. A site whose values never varied scores 0."""
        scores = np.copysign(np.abs(values) ** np.float32(self.power), values)
        scores -= self.means
        scores /= self.deviations
        return np.asarray(scores)


def lagged_products(scores: Array, steps: slice, lags: int) -> Array:
    """Sum the products of scores over some steps, for `correlations`. Sums of periods add up.

    Layer `lag` has the products of the row's step t and the column's step t + `lag`, up to `lags`.
    The last layer has the row's sum of squares over the steps observed at the column.
    """
    observed, filled = ~np.isnan(scores[:, steps]), np.nan_to_num(scores[:, steps])
    sums = np.empty((lags + 2, len(scores), len(scores)), np.float32)
    for lag in range(lags + 1):
        np.matmul(filled[:, : max(0, filled.shape[1] - lag)], filled[:, lag:].T, out=sums[lag])
    if observed.all():
        sums[-1] = sums[0].diagonal()[:, None]
    else:
        np.matmul(np.square(filled), observed.T.astype(np.float32), out=sums[-1])
    return sums


def correlations(products: Array) -> Array:
    """Turn `lagged_products` into correlations by site, other site and lag, with lag 0 central.

    Each rests on the steps observed at both sites. It is shrunk towards 0 where those are few.
    """
    *lagged, squares = products
    scale = np.sqrt(squares * squares.T)
    np.hypot(scale, np.float32(_SHORT_OVERLAP), out=scale)
    layers = [*(layer.T for layer in lagged[:0:-1]), *lagged]
    found = np.stack(layers, axis=-1)
    found /= scale[..., None]
    return np.asarray(np.clip(found, -1, 1, out=found))

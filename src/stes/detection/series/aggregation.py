"""Temporal aggregation, which reduces the samples in a coarser time step to one value."""

import numpy as np

from stes.detection.series.readings import Readings
from stes.model import narrowed
from stes.runtime import Array, Bools, InputError, Ints

HOWS = ("sum", "mean", "min", "max", "median", "first", "last", "mode")


def aggregate(
    readings: Readings, firsts: Ints, needed: Ints, how: str | None
) -> tuple[Readings, int]:
    """Aggregate samples into time steps, and return them with the number of incomplete steps.

    `firsts` holds the column of each step's first sample, and `how` the method, such as "sum". A
    step with fewer than `needed` samples is missing, and is incomplete if it has any.
    """
    counts = np.add.reduceat(~np.isnan(readings.value), firsts, axis=1, dtype=np.int32)
    if how is None and counts.max() > 1:
        raise InputError(
            'Several samples fall in one step. Say how to aggregate them: `how="sum"` for amounts '
            f"such as rain, or one of {', '.join(HOWS[1:])}."
        )
    short = counts < needed
    aggregated = readings.map(
        lambda cells: np.where(short, np.nan, _reduce(cells, firsts, counts, how or "max"))
    )
    if readings.bounds is not None and how in ("sum", "mean"):
        uncertain = np.logical_or.reduceat(readings.low < readings.high, firsts, axis=1)
        aggregated = reopened(aggregated, uncertain)
    return aggregated, int(np.count_nonzero(short & (counts > 0)))


def at_data_precision(totals: Array, sizes: Array, cells: Array) -> Array:
    """Round sums of `cells`, whose absolute values sum to `sizes`, to the cells' own precision.

    Without the rounding, 254 samples of 0.1 could fall short of a threshold of 25.4.
    """
    digits = 7 if _is_single_precision(cells) else 13
    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        scale = 10.0 ** (digits - 1 - np.floor(np.log10(sizes)))
        rounded = np.rint(totals * scale) / scale
    return np.where(np.isfinite(rounded), rounded, totals).astype(cells.dtype)


def reopened(totals: Readings, uncertain: Bools) -> Readings:
    """Open the intervals of the `uncertain` totals, which rounding closed: 5 and a trace is > 5."""
    exact = np.where(uncertain, np.nan, totals.value)
    return Readings(totals.value, Readings.censored(exact, totals.low, totals.high).bounds)


def _reduce(cells: Array, firsts: Ints, counts: Ints, how: str) -> Array:
    if how in ("min", "max"):
        return (np.fmin if how == "min" else np.fmax).reduceat(cells, firsts, axis=1)
    if how in ("sum", "mean"):
        return _total(cells, firsts, counts, np.maximum(counts, 1) if how == "mean" else 1)
    if how in ("first", "last"):
        order = np.where(np.isnan(cells), np.nan, np.arange(cells.shape[1]))
        picked = _reduce(order, firsts, counts, "min" if how == "first" else "max")
        return np.take_along_axis(cells, np.nan_to_num(picked).astype(np.intp), axis=1)
    steps = np.split(cells, firsts[1:], axis=1)
    middle = _median if how == "median" else _mode
    return np.column_stack([middle(np.sort(step, axis=1)) for step in steps])


def _total(cells: Array, firsts: Ints, counts: Ints, divisor: Ints | int) -> Array:
    """Return each step's sum over `divisor`, rounded to the data's precision."""
    known = np.where(np.isnan(cells), 0, cells)
    totals = np.add.reduceat(known, firsts, axis=1, dtype=np.float64) / divisor
    sizes = totals
    if known.min() < 0:
        sizes = np.add.reduceat(np.abs(known), firsts, axis=1, dtype=np.float64) / divisor
    return np.where(counts > 1, at_data_precision(totals, sizes, known), totals).astype(cells.dtype)


def _is_single_precision(values: Array) -> bool:
    """Return whether values have float32 precision, even if stored as float64 (0.20000000298)."""
    if values.dtype != np.float64:
        return True
    return bool(
        narrowed(values).dtype == np.float32 and (np.abs(np.modf(values * 1024)[0]) > 0).any()
    )


def _median(ordered: Array) -> Array:
    rows, counts = np.arange(len(ordered)), np.count_nonzero(~np.isnan(ordered), axis=1)
    return np.asarray((ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2)


def _mode(ordered: Array) -> Array:
    """Return the most frequent value of each sorted row, or the smallest such value if tied."""
    places = np.arange(ordered.shape[1])
    fresh = np.diff(ordered, axis=1, prepend=np.nan) != 0
    repeats = places - np.maximum.accumulate(np.where(fresh, places, 0), axis=1)
    return np.asarray(ordered[np.arange(len(ordered)), repeats.argmax(axis=1)])

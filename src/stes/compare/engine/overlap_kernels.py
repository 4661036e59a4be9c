"""Kernels that count set bits in packed rows, and turn the counts into similarities."""

import numpy as np

from stes.runtime import Array, Floats, Ints, Words, count_bits, kernel, prefetch, unsigned

ROUNDING = 1e-13
"""The absolute tolerance within which two similarities are equal despite rounding error."""

_BAND, _AHEAD = 32, 8
"""The number of rows that `mirror` copies together, and how many columns ahead it prefetches."""


@kernel
def count_rows(rows: Words, first: int, last: int, counts: Ints) -> None:
    """Count each row's set bits within words `first` to `last`."""
    for row in range(len(rows)):
        total = 0
        for word in range(last - first):
            total += count_bits(rows[row, unsigned(first + word)])
        counts[row] = total


@kernel
def count_pairs(rows: Words, columns: Words, counts: Ints) -> None:
    """Add to `counts` the number of set bits that each row shares with each column."""
    for row in range(len(rows)):
        for column in range(len(columns)):
            total = 0
            for word in range(rows.shape[1]):
                total += count_bits(rows[row, word] & columns[column, word])
            counts[row, column] += total


@kernel
def divide(
    score: Array,
    surplus: Ints,
    row_events: Ints,
    column_events: Ints,
    min_union: int,
    out: Floats,
    top: int,
    left: int,
) -> None:
    """Write each pair's score divided by its union to `out`, from row `top` and column `left`."""
    for row in range(len(row_events)):
        line, events = out[top + row, left:], float(row_events[row])
        for column in range(len(column_events)):
            union = events + np.int32(column_events[column] - surplus[row, column])
            line[column] = score[row, column] / union if union >= min_union else np.nan


@kernel
def mirror(square: Array, top: int, bottom: int, left: int, right: int) -> None:
    """Copy a block of a square matrix to its transposed position across the diagonal."""
    for band in range(top, bottom, _BAND):
        for column in range(left, right):
            for row in range(band, band + _BAND + 1, 8):
                prefetch(square, (column + _AHEAD) * len(square) + row)
            for row in range(band, min(band + _BAND, bottom)):
                square[unsigned(column), unsigned(row)] = square[unsigned(row), unsigned(column)]


@kernel
def keep_better(values: Floats, lag: int, best: Floats, best_lags: Floats) -> None:
    """Update each pair's best similarity and best lag where this lag's similarity is higher."""
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value, record = values[row, column], best[row, column]
            better = not (value <= record + ROUNDING) and not np.isnan(value)
            best[row, column] = value if better else record
            best_lags[row, column] = lag if better else best_lags[row, column]

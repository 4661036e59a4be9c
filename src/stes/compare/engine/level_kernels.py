"""Kernels that score the levels of shared events, using an inverted index of events by step."""

import numpy as np

from stes.runtime import Array, Floats, Ints, Words, inlined, kernel, lowest_bit, unsigned

RATIO, RATIO_RECIPROCAL, ORDINAL, NOMINAL = range(4)


@kernel
def index_by_step(
    columns: Words, cursors: Ints, levels: Floats, starts: Ints, owners: Array, values: Floats
) -> None:
    """Build an inverted index that lists the column site and level of each step's events.

    `cursors` says where each column's next level is, and is moved on. `starts` comes as zeros, two
    more than the steps; afterwards step t's events run from `starts[t]` to `starts[t + 1]`.
    """
    for column in range(len(columns)):
        for word in range(columns.shape[1]):
            bits = columns[column, word]
            while bits:
                starts[word * 64 + lowest_bit(bits) + 2] += 1
                bits &= bits - unsigned(1)
    for step in range(2, len(starts)):
        starts[step] += starts[step - 1]
    for column in range(len(columns)):
        for word in range(columns.shape[1]):
            bits = columns[column, word]
            while bits:
                slot = word * 64 + lowest_bit(bits) + 1
                owners[starts[slot]], values[starts[slot]] = column, levels[cursors[column]]
                starts[slot] += 1
                cursors[column] += 1
                bits &= bits - unsigned(1)


@kernel
def add_scores(
    rows: Words,
    cursors: Ints,
    levels: Floats,
    starts: Ints,
    owners: Array,
    values: Floats,
    formula: int,
    span: float,
    sums: Floats,
) -> None:
    """Add to `sums` the score of each row's events against the indexed events at the same step."""
    scores = np.empty(sums.shape[1])
    for row in range(len(rows)):
        for word in range(rows.shape[1]):
            bits = rows[row, word]
            while bits:
                step = word * 64 + lowest_bit(bits)
                start, size = starts[step], starts[step + 1] - starts[step]
                # Scoring apart from adding lets the processor score many events at once.
                level = levels[cursors[row]]
                for event in range(size):
                    scores[event] = _score(level, values[unsigned(start + event)], formula, span)
                for event in range(size):
                    sums[row, owners[unsigned(start + event)]] += scores[event]
                cursors[row] += 1
                bits &= bits - unsigned(1)


@inlined
def _score(a: float, b: float, formula: int, span: float) -> float:
    """Score the agreement of two levels. Ordinal scores are scaled by `span` to stay integers."""
    gap, size = abs(a - b), abs(a) + abs(b)
    if formula >= ORDINAL:
        return span - gap if formula == ORDINAL else 1.0 if a == b else 0.0
    above, below = (size - gap, size) if formula == RATIO else (size, size + gap)
    return above / below if size else 1.0

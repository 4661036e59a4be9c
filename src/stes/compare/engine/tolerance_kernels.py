"""One-to-one pairing of events that are a few steps apart, for 64 columns at once."""

import numpy as np

from stes.runtime import Ints, Words, add_to, digits, kernel, lowest_bit, unsigned


@kernel
def by_step(columns: Words) -> Words:
    """A word for each step, with a bit for each of up to 64 columns."""
    steps = np.zeros(columns.shape[1] * 64, np.uint64)
    for column in range(len(columns)):
        for word in range(columns.shape[1]):
            bits = columns[column, word]
            while bits:
                steps[word * 64 + lowest_bit(bits)] |= unsigned(1) << unsigned(column)
                bits &= bits - unsigned(1)
    return steps


@kernel
def pair_up(
    events: Words,
    missing: Words,
    column_events: Words,
    column_missing: Words,
    tolerance: int,
    counts: Ints,
    left: int,
    width: int,
) -> None:
    """Add the most pairs that each row can form with each column to flat `counts`.

    In time order, each of the row's events takes the earliest free event within reach. No pairing
    is larger, since all reaches are equally long. The columns come `by_step`.
    """
    steps = len(column_events)
    free = np.empty(steps, np.uint64)
    for row in range(len(events)):
        reached = 0
        for word in range(events.shape[1]):
            bits = events[row, word]
            while bits:
                step = word * 64 + lowest_bit(bits)
                bits &= bits - unsigned(1)
                seeking = observed = ~column_missing[step]
                stop = min(step + tolerance + 1, steps)
                for near in range(max(step - tolerance, 0), stop):
                    at = unsigned(near)
                    hidden = missing[row, at >> unsigned(6)] >> (at & unsigned(63)) & unsigned(1)
                    fresh = unsigned(0) if hidden else column_events[at]
                    offered = free[at] if near < reached else fresh
                    free[at] = offered & ~seeking
                    seeking &= ~offered
                reached = stop
                add_to(counts, row * width + left, digits(observed ^ seeking))

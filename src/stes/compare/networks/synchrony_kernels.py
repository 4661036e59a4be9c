"""Kernels that count synchronous events, with the count's exact moments under block permutation.

Two events are *synchronous* if their delay is within the *reach* of both. In a stratum of g blocks,
let C[y, z] count the synchronous pairs if one site's block y met the other's block z. The real
count is the trace of C. Let d be C less its row and column means. Over all permutations, the count
has the variance sum(d ** 2) / (g - 1), and the third central moment g * sum(d ** 3) / (g - 1) /
(g - 2). Strata are independent, so their moments add up.

The innermost loops run over a tile's row sites, so that they compile to vector instructions.
"""

from typing import NamedTuple

import numpy as np

from stes.runtime import Array, Bools, Ints, inlined, kernel

NEVER = 2**15 - 1
"""The delay at a step that is within the reach of no event."""

SUMS = ("together", "lead", "tested", "mean", "expected", "variance", "third_moment")
"""What is summed for each pair: its synchronous events; those in which the row site is first, less
those in which it is second; those inside blocks that move at both sites; that count's mean over all
permutations, and over those that leave no block in place; and its central moments.
"""


class Onsets(NamedTuple):
    """The events of all sites, site by site in time order."""

    bounds: Ints
    """For each site, the index at which its events begin in each piece of the layout, and end."""
    steps: Ints
    reach: Ints
    movable: Bools
    """The (site, stratum, block) mask of the blocks that move."""


@kernel
def tabulate_delays(onsets: Onsets, first: int, delays: Array) -> None:
    """Fill a (step, site) table, for the sites from `first` on, with the delay since an event."""
    for site in range(delays.shape[1]):
        for event in range(onsets.bounds[first + site, 0], onsets.bounds[first + site, -1]):
            step, reach = onsets.steps[event], onsets.reach[event]
            for near in range(max(0, step - reach), min(len(delays), step + reach + 1)):
                delays[near, site] = near - step


@kernel
def sum_pairs(
    delays: Array, usable: Array, onsets: Onsets, first: int, cuts: Ints, strata: Ints, out: Array
) -> None:
    """Add the `SUMS` to `out[column, sum, row]`, for the column sites from `first` on.

    `delays` describes the row sites, and `usable` is their `movable`, with the sites last. Time
    is the outer loop, so that one part of `delays` stays in the cache for all the columns.
    """
    rows, most, (bounds, steps, reach, movable) = delays.shape[1], strata.shape[1], onsets
    counts, work = np.zeros((most, most, rows), np.float32), np.zeros((7, rows), np.float32)
    margins, blocks = np.zeros((2, most, rows), np.float32), np.zeros(most, np.int64)
    for piece in range(len(cuts) - 1):
        for column in range(len(out)):
            for event in range(bounds[first + column, piece], bounds[first + column, piece + 1]):
                _add_both_ways(delays[steps[event]], reach[event], out[column, 0], out[column, 1])
    for stratum in range(len(strata)):
        pieces = strata[stratum]
        for column in range(len(out)):
            site, size = first + column, 0
            for block in range(most):
                blocks[size] = block
                size += movable[site, stratum, block]
            for z in range(size):
                piece = pieces[blocks[z]]
                for y in range(size):
                    shift = cuts[pieces[blocks[y]]] - cuts[piece]
                    _clear(counts[y, z])
                    for event in range(bounds[site, piece], bounds[site, piece + 1]):
                        _add_synchronous(delays[steps[event] + shift], reach[event], counts[y, z])
            if size > 1:
                _add_moments(counts, usable[stratum], blocks[:size], margins, work, out[column])


@inlined
def _clear(values: Array) -> None:
    for row in range(len(values)):
        values[row] = 0


@inlined
def _add_synchronous(delays: Array, reach: int, counts: Array) -> None:
    for row in range(len(delays)):
        counts[row] += np.float32(np.int16(abs(delays[row])) <= reach)


@inlined
def _add_both_ways(delays: Array, reach: int, together: Array, leads: Array) -> None:
    for row in range(len(delays)):
        delay = delays[row]
        met = np.float32(np.int16(abs(delay)) <= reach)
        together[row] += met
        leads[row] += met * (np.float32(delay > 0) - np.float32(delay < 0))


@inlined
def _add_moments(
    counts: Array, usable: Array, blocks: Ints, margins: Array, work: Array, sums: Array
) -> None:
    """Add one stratum's part of the `SUMS`. Of the column site's `blocks`, a row uses its own.

    For each row, `size` is g, `mean` the mean of C, and `others` its sum off the diagonal. `weight`
    holds each formula's factor in turn, and is 0 where g is under 2.
    """
    rows, zero, one = counts.shape[2], np.float32(0), np.float32(1)
    size, weight, mean = work[0], work[1], work[2]
    trace, others, squares, cubes = work[3], work[4], work[5], work[6]
    for line in range(len(work)):
        _clear(work[line])
    for y in range(len(blocks)):
        _clear(margins[0, y])
        _clear(margins[1, y])
        _add_product(usable[blocks[y]], usable[blocks[y]], size)
        _add_product(usable[blocks[y]], counts[y, y], trace)
    for row in range(rows):
        weight[row] = one / size[row] if size[row] > one else zero

    for y in range(len(blocks)):
        for z in range(len(blocks)):
            ours, theirs, cell = usable[blocks[y]], usable[blocks[z]], counts[y, z]
            across, down = margins[0, y], margins[1, z]
            for row in range(rows):
                part = cell[row] * ours[row] * theirs[row] * weight[row]
                across[row] += part
                down[row] += part
        _add_product(margins[0, y], weight, mean)
    for y in range(len(blocks)):
        for z in range(len(blocks)):
            ours, theirs, cell = usable[blocks[y]], usable[blocks[z]], counts[y, z]
            across, down = margins[0, y], margins[1, z]
            for row in range(rows):
                centred = (
                    (cell[row] - across[row] - down[row] + mean[row]) * ours[row] * theirs[row]
                )
                squares[row] += centred * centred
                cubes[row] += centred * centred * centred

    _add_product(mean, size, sums[3])
    for row in range(rows):
        weight[row] = one if size[row] > one else zero
    _add_product(trace, weight, sums[2])
    for row in range(rows):
        others[row] = mean[row] * size[row] * size[row] - trace[row]
        weight[row] /= max(size[row] - one, one)
    _add_product(others, weight, sums[4])
    _add_product(squares, weight, sums[5])
    for row in range(rows):
        weight[row] *= size[row] / max(size[row] - one - one, one)
    _add_product(cubes, weight, sums[6])


@inlined
def _add_product(values: Array, weights: Array, sums: Array) -> None:
    for row in range(len(sums)):
        sums[row] += values[row] * weights[row]

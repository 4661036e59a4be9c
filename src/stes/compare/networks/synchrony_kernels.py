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

    `delays` describes the row sites, and `usable` is their `movable`, with the sites last.
    """
    rows, most = delays.shape[1], strata.shape[1]
    counts, work = np.zeros((most, most, rows), np.float32), np.zeros((6, rows), np.float32)
    margins, blocks = np.zeros((2, most, rows), np.float32), np.zeros(most, np.int64)
    for column in range(len(out)):
        bounds, sums = onsets.bounds[first + column], out[column]
        for event in range(bounds[0], bounds[-1]):
            _add_synchronous(delays[onsets.steps[event]], onsets.reach[event], sums[0])
            _add_lead(delays[onsets.steps[event]], onsets.reach[event], sums[1])
        for stratum in range(len(strata)):
            size = events = 0
            for block in range(most):
                if onsets.movable[first + column, stratum, block]:
                    piece = strata[stratum, block]
                    blocks[size], size = block, size + 1
                    events += bounds[piece + 1] - bounds[piece]
            if size < 2 or not events:
                continue
            for z in range(size):
                piece = strata[stratum, blocks[z]]
                for y in range(size):
                    shift = cuts[strata[stratum, blocks[y]]] - cuts[piece]
                    _clear(counts[y, z])
                    for event in range(bounds[piece], bounds[piece + 1]):
                        at = delays[onsets.steps[event] + shift]
                        _add_synchronous(at, onsets.reach[event], counts[y, z])
            _add_moments(counts, usable[stratum], blocks[:size], margins, work, sums)


@inlined
def _clear(values: Array) -> None:
    for row in range(len(values)):
        values[row] = 0


@inlined
def _add_synchronous(delays: Array, reach: int, counts: Array) -> None:
    for row in range(len(delays)):
        counts[row] += np.float32(np.int16(abs(delays[row])) <= reach)


@inlined
def _add_lead(delays: Array, reach: int, leads: Array) -> None:
    for row in range(len(delays)):
        delay = delays[row]
        sign = np.float32(delay > 0) - np.float32(delay < 0)
        leads[row] += sign * np.float32(np.int16(abs(delay)) <= reach)


@inlined
def _add_moments(
    counts: Array, usable: Array, blocks: Ints, margins: Array, work: Array, sums: Array
) -> None:
    """Add one stratum's part of the `SUMS`. Of the column site's `blocks`, a row uses its own."""
    rows, zero, one = counts.shape[2], np.float32(0), np.float32(1)
    size, share, total = work[0], work[1], work[2]
    trace, squares, cubes = work[3], work[4], work[5]
    for line in range(len(work)):
        _clear(work[line])
    for y in range(len(blocks)):
        _clear(margins[0, y])
        _clear(margins[1, y])
        for row in range(rows):
            size[row] += usable[blocks[y], row]
    for row in range(rows):
        share[row] = one / size[row] if size[row] > one else zero

    for y in range(len(blocks)):
        for z in range(len(blocks)):
            ours, theirs, cell = usable[blocks[y]], usable[blocks[z]], counts[y, z]
            across, down = margins[0, y], margins[1, z]
            for row in range(rows):
                part = cell[row] * ours[row] * theirs[row] * share[row]
                across[row] += part
                down[row] += part
        for row in range(rows):
            total[row] += margins[0, y, row]
    for y in range(len(blocks)):
        for z in range(len(blocks)):
            ours, theirs, cell = usable[blocks[y]], usable[blocks[z]], counts[y, z]
            across, down = margins[0, y], margins[1, z]
            for row in range(rows):
                centred = cell[row] - across[row] - down[row] + total[row] * share[row]
                centred *= ours[row] * theirs[row]
                squares[row] += centred * centred
                cubes[row] += centred * centred * centred

    for y in range(len(blocks)):
        for row in range(rows):
            trace[row] += counts[y, y, row] * usable[blocks[y], row]
    for row in range(rows):
        g = size[row]
        each = one / (g - one) if g > one else zero
        sums[2, row] += trace[row] if g > one else zero
        sums[3, row] += total[row]
        sums[4, row] += (total[row] * g - trace[row]) * each
        sums[5, row] += squares[row] * each
        sums[6, row] += cubes[row] * each * g / max(g - one - one, one)

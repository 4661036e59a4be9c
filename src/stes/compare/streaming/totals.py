"""This module keeps a stream's running totals: each pair of sites' summed score and union."""

import math
from functools import partial

import numpy as np

from stes.compare.engine import tiles
from stes.compare.engine.cells import Cells
from stes.compare.engine.comparison import Comparison
from stes.compare.engine.request import request
from stes.compare.streaming.state import State
from stes.detection import Feed, View, in_steps
from stes.runtime import Array, Floats, fits_in_memory

BLOCK_STEPS = 256
"""The number of steps that are added to the running totals at once. It is fixed, so that the way in
which the data was split into chunks cannot change even the rounding.
"""

_BYTES_PER_PAIR = 48


def check_size(sites: int) -> None:
    """Raise `LimitError` if the totals of this many sites would not fit in memory."""
    fits_in_memory(
        _BYTES_PER_PAIR * sites**2, f"A stream of {sites:,} sites", "Follow fewer sites."
    )


def pair_sums(state: State, feed: Feed) -> Floats:
    """Return each pair's score and union, as if the record ended at the latest step."""
    settle(state, feed)
    view = feed.view()
    first = state.settled if state.window is None else _window_start(state, view)
    return _totals(state, view) + _sums(state, view, first, len(view.stretch))


def settle(state: State, feed: Feed) -> None:
    """Add the steps that can no longer change to the running totals, and free their memory."""
    feed.close()
    state.patience = len(feed.intake.rows) + BLOCK_STEPS
    if feed.closed is None or len(feed.closed) - state.settled <= BLOCK_STEPS:
        return
    view = feed.view(waiting=False)
    starts = range(state.settled, len(feed.closed) - view.reach - BLOCK_STEPS + 1, BLOCK_STEPS)
    if not starts:
        return
    settled = starts[-1] + BLOCK_STEPS
    if state.window is None:
        blocks = (_sums(state, view, first, first + BLOCK_STEPS) for first in starts)
        state.totals = sum(blocks, _totals(state, view))
    if state.emitter is not None:
        state.emitter.pick(view, state.settled)
        state.emitter.carry(view, state.settled, settled)
    if state.alerts.kinds:
        state.alerts.pick(view, state.settled, feed.intake.site_table.index)
    needed = settled if state.window is None else min(settled, _window_start(state, view))
    dropped = max(0, needed - view.reach)
    feed.closed, state.settled = feed.closed.since(dropped), settled - dropped


def _window_start(state: State, view: View) -> int:
    steps = in_steps(view.cadence.time_grid, "window", str(state.window), 1, math.floor)
    numbers = view.stretch.numbers
    return int(np.searchsorted(numbers, numbers[-1] - steps + 1))


def _totals(state: State, view: View) -> Floats:
    """Return each pair's running score and union, padded with 0 for sites that are new."""
    totals = state.totals
    new = view.events.shape[0] - totals.shape[1]
    return np.pad(totals, ((0, 0), (0, new), (0, new))) if new else totals


def _sums(state: State, view: View, first: int, stop: int) -> Floats:
    between = partial(Cells.between, start=first, stop=stop)
    comparison = request(view.events, measure=state.measure).comparison
    part = comparison.map(between, between)
    compute = partial(_tile_sums, part)
    return tiles.assemble(compute, part.shape, part.cost(), symmetric=True, client=None, layers=2)


def _tile_sums(comparison: Comparison, tile: tiles.Tile) -> list[Array]:
    (sums,) = comparison.sites(tile.rows, tile.columns).sums()
    return [sums.score, sums.union()]

"""`SimilarityStream`: the similarity of sites, kept up to date as observations arrive."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from stes.compare.engine import tiles
from stes.compare.engine.cells import Cells
from stes.compare.engine.comparison import Comparison
from stes.compare.engine.measures import MEASURES
from stes.compare.engine.request import request
from stes.compare.streaming.state import State, load_state, save_state
from stes.detection import (
    Emitter,
    Feed,
    How,
    Leveller,
    Settings,
    Source,
    Thresholds,
    View,
    check_length,
    in_steps,
    watermark_for,
)
from stes.model import checks
from stes.model.time import Clock, Duration
from stes.runtime import Array, Bools, Floats, InputError, PathLike, fits_in_memory

BLOCK_STEPS = 256
"""The number of steps that are added to the running totals at once. It is fixed, so that the way in
which the data was split into chunks cannot change even the rounding.
"""

_BYTES_PER_PAIR = 48


class SimilarityStream:
    """A similarity matrix that is updated incrementally as observations arrive in time order.

    After every chunk it equals that of `detect` and `similarity` on all the data so far, at a cost
    that does not grow with history. New sites may appear at any time.

    A row for a time before the latest is late, and is left out. More values for the latest time are
    taken, but a site's first value stands. `left_out` counts what was not used.

    Parameters
    ----------
    when, min_duration, join_gap, bins, level, step, how, day_start, min_coverage, name
        The event definition, as in `detect`, without functions, detectors or `level="share"`.
    baseline, day_window, among
        Percentiles are frozen from `baseline`, a series of earlier observations.
    measure, min_union
        As in `similarity`. The default measure, "binary", is the Jaccard index.
    window
        Compare only this many of the latest steps, or this duration. An event that began before
        the window still counts for its steps inside.
    max_delay
        Take rows that are up to this much behind the latest time.
    keep_events
        Keep the finished events until `take_events` is called.

    Examples
    --------
    >>> stream = SimilarityStream(">= 1", min_duration=2)
    >>> stream.update([[0, 3, 1], [0, 0, 2]]).update([[0, 0], [5, 0]]).similarity().round(2)
    other     0     1
    site
    0      1.00  0.33
    1      0.33  1.00
    """

    def __init__(
        self,
        when: str,
        *,
        measure: str = "binary",
        window: Duration | None = None,
        min_union: int = 1,
        min_duration: Duration = 1,
        join_gap: Duration = 0,
        bins: Sequence[float] | None = None,
        level: str = "value",
        step: Duration | None = None,
        how: How = None,
        day_start: str | None = None,
        min_coverage: float = 1.0,
        baseline: Any = None,
        day_window: Duration | None = None,
        among: str | None = None,
        name: str | None = None,
        max_delay: Duration = 0,
        keep_events: bool = False,
    ) -> None:
        leveller = Leveller.of(level, bins)
        settings = Settings(
            when=when,
            name=name or str(when).strip(),
            min_duration=str(min_duration),
            join_gap=str(join_gap),
            bins=None if leveller.bins is None else leveller.bins.tolist(),
            level=level,
            step=_text(step),
            how=how if how is None or isinstance(how, str) else dict(how),
            day_start=_text(day_start),
            min_coverage=checks.share("min_coverage", min_coverage),
            day_window=_text(day_window),
            among=among,
            max_delay=str(max_delay),
        )
        measure = checks.choice("measure", measure, MEASURES)
        if measure == "ordinal" and bins is None:
            raise InputError('In a stream, `measure="ordinal"` needs its classes as `bins=`.')
        check_length("window", 1 if window is None else window, least=1)
        self._state = State(
            settings,
            Thresholds.of(settings, baseline),
            measure,
            _text(window),
            max(1, checks.whole("min_union", min_union, least=0)),
            Emitter() if keep_events else None,
        )

    def update(self, series: Any) -> Self:
        """Add a chunk of observations to the stream.

        Parameters
        ----------
        series
            Any series that `detect` takes. A plain array's steps follow the last ones added.

        Returns
        -------
        This stream, so that calls can be chained.
        """
        state = self._state
        if not min(getattr(series, "sizes", {}).values(), default=getattr(series, "size", 1)):
            return self
        source = Source.of(series)
        feed = state.feed or Feed.begin(state.settings, state.thresholds, source)
        sites = len(source.site_table)
        if state.feed is None:
            advice = "Follow fewer sites."
            fits_in_memory(_BYTES_PER_PAIR * sites**2, f"A stream of {sites:,} sites", advice)
        feed.intake.add(source)
        state.feed = feed
        if len(feed.intake.rows) >= state.patience:
            self._settle(feed)
        return self

    def similarity(self) -> pd.DataFrame:
        """Compute the similarity of every pair of sites, as if the record ended at the latest step.

        Returns
        -------
        A DataFrame with a row for each `site` and a column for each `other`.
        """
        state = self._state
        if state.feed is None:
            return pd.DataFrame(index=pd.Index([], name="site"), columns=pd.Index([], name="other"))
        self._settle(state.feed)
        view = state.feed.view()
        first = state.settled if state.window is None else self._window_start(view)
        score, union = self._totals(view) + self._sums(view, first, len(view.stretch))
        values = score / np.where(union >= state.min_union, union, np.nan)
        sites = state.feed.intake.site_table.index
        return pd.DataFrame(values, sites.rename("site"), sites.rename("other"), copy=False)

    def take_events(self, *, final: bool = False) -> pd.DataFrame:
        """Remove and return the finished events, which no later data can change.

        Parameters
        ----------
        final
            Whether the data has ended, so that events still in progress are returned too.

        Returns
        -------
        An event table. Each event is returned by one call only.
        """
        emitter, feed = self._state.emitter, self._state.feed
        if emitter is None:
            raise InputError("This stream keeps no events. Make it with `keep_events=True`.")
        if feed is None or not (final or feed.knows_step()):
            return pd.DataFrame(columns=["type", "start", "end", "id", "case"])
        self._settle(feed)
        view = feed.view()
        emitter.pick(view, self._state.settled, final=final)
        return emitter.take(view, feed.intake.site_table)

    @property
    def latest(self) -> Any:
        """The latest time received, or None. After `load`, resume from this time or earlier."""
        feed = self._state.feed
        return feed and feed.intake.clock.times(np.array([feed.intake.watermark.latest]))[0]

    @property
    def left_out(self) -> dict[str, int]:
        """The numbers of times, values or steps discarded since this stream was made or loaded."""
        return dict(self._state.feed.intake.left_out) if self._state.feed else {}

    def in_time(self, times: pd.Index) -> Bools:
        """Tell which times would be accepted, and not dropped as late, without adding them.

        Parameters
        ----------
        times
            The times, in the order in which they would arrive one by one.

        Returns
        -------
        A boolean array, which is True for each time that would be accepted.
        """
        clock, feed = Clock.of(times), self._state.feed
        watermark = feed.intake.watermark if feed else watermark_for(self._state.settings, clock)
        return watermark.preview(clock.ticks(times))

    @property
    def attrs(self) -> dict[str, Any]:
        """A dict for your own metadata, such as a position in a queue, that is saved with the
        stream.
        """
        return self._state.attrs

    def save(self, path: PathLike) -> None:
        """Write a checkpoint atomically, so that an interruption leaves the previous one intact.

        Parameters
        ----------
        path
            The file to write.
        """
        save_state(self._state, path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Restore a stream from a checkpoint.

        Parameters
        ----------
        path
            A file that `save` wrote.

        Returns
        -------
        The stream, ready for more observations.
        """
        stream = cls.__new__(cls)
        stream._state = load_state(path)
        return stream

    def differences(self, other: "SimilarityStream") -> list[str]:
        """List the options in which another stream differs from this one.

        Parameters
        ----------
        other
            The stream to compare with.

        Returns
        -------
        The names of the options that differ.
        """
        ours, theirs = self._state.options(), other._state.options()
        return [name for name in ours if ours[name] != theirs[name]]

    def _settle(self, feed: Feed) -> None:
        """Add the steps that can no longer change to the running totals, and free their memory."""
        state = self._state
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
            blocks = (self._sums(view, first, first + BLOCK_STEPS) for first in starts)
            state.totals = sum(blocks, self._totals(view))
        if state.emitter is not None:
            state.emitter.pick(view, state.settled)
            state.emitter.carry(view, state.settled, settled)
        needed = settled if state.window is None else min(settled, self._window_start(view))
        dropped = max(0, needed - view.reach)
        feed.closed, state.settled = feed.closed.since(dropped), settled - dropped

    def _window_start(self, view: View) -> int:
        steps = in_steps(view.cadence.time_grid, "window", str(self._state.window), 1, math.floor)
        numbers = view.stretch.numbers
        return int(np.searchsorted(numbers, numbers[-1] - steps + 1))

    def _totals(self, view: View) -> Floats:
        """Return each pair's running score and union, padded with 0 for sites that are new."""
        totals = self._state.totals
        new = view.events.shape[0] - totals.shape[1]
        return np.pad(totals, ((0, 0), (0, new), (0, new))) if new else totals

    def _sums(self, view: View, first: int, stop: int) -> Floats:
        between = partial(Cells.between, start=first, stop=stop)
        comparison = request(view.events, measure=self._state.measure).comparison
        part = comparison.map(between, between)
        compute = partial(_tile_sums, part)
        return tiles.assemble(
            compute, part.shape, part.cost(), symmetric=True, client=None, layers=2
        )


def _tile_sums(comparison: Comparison, tile: tiles.Tile) -> list[Array]:
    (sums,) = comparison.sites(tile.rows, tile.columns).sums()
    return [sums.score, sums.union()]


def _text(option: Any) -> str | None:
    return None if option is None else str(option)

"""`SimilarityStream` keeps the similarity of sites up to date as observations arrive."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from stes.compare.engine.measures import MEASURES
from stes.compare.streaming.alerts import ALERT_COLUMNS, COLUMNS
from stes.compare.streaming.state import State, load_state, save_state
from stes.compare.streaming.totals import check_size, pair_sums, settle
from stes.detection import (
    Emitter,
    Feed,
    How,
    Leveller,
    Settings,
    Source,
    Thresholds,
    View,
    Watermark,
    check_length,
)
from stes.model import checks
from stes.model.time import Clock, Duration
from stes.runtime import Bools, InputError, PathLike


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
        if state.feed is None or not state.feed.intake.add_if_plain(series):
            self._add(series)
        if state.feed is not None and len(state.feed.intake.rows) >= state.patience:
            settle(state, state.feed)
        return self

    def _add(self, series: Any) -> None:
        state = self._state
        if not min(getattr(series, "sizes", {}).values(), default=getattr(series, "size", 1)):
            return
        source = Source.of(series)
        feed = state.feed or Feed.begin(state.settings, state.thresholds, source)
        sites, known = source.site_table.index, feed.intake.site_table.index
        new = 0 if sites.equals(known) else int(np.sum(~sites.isin(known)))
        if new or state.feed is None:
            check_size(len(known) + new)
        feed.intake.add(source)
        state.feed = feed

    def similarity(self) -> pd.DataFrame:
        """Compute the similarity of every pair of sites, as if the record ended at the latest step.

        Returns
        -------
        A DataFrame with a row for each `site` and a column for each `other`.
        """
        state = self._state
        if state.feed is None:
            return pd.DataFrame(index=pd.Index([], name="site"), columns=pd.Index([], name="other"))
        score, union = pair_sums(state, state.feed)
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
        settle(self._state, feed)
        view = feed.view()
        emitter.pick(view, self._state.settled, final=final)
        return emitter.take(view, feed.intake.site_table)

    def monitor(
        self, alerts: str | Sequence[str] = "all", *, silent_after: Duration | None = None
    ) -> Self:
        """Choose the alerts that the stream keeps, from now on, for `take_alerts`.

        Parameters
        ----------
        alerts
            "all", "none", or some of these kinds. "onset": an event has begun. "escalation": it has
            reached a higher class of `bins`. "silent": a site has stopped giving values while
            others go on. "disagreement": a site has stopped agreeing with its most similar sites.
        silent_after
            A site is silent after this many steps, or this duration, without a value. By default
            that is three times its own shortest interval between values.

        Returns
        -------
        This stream, so that calls can be chained.

        References
        ----------
        Page (1954), Continuous inspection schemes, section 2, for the test of disagreement.
        """
        choices = ["all", "none", *ALERT_COLUMNS]
        names = [alerts] if isinstance(alerts, str) else alerts
        chosen = {checks.choice("alerts", name, choices) for name in names}
        check_length("silent_after", 1 if silent_after is None else silent_after, least=1)
        held = self._state.alerts
        self._pick_alerts()
        waiting = len(held.queue)
        kinds = [kind for kind in ALERT_COLUMNS if {kind, "all"} & chosen]
        held.watch_for(kinds, _text(silent_after))
        self._pick_alerts()
        del held.queue[waiting:]  # what a new monitor finds in the steps so far is past
        return self

    def take_alerts(self, *, final: bool = False) -> pd.DataFrame:
        """Remove and return the alerts that have become certain. `monitor` chooses their kinds.

        Parameters
        ----------
        final
            Whether the data has ended, so that the latest steps are complete too.

        Returns
        -------
        A row for each alert, in time order, with its `kind`, the `time` of its step, the event
        `type` and the site as `case`. An onset or escalation has its event's `id` and `start`, the
        `value` and its class as `level`. A silent site has had no value `since` a time. A site that
        disagrees has, `since` a time, `missed` some of the `spells` of its `neighbors`, where
        `expected` would be usual, and `fault` says in which way.

        Examples
        --------
        >>> stream = SimilarityStream(">= 1", bins=[1, 5]).monitor()
        >>> stream.update([[0, 0, 2, 3, 7]]).take_alerts()[["kind", "time", "value", "level"]]
                 kind  time  value  level
        0       onset     2    2.0      1
        1  escalation     4    7.0      2
        """
        state = self._state
        if not state.alerts.kinds:
            raise InputError("This stream keeps no alerts. Call its `monitor` first.")
        view = self._pick_alerts(final=final)
        if state.feed is None or view is None or not state.alerts.queue:
            return pd.DataFrame(columns=COLUMNS)
        return state.alerts.take(view, state.feed.intake.site_table)

    def _pick_alerts(self, *, final: bool = False) -> View | None:
        state, feed = self._state, self._state.feed
        if feed is None or not state.alerts.kinds or not (final or feed.knows_onsets()):
            return None
        settle(state, feed)
        view = feed.view().ended() if final else feed.view()
        state.alerts.pick(view, state.settled, feed.intake.site_table.index)
        return view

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
        max_delay = self._state.settings.max_delay
        watermark = feed.intake.watermark if feed else Watermark.of(max_delay, clock)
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


def _text(option: Any) -> str | None:
    return None if option is None else str(option)

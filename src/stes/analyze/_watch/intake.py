"""This module passes lines of text to a stream, apart from faulty, mistyped and late rows."""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np

from stes.compare import SimilarityStream
from stes.detection import LEFT_OUT, Watermark
from stes.io import Line, RowReader
from stes.model.time import Clock
from stes.runtime import Bools, Floats, InputError, LimitError, counted, warn

_STRANDED_TIMES = 3
"""This many late times in a row, from a year back, show that the stream took a wrong year."""


@dataclass
class RowIntake:
    """This object feeds one run's input to a stream, and counts what it leaves out.

    The input's times are judged by a watermark of their own too. Rows that are sent again after a
    resume then get the same verdict as before, even once a mistyped date has become a likely one.
    """

    stream: SimilarityStream
    reader: RowReader
    max_delay: str
    skip_invalid: bool
    counts: Counter[str] = field(default_factory=Counter)
    watermark: Watermark | None = None
    held: list[Line] = field(default_factory=list)
    """These rows have suspect times, and wait for the rows that will show whether they are true."""
    stranded: set[float] = field(default_factory=set)
    """These are the times of the latest unbroken run of late rows, if it began a year back."""

    def take(self, rows: list[Line], *, may_hold: bool = True) -> None:
        """Add rows to the stream, halving them until any that cannot be read stands alone."""
        try:
            self._add([*self.held, *rows], may_hold)
        except LimitError:
            raise
        except InputError as error:
            if len(rows) > 1:
                self.take(rows[: len(rows) // 2], may_hold=may_hold)
                self.take(rows[len(rows) // 2 :], may_hold=may_hold)
            elif self.held:
                self.release()
                self.take(rows, may_hold=may_hold)
            else:
                self._refuse(rows[0], error)

    def release(self) -> None:
        """Add the rows that are held. The stream keeps them as suspect, and saves them so."""
        rows, self.held = self.held, []
        if rows:
            self.take(rows, may_hold=False)

    def check_end(self) -> None:
        """Raise `InputError` if the input ended on rows that a wrong year had made late."""
        if len(self.stranded) >= _STRANDED_TIMES:
            times = counted(len(self.stranded), "time")
            raise InputError(f"The last {times} were left out. {self._why_stranded}")

    @property
    def _why_stranded(self) -> str:
        return (
            f"The times went back by a year or more from {self.stream.latest}. If several rows had "
            "a wrong year, correct them and begin anew, with another checkpoint. Otherwise, sort "
            "the table by time."
        )

    def _add(self, rows: list[Line], may_hold: bool) -> None:
        batch = self.reader.parse(rows)
        if batch is None:
            self.counts.update(rows=len(rows))
            return
        clock = Clock.of(batch.times)
        ticks = clock.ticks(batch.times)
        watermark = deepcopy(self.watermark) or Watermark.of(self.max_delay, clock)
        is_behind, is_mistyped = watermark.judge(ticks)
        waits = np.isin(ticks, watermark.suspects) & ~is_mistyped & may_hold
        offered = ~is_mistyped & ~waits
        kept = offered.copy()
        kept[offered] = self.stream.in_time(batch.times[offered]) if offered.any() else False
        if kept.any():
            self.stream.update(self.reader.series(batch, kept))

        waiting = set(batch.table.numbers(np.flatnonzero(waits)))
        self.watermark, self.held = watermark, [row for row in rows if row[0] in waiting]
        self.counts.update(rows=len(rows) - len(self.held))
        for reason, left_out in {"late": offered & ~kept, "far ahead": is_mistyped}.items():
            if left_out.any():
                self.counts[reason] += int(left_out.sum())
                warn(LEFT_OUT[reason])
        self._note_stranded(ticks, is_behind & ~kept, watermark)

    def _note_stranded(self, ticks: Floats, is_lost: Bools, watermark: Watermark) -> None:
        if not is_lost.all():
            self.stranded, ticks = set(), ticks[np.flatnonzero(~is_lost)[-1] + 1 :]
        if self.stranded or (len(ticks) and watermark.latest - ticks[0] >= watermark.year):
            self.stranded.update(ticks.tolist())
        if len(self.stranded) >= _STRANDED_TIMES:
            warn(self._why_stranded)

    def _refuse(self, row: Line, error: InputError) -> None:
        number, text = row
        if text.startswith(b"#"):
            warn(f"Took line {number}, which begins with #, as a comment.")
            return
        if self.stream.latest is None:  # The fault is more likely in the options.
            raise error
        if not self.skip_invalid:
            raise InputError(
                f"Stopped at line {number}: {error} To pass over such rows, give "
                "`skip_invalid=True`."
            ) from None
        warn(f"Left out line {number}: {error}")
        self.counts.update(rows=1, invalid=1)

"""This module reports the progress of long jobs on standard error, with the time remaining."""

import sys
from datetime import timedelta
from time import monotonic
from typing import Any, Self

QUIET_SECONDS = 2.0
LOG_SECONDS = 10.0


class Progress:
    """This context manager shows the progress of a job once it has run for two seconds.

    It draws a bar in a terminal or notebook, and otherwise prints a line every ten seconds.
    """

    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._began = self._logged = monotonic()
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def advance(self, steps: int = 1) -> None:
        """Record that `steps` more steps are finished, and refresh the display."""
        self._done += steps
        now = monotonic()
        if now - self._began < QUIET_SECONDS:
            return
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            self._bar = self._bar or self._start_bar()
            self._bar.update(self._bar.task_ids[0], completed=self._done)
        elif self._done and now - self._logged >= LOG_SECONDS:
            self._logged = now
            left = timedelta(seconds=round((now - self._began) * (self._total / self._done - 1)))
            print(f"{self._label}: {self._done / self._total:.0%}, {left} left", file=sys.stderr)

    def _start_bar(self) -> Any:
        from rich import console, progress

        bar = progress.Progress(
            console=console.Console(stderr=True), transient=True, redirect_stdout=False
        )
        bar.add_task(self._label, total=self._total, completed=self._done)
        bar.start()
        return bar

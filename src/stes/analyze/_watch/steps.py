"""This module runs `stes watch`: rows go into a stream, and JSON lines and checkpoints come out."""

import errno
import math
import os
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from stes.analyze._watch.intake import RowIntake
from stes.analyze._watch.lines import alert_lines, event_lines, iso, similarity_line
from stes.analyze._watch.options import RowOptions, StreamOptions, WatchOptions
from stes.analyze.core.declaration import listed
from stes.analyze.core.inputs import keep_inputs
from stes.analyze.core.notes import intercepting_notes
from stes.analyze.core.run import log
from stes.compare import SimilarityStream
from stes.io import arrivals
from stes.model import choice
from stes.runtime import InputError, counted, scratch_folder, warn

_MAX_NOTES = 100
_IDLE_SECONDS = 0.2


def follow(
    file: Path | None, options: StreamOptions, reading: RowOptions, asked: WatchOptions
) -> str:
    """Watch a file, or else standard input, to its end, and return the summary."""
    if file is None and sys.stdin.isatty():
        raise InputError('Pipe the rows in, as in: stes watch --when ">= 1" < rain.csv')
    output = None if str(asked.output) == "-" else asked.output
    if output is not None:
        read = file or Path("/dev/stdin"), asked.checkpoint, options.baseline
        keep_inputs(output, [path for path in read if path])
    pairs = choice("similarity", asked.similarity, ("all", "nearest", "none"))
    alerts = listed(*np.atleast_1d(asked.alerts).tolist()) or ["none"]
    with noting_each_kind(), alone_on(asked.checkpoint), ExitStack() as held:
        stream = resumed(options.stream(reading), asked.checkpoint)
        stream.monitor(alerts, silent_after=asked.silent_after)
        rows = held.enter_context(file.open("rb")) if file else sys.stdin
        reader = reading.reader(held.enter_context(scratch_folder(tempfile.gettempdir())))
        watch = Watch(
            intake=RowIntake(stream, reader, options.max_delay, asked.skip_invalid),
            output=held.enter_context(appending(output, stream.attrs)),
            checkpoint=asked.checkpoint,
            has_alerts=set(map(str.lower, alerts)) != {"none"},
            pairs=pairs,
        )
        watch.follow(rows.fileno(), asked.every, final=asked.final)
    return watch.summary()


@dataclass(kw_only=True)
class Watch:
    """This is one run of the command, which writes what its stream finds and saves its state."""

    intake: RowIntake
    output: BinaryIO
    checkpoint: Path | None
    has_alerts: bool
    pairs: str
    """The pairs whose similarity is written: "all", "nearest" or "none"."""
    events: int = 0
    alerts: int = 0

    @property
    def stream(self) -> SimilarityStream:
        """The stream that the rows go into."""
        return self.intake.stream

    def follow(self, descriptor: int, every: float, *, final: bool) -> None:
        """Read the input to its end. A faulty row ends it sooner, and loses no other."""
        self._save()
        due, reported, intake = -math.inf, 0, self.intake
        try:
            for lines in arrivals(descriptor, _IDLE_SECONDS, final=final):
                if rows := intake.reader.rows(lines):
                    intake.take(rows)
                    self._write_findings(final=False)
                if intake.counts["rows"] > reported and time.monotonic() >= due:
                    self._report()
                    due, reported = time.monotonic() + every, intake.counts["rows"]
            intake.release()
        except InputError:
            self._write_findings(final=False)
            self._save()
            raise
        self._write_findings(final=final)
        self._report()
        intake.check_end()

    def summary(self) -> str:
        """Return a line that says what was read, written and left out."""
        left_out = Counter(self.stream.left_out) + self.intake.counts
        rows = left_out.pop("rows", 0)
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        latest = "" if self.stream.latest is None else f" up to {iso(self.stream.latest)}"
        alerts = f" and {counted(self.alerts, 'alert')}" if self.has_alerts else ""
        return (
            f"Read {counted(rows, 'row')}{latest}, and wrote {counted(self.events, 'event')}"
            f"{alerts}.{reasons and f' Left out: {reasons}.'}"
        )

    def _write_findings(self, *, final: bool) -> None:
        if self.has_alerts and len(alerts := self.stream.take_alerts(final=final)):
            self._write(alert_lines(alerts))
            self.alerts += len(alerts)
        if len(events := self.stream.take_events(final=final)):
            self._write(event_lines(events))
            self.events += len(events)

    def _report(self) -> None:
        if self.pairs != "none" and (latest := self.stream.latest) is not None:
            similarity = self.stream.similarity()
            self._write(similarity_line(similarity, latest, nearest_only=self.pairs == "nearest"))
        self._save()

    def _write(self, text: str) -> None:
        self.output.write(text.encode())
        self.output.flush()

    def _save(self) -> None:
        """Save the stream once the output is on disk, so that it claims no more than is there."""
        if self.checkpoint is None:
            return
        if self.stream.attrs.get("output"):
            os.fsync(self.output.fileno())
            self.stream.attrs["written"] = self.output.tell()
        self.stream.save(self.checkpoint)


@contextmanager
def alone_on(checkpoint: Path | None) -> Iterator[None]:
    """Lock a checkpoint, or refuse one that another process holds. A killed process holds none."""
    with ExitStack() as held:
        if checkpoint is not None:
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            try:
                held.enter_context(FileLock(f"{checkpoint}.lock", timeout=0))
            except Timeout:
                raise InputError(
                    f"Another stes watch is using {checkpoint}, and two would write every event "
                    "twice. Wait for it to end, or give another `checkpoint=`."
                ) from None
        yield


def resumed(fresh: SimilarityStream, checkpoint: Path | None) -> SimilarityStream:
    """Return the stream in the checkpoint, which must have the same options, or else `fresh`."""
    if checkpoint is None or not checkpoint.exists():
        return fresh
    stream = SimilarityStream.load(checkpoint)
    if differences := stream.differences(fresh):
        if stream.latest is None:
            return fresh
        options = ", ".join(f"`{name}=`" for name in differences)
        raise InputError(
            f"{checkpoint} was made with another {options}. Give the same options, or begin anew "
            "with another checkpoint."
        )
    if stream.latest is not None:
        log.info("Resuming at %s. Rows before it are passed by as late.", iso(stream.latest))
    return stream


@contextmanager
def appending(path: Path | None, attrs: dict[str, Any]) -> Iterator[BinaryIO]:
    """Yield standard output, or a file's end less what was written after the last checkpoint."""
    last, attrs["output"] = attrs.get("output"), path and str(path.resolve())
    if path is None:
        yield sys.stdout.buffer
        return
    try:
        with path.open("ab") as file:
            if last == attrs["output"] and file.tell() > attrs["written"]:
                file.truncate(attrs["written"])
                file.seek(0, os.SEEK_END)
            yield file
    except OSError as error:
        if error.filename is None and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = str(path)
        raise


@contextmanager
def noting_each_kind() -> Iterator[None]:
    """Say each kind of note once, whatever its numbers, since the input may never end."""
    said: set[str] = set()

    def note_if_new(note: str) -> None:
        kind = re.sub(r"\d[\d,]*", "", note)
        if kind not in said and len(said) < _MAX_NOTES:
            said.add(kind)
            warn(note)

    with intercepting_notes(note_if_new):
        yield

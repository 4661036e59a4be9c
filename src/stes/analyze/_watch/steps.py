"""The loop of `stes watch`: rows into a stream, and JSON lines and checkpoints out of it."""

import json
import math
import os
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from stes.analyze._watch.options import RowOptions, StreamOptions, WatchOptions
from stes.analyze.core.inputs import keep_inputs
from stes.analyze.core.notes import intercepting_notes
from stes.analyze.core.run import log
from stes.compare import SimilarityStream
from stes.detection import LEFT_OUT
from stes.io import Line, RowReader, arrivals
from stes.runtime import InputError, counted, warn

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
    with noting_each_kind(), tempfile.TemporaryDirectory(prefix="stes-") as scratch:
        stream = resumed(options.stream(reading), asked.checkpoint)
        with (
            file.open("rb") if file else nullcontext(sys.stdin) as rows,
            appending(output, stream.attrs) as lines,
        ):
            reader = reading.reader(Path(scratch))
            watch = Watch(stream, reader, lines, asked.checkpoint, asked.skip_invalid)
            watch.follow(rows.fileno(), asked.every, final=asked.final)
    return watch.summary()


@dataclass
class Watch:
    """One run of the command."""

    stream: SimilarityStream
    reader: RowReader
    output: BinaryIO
    checkpoint: Path | None
    skip_invalid: bool
    counts: Counter[str] = field(default_factory=Counter)

    def follow(self, descriptor: int, every: float, *, final: bool) -> None:
        """Read the input to its end. A faulty row ends it sooner, and loses no other."""
        self._save()
        due, reported = -math.inf, 0
        try:
            for lines in arrivals(descriptor, _IDLE_SECONDS):
                if rows := self.reader.rows(lines):
                    self._take(rows)
                    self._write_events(final=False)
                if self.counts["rows"] > reported and time.monotonic() >= due:
                    self._report()
                    due, reported = time.monotonic() + every, self.counts["rows"]
        except InputError:
            self._write_events(final=False)
            self._save()
            raise
        self._write_events(final=final)
        self._report()

    def summary(self) -> str:
        """What was read, written and left out."""
        left_out = Counter(self.stream.left_out) + Counter(
            {reason: self.counts[reason] for reason in ("late", "invalid")}
        )
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        latest = "" if self.stream.latest is None else f" up to {_iso(self.stream.latest)}"
        return (
            f"Read {counted(self.counts['rows'], 'row')}{latest}, and wrote "
            f"{counted(self.counts['events'], 'event')}.{reasons and f' Left out: {reasons}.'}"
        )

    def _take(self, rows: list[Line]) -> None:
        """Add rows to the stream, halving them until any that cannot be read stands alone."""
        try:
            series, late = self.reader.read(rows, self.stream.in_time)
            if series is not None:
                self.stream.update(series)
        except InputError as error:
            if len(rows) > 1:
                self._take(rows[: len(rows) // 2])
                self._take(rows[len(rows) // 2 :])
                return
            if self.stream.latest is None:  # the fault is more likely in the options
                raise
            if not self.skip_invalid:
                raise InputError(
                    f"Stopped at line {rows[0][0]}: {error} To pass over such rows, give "
                    "`skip_invalid=True`."
                ) from None
            warn(f"Left out line {rows[0][0]}: {error}")
            self.counts.update(rows=1, invalid=1)
            return
        self.counts.update(rows=len(rows), late=late)
        if late:
            warn(LEFT_OUT["late"])

    def _write_events(self, *, final: bool) -> None:
        events = self.stream.take_events(final=final)
        if len(events):
            events.insert(0, "kind", "event")
            for side in ("start", "end"):
                codes, times = events[side].factorize()
                events[side] = times.map(_iso)[codes]
            lines = events.to_json(orient="records", lines=True, double_precision=15)
            self._write(lines.replace("\\/", "/"))
            self.counts["events"] += len(events)

    def _report(self) -> None:
        if self.stream.latest is not None:
            similarity = self.stream.similarity().sort_index(axis=0).sort_index(axis=1)
            head = {
                "kind": "similarity",
                "time": _iso(self.stream.latest),
                "sites": similarity.index.tolist(),
            }
            values = similarity.to_json(orient="values", double_precision=15)
            self._write(f'{json.dumps(head)[:-1]}, "similarity": {values}}}\n')
        self._save()

    def _write(self, text: str) -> None:
        self.output.write(text.encode())
        self.output.flush()

    def _save(self) -> None:
        """The output is on the disk first, so that a checkpoint never claims more than is there."""
        if self.checkpoint is None:
            return
        if self.stream.attrs.get("output"):
            os.fsync(self.output.fileno())
            self.stream.attrs["written"] = self.output.tell()
        self.stream.save(self.checkpoint)


def resumed(fresh: SimilarityStream, checkpoint: Path | None) -> SimilarityStream:
    """The stream in the checkpoint if there is one, which must have the same options."""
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
        log.info("Resuming at %s. Rows before it are passed by as late.", _iso(stream.latest))
    return stream


@contextmanager
def appending(path: Path | None, attrs: dict[str, Any]) -> Iterator[BinaryIO]:
    """Standard output, or the end of a file, less what was written after the last checkpoint."""
    last, attrs["output"] = attrs.get("output"), path and str(path.resolve())
    if path is None:
        yield sys.stdout.buffer
        return
    with path.open("ab") as file:
        if last == attrs["output"] and file.tell() > attrs["written"]:
            file.truncate(attrs["written"])
            file.seek(0, os.SEEK_END)
        yield file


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


def _iso(moment: Any) -> Any:
    if hasattr(moment, "isoformat"):
        return moment.isoformat()
    return int(moment) if pd.api.types.is_number(moment) and moment == int(moment) else moment

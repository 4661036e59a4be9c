"""One module for each job of `stes demo`, named after the folder that it fills.

A module has `ORDER`, its place on the index page, and `demo(folder, seed) -> Outcome`. That writes
simulated input into `folder`, runs the real command with `call`, and reads back what it found.
"""

import contextlib
import io
import shlex
from dataclasses import dataclass
from pathlib import Path

from stes.cli.app import build
from stes.report import Picture


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """A job's entry on the index page."""

    question: str
    planted: str
    """What was simulated, and the answer that is hidden in it."""
    found: str
    """What the job found, measured from its output."""
    recovered: bool
    """Whether that is the planted answer."""
    command: str
    picture: Picture | None = None


def call(folder: Path, *arguments: object) -> str:
    """Run a command in `folder`, without its talk, and return it as a user would type it there."""
    words = [str(argument) for argument in arguments]
    with contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()):
        code = build(words[0])(words, prog_name="stes", standalone_mode=False)
    if code:  # Typer has turned Ctrl-C into an exit status.
        raise KeyboardInterrupt
    return shlex.join(["stes", *words])

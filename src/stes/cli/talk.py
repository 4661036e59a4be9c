"""This module prints the command's messages and notes, all on standard error."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from stes.analyze.core import for_shell, intercepting_notes

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    """Print a message as plain text, so that a control character in a label steers no terminal."""
    text = _CONTROL.sub("\N{REPLACEMENT CHARACTER}", for_shell(message))
    print(text, file=sys.stderr, flush=True)


class _SayHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def talking() -> Iterator[None]:
    """While a command runs, print the library's log and each of its notes once, as they come."""
    said: set[str] = set()

    def say_note(note: str) -> None:
        if note not in said:
            said.add(note)
            say(f"note: {note}")

    log, handler = logging.getLogger("stes"), _SayHandler()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with intercepting_notes(say_note):
            yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)

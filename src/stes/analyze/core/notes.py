"""This module gathers notes: the warnings of what an analysis left out, repaired or assumed."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from stes.runtime import StesWarning, warn


@contextmanager
def intercepting_notes(receive: Callable[[str], None]) -> Iterator[None]:
    """Hand each `StesWarning` to `receive` instead of showing it. Other warnings show as usual.

    `receive` runs under the caller's own warning filters, so it can pass a note on with `warn`.
    """
    filters, show = list(warnings.filters), warnings.showwarning

    def intercept(
        message: Warning | str, category: type[Warning], *where: Any, **more: Any
    ) -> None:
        if not issubclass(category, StesWarning):
            show(message, category, *where, **more)
            return
        with warnings.catch_warnings():
            warnings.filters[:], warnings.showwarning = filters, show  # type: ignore[index]
            receive(str(message))

    with warnings.catch_warnings(action="always", category=StesWarning):
        warnings.showwarning = intercept
        yield


@contextmanager
def collecting_notes() -> Iterator[list[str]]:
    """Yield a list that gathers the distinct notes. Each is still raised as a warning, once."""
    notes: list[str] = []

    def collect(note: str) -> None:
        if note not in notes:
            notes.append(note)
            warn(note)

    with intercepting_notes(collect):
        yield notes

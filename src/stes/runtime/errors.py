"""This module defines the errors and warnings of stes, and helpers for wording them.

A message gives the cause and then the remedy. It names an option in backticks, as a Python caller
writes it (`step="1D"`, `sites=`); the command rewrites that as `--step 1D` and `--sites`.
"""

import sys
import warnings
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from types import FrameType

_PACKAGE = str(Path(__file__).parents[1])


class InputError(ValueError):
    """This error is raised when the data or an option cannot be used as given.

    Its message gives the cause and then the remedy.
    """


class LimitError(InputError):
    """This error is raised when a job would exceed a documented limit on memory or size.

    The job is refused, so that it cannot exhaust the machine.
    """


class StesWarning(UserWarning):
    """This warning says that data was left out or repaired, or that something was assumed.

    The `stes` command lists these warnings as notes.
    """


def warn(message: str) -> None:
    """Issue a `StesWarning`, attributed to the first calling line outside the stes package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, StesWarning, stacklevel=level)


def listing(values: Collection[object], most: int = 5) -> str:
    """Join the first `most` values with commas for a message, and count the rest.

    >>> listing(range(8), most=3)
    '0, 1, 2 and 5 more'
    """
    shown = ", ".join(str(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Format a count followed by its noun, in the singular or the plural.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"

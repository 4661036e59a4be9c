"""What stes raises and warns, and the wording that its messages share.

A message gives the cause and then the mend. It names an option in backticks, as a Python caller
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
    """The data or an option cannot be used as given."""


class LimitError(InputError):
    """The job is past a stated limit, and was refused rather than left to exhaust the machine."""


class StesWarning(UserWarning):
    """Something was left out, repaired or assumed. The command lists these as notes."""


def warn(message: str) -> None:
    """Warn at the line of the caller's own code."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, StesWarning, stacklevel=level)


def listing(values: Collection[object], most: int = 5) -> str:
    """Name the first few values.

    >>> listing(range(8), most=3)
    '0, 1, 2 and 5 more'
    """
    shown = ", ".join(str(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"

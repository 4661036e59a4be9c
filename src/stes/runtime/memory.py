"""This module lets a job check its memory need against a limit before it allocates."""

import psutil

from stes.runtime.errors import LimitError

MEMORY_SHARE = 0.5
"""One result may take at most this fraction of the machine's memory."""


def fits_in_memory(size: float, what: str, advice: str) -> None:
    """Raise `LimitError` if a result of `size` bytes would exceed the memory limit.

    The message names the result as `what`, and ends with `advice`.
    """
    limit = psutil.virtual_memory().total * MEMORY_SHARE
    if size > limit:
        raise LimitError(
            f"{what} would need {size / 1e9:,.1f} GB, and the limit is {limit / 1e9:,.1f} GB "
            f"(half of this machine's memory). {advice}"
        )

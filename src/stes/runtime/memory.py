"""The memory limit, against which a job checks its need before it allocates."""

import psutil

from stes.runtime.errors import LimitError

MEMORY_SHARE = 0.5
"""The share of the machine's memory that one result may take."""


def fits_in_memory(size: float, what: str, advice: str) -> None:
    """Refuse, before allocating, a result of `size` bytes that this machine cannot hold."""
    limit = psutil.virtual_memory().total * MEMORY_SHARE
    if size > limit:
        raise LimitError(
            f"{what} would need {size / 1e9:,.1f} GB, and the limit is {limit / 1e9:,.1f} GB "
            f"(half of this machine's memory). {advice}"
        )

"""This module holds the memory budget, against which each job checks its need before it allocates.

The budget bounds the resident memory of the whole process, so what is already held counts too.
"""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from math import inf
from time import monotonic
from typing import Any, NamedTuple

import psutil

from stes.runtime.cgroups import memory_limit
from stes.runtime.errors import InputError, LimitError

_DEFAULT_SHARE = 0.75
"""The default budget is this fraction of the memory that the process may use."""

_NEGLIGIBLE_SHARE = 0.01
"""A job within this fraction of the budget always runs, whatever else the process holds."""

_CHECK_SECONDS = 0.02


class _Budget(NamedTuple):
    size: float
    source: str
    """Where the budget came from, as a refusal words it."""


_chosen: _Budget | None = None
"""The budget that `set_memory_budget` has set, if any."""


def set_memory_budget(memory: str | float | None) -> AbstractContextManager[Any]:
    """Set the most memory that this process may hold. A job that would need more is refused.

    Without this, the budget is that of the environment variable `STES_MEMORY`. Failing that, it is
    three quarters of the machine's memory, or of the limit of the container or batch job.

    Parameters
    ----------
    memory
        A size such as "2GB" or "512MiB", or a number of bytes. None changes nothing.

    Returns
    -------
    A context manager that restores the earlier budget. Without `with`, the new budget stays.

    Examples
    --------
    >>> with set_memory_budget("2GB"):
    ...     fits_in_memory(5e9, "The table", "Give fewer sites.")
    Traceback (most recent call last):
    stes.runtime.errors.LimitError: The table would need 5.0 GB, ...
    """
    undo = ExitStack()
    if memory is not None:
        undo.callback(_choose, _chosen)
        _choose(_Budget(_parsed(memory, "`memory=`"), "set by `memory=`"))
    return undo


def _choose(budget: _Budget | None) -> None:
    global _chosen
    _chosen = budget


def spare_memory() -> float:
    """Return the bytes that a job may still allocate, for one that can size its pieces to fit."""
    budget = _budget().size
    return max(budget - _held(), budget * _NEGLIGIBLE_SHARE)


def fits_in_memory(size: float, what: str, advice: str) -> None:
    """Raise `LimitError` if allocating `size` more bytes would take the process past its budget.

    `size` is the job's peak, temporary arrays included, beyond what the process holds now. The
    message names the job as `what`, and ends with `advice`.
    """
    budget = _budget()
    if size > budget.size * _NEGLIGIBLE_SHARE and size > spare_memory():
        raise LimitError(
            f"{what} would need {_shown(size)}, on top of the {_shown(_held())} in use, and the "
            f"memory budget is {_shown(budget.size)} ({budget.source}). {advice}"
        )


def overrun_check(what: str) -> Callable[[], None]:
    """Return a cheap function for the job `what` to call as it works, should its estimate be low.

    The function raises `LimitError` once the process has grown past its budget. If the process
    was past it before the job began, it does nothing.
    """
    budget = _budget()
    due = monotonic() + _CHECK_SECONDS if _held() < budget.size else inf

    def check() -> None:
        nonlocal due
        if monotonic() < due:
            return
        due = monotonic() + _CHECK_SECONDS
        if _held() > budget.size:
            raise LimitError(
                f"{what} has used up the memory budget of {_shown(budget.size)} ({budget.source}). "
                "Give less data, or ask for less."
            )

    return check


def _budget() -> _Budget:
    return _chosen or _default_budget(os.environ.get("STES_MEMORY"))


@cache
def _default_budget(setting: str | None) -> _Budget:
    if setting:
        return _Budget(_parsed(setting, "STES_MEMORY"), "set by STES_MEMORY")
    installed, limit = psutil.virtual_memory().total, memory_limit()
    whole = "this machine's memory" if installed <= limit else "this container's or job's limit"
    return _Budget(
        min(installed, limit) * _DEFAULT_SHARE,
        f"{_DEFAULT_SHARE:.0%} of {whole}, unless `memory=` says otherwise",
    )


def _held() -> int:
    return int(_process(os.getpid()).memory_info().rss)


_process = cache(psutil.Process)


def _parsed(memory: str | float, name: str) -> float:
    from dask.utils import parse_bytes

    try:
        size = parse_bytes(memory)
    except (ValueError, OverflowError, AttributeError):
        size = 0
    if size <= 0:
        raise InputError(f"{name} must be a size such as 2GB or 512MiB, not {memory!r}.")
    return size


def _shown(size: float) -> str:
    if size >= 1e9:
        return f"{size / 1e9:,.1f} GB"
    return f"{size / 1e6:,.0f} MB" if size >= 1e6 else f"{size:,.0f} bytes"

"""This module reads the limits that a container or a batch system sets through Linux cgroups.

A limit binds a process if it is set on the process's own group or on any group above it. Slurm, for
one, sets it on the job, some levels above the task, where Dask's functions do not look.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from math import inf
from pathlib import Path

_MOUNT = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def memory_limit() -> float:
    """Return the most bytes that this process may hold, which is infinite if none is set."""
    names = ("memory.max", "memory.high", "memory.limit_in_bytes")
    limits = (size for group in _groups("memory") for size in _numbers(group, *names))
    return min(limits, default=inf)


@cache
def cpu_quota() -> float:
    """Return how many cores' time this process may use, which is infinite if none is set."""
    names = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    found = (_numbers(group, *names) for group in _groups("cpu"))
    return min((times[0] / times[1] for times in found if len(times) == 2), default=inf)


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folder of this process's group and of each above it, in cgroups v1 and v2."""
    for line in _text(_MEMBERSHIP).splitlines():
        _, controllers, name = line.split(":", 2)
        if controller in controllers.split(",") or not controllers:
            own = Path(name.lstrip("/"))
            yield from (_MOUNT / controllers / group for group in (own, *own.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """Return the numbers in some of a group's files, without "max" and -1, which mean no limit."""
    return [int(word) for name in names for word in _text(group / name).split() if word.isdigit()]


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text()
    return ""

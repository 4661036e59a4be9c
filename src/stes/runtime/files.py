"""This module writes files atomically, and checks the format version of stored files."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TypeAlias

from stes.runtime.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

_PREFIX = ".stes-"


@contextmanager
def scratch_folder(parent: PathLike) -> Iterator[Path]:
    """Yield an empty hidden folder in `parent`, and remove it afterwards.

    The folder is locked while it is in use. One without a holder was left by a killed process, and
    the next process to come here removes it.
    """
    _remove_abandoned(Path(parent).absolute())
    hidden = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with ExitStack() as held:
            _lock(hidden, held)
            (hidden / "files").mkdir()
            yield hidden / "files"
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


@cache
def _remove_abandoned(parent: Path) -> None:
    # Its owner makes "files" only once it has the lock.
    for hidden in (files.parent for files in parent.glob(f"{_PREFIX}*/files")):
        with ExitStack() as held:
            is_abandoned = not hidden.is_symlink() and _lock(hidden, held)
        if is_abandoned:
            shutil.rmtree(hidden, ignore_errors=True)


def _lock(folder: Path, held: ExitStack) -> bool:
    """Try to lock a folder until `held` closes. That fails too on a file system without locks."""
    from filelock import FileLock

    with suppress(OSError, NotImplementedError):
        held.enter_context(FileLock(folder / "lock", timeout=0))
        return True
    return False


@contextmanager
def staged(folder: PathLike) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` if the block ends without an error.

    An `OSError` about a scratch file is raised for the file that it would have become.
    """
    target = Path(folder).absolute()
    nearest = next(path for path in (target, *target.parents) if path.exists())
    _remove_abandoned(target.parent)  # where a run put its scratch before `folder` existed
    try:
        with scratch_folder(nearest) as scratch:
            yield scratch
            for path in sorted(scratch.rglob("*")):
                if path.is_file():
                    destination = target / path.relative_to(scratch)
                    destination.parent.mkdir(parents=True, exist_ok=True)
                    path.replace(destination)
    except OSError as error:
        failed = Path(str(error.filename))
        if str(failed).startswith(str(nearest / _PREFIX)):
            inside = failed.relative_to(nearest).parts[2:]
            raise OSError(error.errno, error.strerror, str(Path(folder, *inside))) from None
        raise


@contextmanager
def atomic(path: PathLike, *failures: type[Exception]) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` if the block ends without an error.

    A failure to write, as on a full disk, is an `OSError` that names `path`. `failures` are the
    errors by which a library reports one without its cause.
    """
    with staged(Path(path).parent) as folder:
        scratch = folder / Path(path).name
        try:
            yield scratch
        except OSError as error:
            if error.filename is not None:
                raise
            cause = os.strerror(error.errno) if error.errno else str(error)
            raise OSError(error.errno, cause, str(scratch)) from None
        except failures as error:
            free = shutil.disk_usage(folder).free / 1e6
            cause = f"Could not be written ({error}). Its disk has {free:,.0f} MB free."
            raise OSError(errno.EIO, cause, str(scratch)) from None


def check_version(path: PathLike, version: int, newest: int) -> None:
    """Raise `InputError` if a file's format `version` is later than the `newest` readable one."""
    if version > newest:
        raise InputError(
            f"{path} is in format version {version}, and this stes reads up to {newest}. "
            "Upgrade stes."
        )

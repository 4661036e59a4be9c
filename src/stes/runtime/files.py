"""This module writes files atomically, and checks the format version of stored files."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from stes.runtime.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def staged(folder: PathLike) -> Iterator[Path]:
    """Yield a scratch folder, whose files move into `folder` if the block ends without an error."""
    target = Path(folder).absolute()
    nearest = next(path for path in (target, *target.parents) if path.exists())
    scratch = Path(tempfile.mkdtemp(prefix=".stes-", dir=nearest))
    try:
        yield scratch
        for path in sorted(scratch.rglob("*")):
            if path.is_file():
                destination = target / path.relative_to(scratch)
                destination.parent.mkdir(parents=True, exist_ok=True)
                path.replace(destination)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` if the block ends without an error."""
    with staged(Path(path).parent) as scratch:
        yield scratch / Path(path).name


def check_version(path: PathLike, version: int, newest: int) -> None:
    """Raise `InputError` if a file's format `version` is later than the `newest` readable one."""
    if version > newest:
        raise InputError(
            f"{path} is in format version {version}, and this stes reads up to {newest}. "
            "Upgrade stes."
        )

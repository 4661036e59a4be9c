"""This module takes the checksums of an analysis's input files, and guards them from writes."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from stes.runtime import InputError


def _members(inputs: Sequence[Path]) -> Iterator[Path]:
    """Yield each file or Zarr store that inputs name, match as patterns or hold as folders."""
    from stes.io import is_zarr, matches

    for path in (match for named in inputs for match in matches(named)):
        inside = sorted(path.iterdir()) if path.is_dir() and not is_zarr(path) else [path]
        yield from (member for member in inside if member.is_file() or is_zarr(member))


def is_input(path: Path, inputs: Sequence[Path]) -> bool:
    """Tell whether a file is among the inputs, under whatever name."""
    return path.is_file() and any(map(path.samefile, _members(inputs)))


def keep_inputs(output: Path, inputs: Sequence[Path]) -> None:
    """Refuse an output file that would replace one of the inputs."""
    if is_input(output, inputs):
        raise InputError(f"Writing {output} would replace an input. Write somewhere else.")


def checksums(inputs: Sequence[Path]) -> dict[str, str]:
    """Return the checksum of each input file, by its path."""
    return {str(path): checksum(path) for path in _members(inputs)}


def checksum(path: Path) -> str:
    """Return the SHA-256 of a file. That of a Zarr store covers its sorted files."""
    digest = hashlib.sha256()
    for part in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
        with part.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return f"sha256:{digest.hexdigest()}"

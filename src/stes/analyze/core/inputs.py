"""The files that an analysis reads: their checksums, and the guard against writing over one."""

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
    """Return the SHA-256 of each input file. That of a Zarr store covers its sorted files."""
    return {str(path): f"sha256:{_sha256(path)}" for path in _members(inputs)}


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    for part in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
        with part.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()

"""From what a user names (files, folders, patterns) to files, and from files to bytes."""

import glob
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from stes.runtime import InputError, PathLike, listing

Paths: TypeAlias = PathLike | Iterable[PathLike]

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)
_PACKED = (*_CODECS, ".xz", ".zip")


def expand(paths: Paths, suffixes: Collection[str]) -> list[Path]:
    """The files named, matched by a pattern, or in a folder and ending in one of `suffixes`."""
    files: list[Path] = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        before = len(files)
        for match in matches(given):
            is_folder = match.is_dir() and not is_zarr(match)
            files.extend(_inside(match, suffixes) if is_folder else [match])
        if len(files) == before:
            raise InputError(f"There is no file {given}.")
    if not files:
        raise InputError("No file was given.")
    return list({file.resolve(): file for file in files}.values())


def matches(given: PathLike) -> list[Path]:
    """The file or folder of this name, or else those that it matches as a pattern."""
    path = Path(given).expanduser()
    if path.exists():
        return [path]
    return [Path(match) for match in sorted(glob.glob(str(path), recursive=True))]  # noqa: PTH207


def _inside(folder: Path, suffixes: Collection[str]) -> list[Path]:
    files = [
        path
        for path in sorted(folder.iterdir())
        if suffix(path) in suffixes
        and not path.name.lower().startswith((".", "~$", "readme", "license", "run.json"))
    ]
    if not files:
        raise InputError(f"The folder {folder} has no file ending in {listing(suffixes, 20)}.")
    return files


def is_zarr(path: Path) -> bool:
    """Whether a folder is a Zarr store."""
    return any((path / name).exists() for name in ("zarr.json", ".zgroup"))


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKED else path


def suffix(path: Path) -> str:
    """The extension that tells the format.

    >>> suffix(Path("rain.CSV.gz"))
    '.csv'
    """
    return _unpacked(path).suffix.lower()


def title(path: Path) -> str:
    """A file's name without its extensions."""
    return _unpacked(path).stem


def opener(path: Path) -> Callable[[], pa.NativeFile]:
    """A function that opens the file's uncompressed bytes, as often as needed."""
    packing = path.suffix.lower()
    if packing == ".zip":
        content = _only_member(path)
    elif packing == ".xz":
        content = lzma.decompress(path.read_bytes())
    elif not path.is_file():  # a pipe can be read only once
        content = path.read_bytes()
    else:
        return lambda: pa.input_stream(str(path), compression=_CODECS.get(packing))
    return lambda: pa.BufferReader(content)


def members(path: Path) -> list[str]:
    """The files in a zip archive."""
    with zipfile.ZipFile(path) as archive:
        return [
            name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name
        ]


def _only_member(path: Path) -> bytes:
    inside = members(path)
    if len(inside) != 1:
        raise InputError(
            f"{path} holds {listing(inside) or 'nothing'}. Unpack it, and name a file."
        )
    with zipfile.ZipFile(path) as archive:
        return archive.read(inside[0])


@contextmanager
def reading(path: Path, *faults: type[Exception]) -> Iterator[None]:
    """Turn what goes wrong in unpacking or decoding a file, and `faults`, into a message."""
    damage: tuple[type[Exception], ...] = (*_DAMAGE, *faults)
    try:
        yield
    except InputError:
        raise
    except UnicodeError:
        raise InputError(
            f"{path} is not text in the encoding expected. Save it as UTF-8, or name its "
            'encoding, as in `encoding="cp1252"` or `encoding="utf-16"`.'
        ) from None
    except LookupError as error:
        if "encoding" not in str(error):
            raise
        raise InputError(f"`encoding=` names an {error}.") from None
    except damage as error:
        raise InputError(f"{path} cannot be read: {error}") from None

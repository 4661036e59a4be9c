"""Resolve files, folders and glob patterns to files, and open them with decompression."""

import glob
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeAlias

import pyarrow as pa

from stes.runtime import InputError, PathLike, fits_in_memory, listing, warn

Paths: TypeAlias = PathLike | Iterable[PathLike]

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_READ_ERRORS = (OSError, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)
_COMPRESSED = (*_CODECS, ".xz", ".zip")
_ABOUT_DATA = re.compile(r"(?i)meta_?dat|read_?me|licen[cs]e|\.(pdf|html?|xml|docx?|md)$")
"""An archive's file of such a name describes the data, and holds none."""
_BLOCK = 2**24
_PEAK_PER_BYTE = 4
"""Reading a table takes about this many bytes of memory for each byte of its text."""


def expand(paths: Paths, suffixes: Collection[str]) -> list[Path]:
    """Resolve files, folders and glob patterns to a list of distinct files.

    Parameters
    ----------
    paths
        A file, a folder, a glob pattern, or several of these. Each must match something.
    suffixes
        The extensions of the files to take from a folder.

    Returns
    -------
    The files in the order given. A Zarr store counts as one file.
    """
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
    """Return the path itself if it exists, or else its matches as a glob pattern.

    Parameters
    ----------
    given
        A path or a glob pattern, which may begin with `~`.

    Returns
    -------
    The matching files and folders, sorted. The list may be empty.
    """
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
    """Return whether a folder is a Zarr store."""
    return any((path / name).exists() for name in ("zarr.json", ".zgroup"))


def _without_compression(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def suffix(path: Path) -> str:
    """Return the extension that identifies a file's format, ignoring compression.

    Parameters
    ----------
    path
        The file, which need not exist.

    Returns
    -------
    The extension in lower case, with its dot.

    Examples
    --------
    >>> suffix(Path("rain.CSV.gz"))
    '.csv'
    """
    return _without_compression(path).suffix.lower()


def title(path: Path) -> str:
    """Return a file's name without its format and compression extensions."""
    return _without_compression(path).stem


def opener(path: Path, member: str | None = None) -> Callable[[], pa.NativeFile]:
    """Return a function that opens a new stream of the file's decompressed bytes.

    A file too large to parse within the memory budget is refused. A compressed one is unpacked
    only that far, since its size on disk says nothing of its contents. `member` picks one
    of the files in a zip archive.
    """
    if path.is_file() and path.suffix.lower() not in _COMPRESSED:
        check_size(path, _PEAK_PER_BYTE * path.stat().st_size)
        return lambda: pa.OSFile(str(path))
    blocks = []
    with unpacked(path, member) as stream:
        while block := stream.read(_BLOCK):
            blocks.append(block)
            check_size(path, _PEAK_PER_BYTE * sum(map(len, blocks)))
    content = b"".join(blocks)
    return lambda: pa.BufferReader(content)


def unpacked(path: Path, member: str | None = None) -> IO[bytes]:
    """Open a file or a pipe as a stream of its decompressed bytes."""
    packing = path.suffix.lower()
    if packing == ".zip":
        with zipfile.ZipFile(path) as archive:
            return archive.open(_chosen_member(path, member))
    if packing == ".xz":
        return lzma.open(path)
    return (
        pa.CompressedInputStream(str(path), _CODECS[packing])
        if packing in _CODECS
        else path.open("rb")
    )


def check_size(path: Path, peak: float) -> None:
    """Raise `LimitError` if reading a file, which takes `peak` bytes, exceeds the budget."""
    advice = "Split it, leave out columns, or store its series as NetCDF or Zarr."
    fits_in_memory(peak, f"Reading {path}", advice)


def members(path: Path) -> list[str]:
    """Return the names of the files in a zip archive."""
    with zipfile.ZipFile(path) as archive:
        return [
            name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name
        ]


def is_shapefile(path: Path) -> bool:
    """Return whether a file is a zip archive that holds a shapefile."""
    is_zip = path.suffix.lower() == ".zip"
    return is_zip and any(name.lower().endswith(".shp") for name in members(path))


def _chosen_member(path: Path, member: str | None) -> str:
    """Return the file to read from a zip archive: `member`, or else the only one with data."""
    inside = members(path)
    data = [name for name in inside if not _ABOUT_DATA.search(Path(name).name)] or inside
    if member in inside:
        return member
    if len(data) == 1:
        if len(inside) > 1:
            warn(f"Of the files in {path}, only {data[0]} is read. The others describe it.")
        return data[0]
    with zipfile.ZipFile(path) as archive:
        largest = max(inside, key=lambda name: archive.getinfo(name).file_size, default=None)
    remedy = f' Unpack it, or name a file, as in `sheet="{largest}"`.' if largest else ""
    raise InputError(f"{path} holds {listing(inside) or 'nothing'}.{remedy}")


@contextmanager
def reading(path: Path, *faults: type[Exception]) -> Iterator[None]:
    """Convert I/O, decompression and decoding errors, and `faults`, to an `InputError`."""
    damage: tuple[type[Exception], ...] = (*_READ_ERRORS, *faults)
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

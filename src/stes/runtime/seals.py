"""This module seals a stored file with the CRC-32 of all its bytes, so that damage is noticed.

The checksums of HDF5, Parquet and ZIP each leave out some bytes that decide what is read, such as
text, the index of chunks or the schema. A *seal* is a fixed mark and eight hexadecimal digits, in
a place that other programs pass over: after the file's end, or in the footer of a Parquet file.
"""

import os
import zlib
from pathlib import Path
from typing import BinaryIO

from stes.runtime.errors import InputError
from stes.runtime.files import PathLike

_MARK = b"stes-crc32:"
_DIGITS = 8
_READ_BYTES = 1 << 20

BLANK_SEAL = _MARK + b"0" * _DIGITS


def append_seal(path: PathLike) -> None:
    """Seal a file whose format ignores bytes after its end."""
    with Path(path).open("ab") as file:
        file.write(BLANK_SEAL)
    fill_seal(path)


def fill_seal(path: PathLike) -> None:
    """Seal a file that was written with `BLANK_SEAL` in its place."""
    with Path(path).open("r+b") as file:
        position = _find_digits(file)
        assert position is not None
        digits = _checksum(file, position)
        file.seek(position)
        file.write(digits)


def check_seal(path: PathLike, remedy: str) -> None:
    """Raise `InputError`, with the advice `remedy`, if a sealed file has changed."""
    if is_damaged(path):
        raise InputError(f"{path} is damaged: its checksum does not match. {remedy}")


def is_damaged(path: PathLike) -> bool:
    """Return whether a file has a seal, and its bytes have changed since it was sealed."""
    with Path(path).open("rb") as file:
        position = _find_digits(file)
        if position is None:
            return False
        file.seek(position)
        return file.read(_DIGITS) != _checksum(file, position)


def _find_digits(file: BinaryIO) -> int | None:
    def tail(size: int) -> tuple[int, bytes]:
        return file.seek(max(0, file.seek(0, os.SEEK_END) - size)), file.read()

    start, content = tail(len(BLANK_SEAL))
    if content.endswith(b"PAR1"):  # The four bytes before these give the footer's length.
        start, content = tail(8 + int.from_bytes(content[-8:-4], "little"))
    found = content.rfind(_MARK)
    return None if found < 0 else start + found + len(_MARK)


def _checksum(file: BinaryIO, position: int) -> bytes:
    """Return the CRC-32 of all the bytes but the seal's digits at `position`, as such digits."""
    file.seek(0)
    checksum = 0
    while block := file.read(min(_READ_BYTES, position - file.tell())):
        checksum = zlib.crc32(block, checksum)
    file.seek(position + _DIGITS)
    return b"%08x" % zlib.crc32(file.read(), checksum)

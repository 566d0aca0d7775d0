"""Compressed files, known by their first bytes."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa

from tpp_spark.errors import InputError
from tpp_spark.storage import files

#: A file may expand to so many times its size, and so many bytes more. Logs expand 3 to 30 times.
MAX_EXPANSION, _FREE_BYTES = 250, 64 << 20
_MAGIC = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh\d1AY&SY",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    "lz4": rb"\x04\x22\x4d\x18",
    "xz": rb"\xfd7zXZ\x00",
    "zip": rb"PK\x03\x04",
}
_NO_DATA = re.compile(r"(^|/)([._]|readme|licen[cs]e)|/$", re.IGNORECASE)
# zipfile raises RuntimeError for a password or a method that it lacks, ValueError for an offset.
_DAMAGE = OSError, EOFError, RuntimeError, ValueError, lzma.LZMAError, zlib.error, zipfile.error


def compression(uri: str) -> str | None:
    with files.open_file(uri) as raw:
        return _codec(raw)


@contextmanager
def decompressed(uri: str, stored: BinaryIO | None = None) -> Iterator[BinaryIO]:
    """The content of a file, or of these bytes of it. Only that of a plain file is seekable."""
    try:
        with stored or files.open_file(uri) as raw:
            codec = _codec(raw)
            yield io.BufferedReader(_Limited(uri, raw, _opened(uri, raw, codec)) if codec else raw)  # type: ignore[type-var]
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{files.display(uri)} is damaged or cut short ({error}). Fetch or export it again."
        ) from None


def _codec(raw: BinaryIO) -> str | None:
    start = raw.read(16)
    raw.seek(0)
    return next((codec for codec, magic in _MAGIC.items() if re.match(magic, start)), None)


def _opened(uri: str, raw: BinaryIO, codec: str) -> Any:
    if codec != "zip":
        return lzma.LZMAFile(raw) if codec == "xz" else pa.CompressedInputStream(raw, codec)
    archive = zipfile.ZipFile(raw)
    names = [name for name in archive.namelist() if not _NO_DATA.search(name)]
    if "[Content_Types].xml" in names or "content.xml" in names:
        raise InputError(f"{files.display(uri)} is a spreadsheet or document. Export it as CSV.")
    if len(names) != 1:
        raise InputError(
            f"{files.display(uri)} is an archive of {len(names):,} data files "
            f"({', '.join(names)[:200]}). Unpack it, and name the file or folder to read."
        )
    return archive.open(names[0])


class _Limited(io.RawIOBase):
    def __init__(self, uri: str, raw: BinaryIO, content: BinaryIO) -> None:
        self._uri, self._raw, self._content, self._size = uri, raw, content, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._content.read(len(buffer))
        buffer[: len(data)] = data
        self._size += len(data)
        if self._size > _FREE_BYTES + MAX_EXPANSION * self._raw.tell():
            raise InputError(
                f"{files.display(self._uri)} expands to over {MAX_EXPANSION} times its size, which "
                "is the limit. If it is a real log, unpack it first."
            )
        return len(data)

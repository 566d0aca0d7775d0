"""The few operations that we need of a file system, and which one serves a URI.

Local files go through PyArrow. Remote ones go through Spark's own Hadoop client once Spark has
started, so that whatever Spark can read works with Spark's settings. Spark Connect has no JVM on
the client, so there PyArrow serves them too, with its usual sources of credentials.
"""

import os
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import BinaryIO

import pyarrow as pa
from pyarrow import fs

# Hadoop takes the path of a URI as written, with no percent-decoding, so urllib won't do.
_URI = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]+):(?://(?P<host>[^/]*)|(?=/))(?P<path>.*)", re.S)


def has_scheme(path: str) -> bool:
    return bool(_URI.match(path))


def split(uri: str) -> tuple[str, str, str]:
    """The scheme, host and path."""
    match = _URI.match(uri)
    assert match is not None
    return match["scheme"].lower(), match["host"] or "", match["path"]


@dataclass(frozen=True)
class Entry:
    name: str
    is_folder: bool
    size: int
    modified_ns: int | None


class Store(ABC):
    """Methods take full URIs, and raise OSError."""

    @abstractmethod
    def shows_partial_files(self, uri: str) -> bool:
        """Whether a file can be seen while it is written. An object appears only when whole."""

    @abstractmethod
    def entry(self, uri: str) -> Entry: ...

    @abstractmethod
    def entries(self, uri: str) -> list[Entry]: ...

    @abstractmethod
    def open(self, uri: str) -> BinaryIO:
        """For reading, at any position."""

    @abstractmethod
    def create(self, uri: str) -> BinaryIO:
        """For writing, with the folders above it."""

    @abstractmethod
    def move(self, source: str, target: str) -> None:
        """Move a file over any at `target`."""

    @abstractmethod
    def delete(self, uri: str) -> None:
        """Remove a file or a whole folder. A link goes, but not what it points to."""


class ArrowStore(Store):
    def shows_partial_files(self, uri: str) -> bool:
        return _locate(uri)[0].type_name not in ("s3", "gcs")

    def entry(self, uri: str) -> Entry:
        system, path = _locate(uri)
        if (info := system.get_file_info(path)).type == fs.FileType.NotFound:
            raise FileNotFoundError(path)
        return _entry(info)

    def entries(self, uri: str) -> list[Entry]:
        system, path = _locate(uri)
        found = system.get_file_info(fs.FileSelector(path, allow_not_found=True))
        return [_entry(info) for info in found if info.type != fs.FileType.NotFound]

    def open(self, uri: str) -> BinaryIO:
        system, path = _locate(uri)
        return system.open_input_file(path)  # type: ignore[no-any-return]

    def create(self, uri: str) -> BinaryIO:
        system, path = self._with_parent(uri)
        return system.open_output_stream(path, compression=None)  # type: ignore[no-any-return]

    def move(self, source: str, target: str) -> None:
        system, path = self._with_parent(target)
        system.move(_locate(source)[1], path)

    def delete(self, uri: str) -> None:
        system, path = _locate(uri)
        if system.type_name == "local" and os.path.islink(path):
            os.unlink(path)
        elif self.entry(uri).is_folder:
            system.delete_dir(path)
        else:
            system.delete_file(path)

    def _with_parent(self, uri: str) -> tuple[fs.FileSystem, str]:
        system, path = _locate(uri)
        if self.shows_partial_files(uri):
            system.create_dir(os.path.dirname(path))
        return system, path


_LOCAL = ArrowStore()
_remote: Store = _LOCAL


def use_remote(store: Store) -> None:
    global _remote  # A process has one JVM, which serves all its threads.
    _remote = store


def has_remote() -> bool:
    return _remote is not _LOCAL


def store_of(uri: str) -> Store:
    return _LOCAL if uri.startswith("file:") else _remote


def _entry(info: fs.FileInfo) -> Entry:
    return Entry(info.base_name, info.type == fs.FileType.Directory, info.size or 0, info.mtime_ns)


def _locate(uri: str) -> tuple[fs.FileSystem, str]:
    scheme, host, path = split(uri)
    system, root = _connect(scheme, host)
    return system, root.rstrip("/") + path or "/"


@cache
def _connect(scheme: str, host: str) -> tuple[fs.FileSystem, str]:
    if scheme == "file":
        return fs.LocalFileSystem(), ""
    try:
        return fs.FileSystem.from_uri(f"{'s3' if scheme == 's3a' else scheme}://{host}/")  # type: ignore[no-any-return]
    except pa.ArrowException:
        raise OSError(f"{scheme}:// paths are not supported without Spark's JVM") from None

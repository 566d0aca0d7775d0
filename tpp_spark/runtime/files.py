"""Small files and listings, on any file system that Spark reaches."""

import os
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pyarrow as pa
from pyarrow import fs

from tpp_spark.runtime.errors import InputError
from tpp_spark.runtime.filesystems import locate
from tpp_spark.runtime.filesystems import resolve as resolve

AnyPath = str | os.PathLike[str]

MAX_SMALL_FILE = 64 << 20

_GLOB = re.compile(r"[*?\[\]{}\\]")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True, order=True)
class File:
    """One data file: its full URI, its size in bytes and when it last changed."""

    uri: str
    size: int
    modified_ns: int | None


def literal(path: AnyPath) -> str:
    """The URI at which Spark reads exactly `path`, even if its name looks like a glob."""
    return _GLOB.sub(r"\\\g<0>", resolve(path))


def display(path: AnyPath) -> str:
    """`path` as a message should show it: local ones plain, and relative where that is shorter."""
    uri = resolve(path)
    if not uri.startswith("file://"):
        return uri
    return uri.removeprefix("file://").removeprefix(os.getcwd() + os.sep)


@contextmanager
def _explained(action: str, path: AnyPath) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"Cannot {action} {display(path)}: it does not exist.") from None
    except OSError as error:
        raise InputError(f"Cannot {action} {display(path)}: {error}") from None


def open_stream(path: AnyPath, compression: str | None = "detect") -> pa.NativeFile:
    """Open a file for reading, decompressed by its extension as Spark would."""
    filesystem, name = locate(path)
    with _explained("read", path):
        return filesystem.open_input_stream(name, compression=compression)


def read_bytes(path: AnyPath) -> bytes:
    """The whole of a small file, as stored."""
    if (size := _info(path).size or 0) > MAX_SMALL_FILE:
        raise InputError(
            f"{display(path)} has {size:,} bytes. A model, manifest or plan is far smaller, and "
            f"may have {MAX_SMALL_FILE:,} at most. Check the path."
        )
    with open_stream(path, compression=None) as stream, _explained("read", path):
        return bytes(stream.read())


@contextmanager
def create(path: AnyPath) -> Iterator[pa.NativeFile]:
    """Open a file for writing in place, making the folders above it."""
    filesystem, name = locate(path)
    with _explained("write", path):
        _make_parent(path)
        stream = filesystem.open_output_stream(name, compression=None)
    with stream:
        yield stream


def write_text(path: AnyPath, text: str) -> None:
    """Write UTF-8 text so that a reader sees the old file or the new one, never a part."""
    uri = resolve(path)
    folder, _, name = uri.rpartition("/")
    # An object appears only when its upload ends, so it needs no draft.
    draft = f"{folder}/.{name}.{uuid.uuid4().hex[:8]}.tmp" if can_rename(uri) else uri
    try:
        with create(draft) as stream:
            stream.write(text.encode())
        if draft != uri:
            move(draft, uri)
    finally:
        if draft != uri:
            delete(draft)


def can_rename(path: AnyPath) -> bool:
    """Whether `path` lies where there are real folders and an atomic rename."""
    return locate(path)[0].type_name in ("local", "hdfs")


def is_file(path: AnyPath) -> bool:
    return bool(_info(path).type == fs.FileType.File)


def is_folder(path: AnyPath) -> bool:
    return bool(_info(path).type == fs.FileType.Directory)


def modified_ns(path: AnyPath) -> int | None:
    """When a file last changed, by its file system's clock; None if it is not there."""
    return _info(path).mtime_ns


def starting_with(prefix: str) -> list[str]:
    """The URIs in one folder that start with `prefix`."""
    folder, _, start = prefix.rpartition("/")
    return [f"{folder}/{name}" for name in children(folder + "/") if name.startswith(start)]


def children(path: AnyPath) -> list[str]:
    """The names in a folder, hidden ones too; none if it is no folder."""
    return sorted(info.base_name for info in _entries(path))


def tree(folder: str) -> dict[str, int]:
    """The size of every file below a folder's URI, hidden ones too, by its path from there."""
    found = _walk(folder, _info(folder), skip=lambda _: False)
    return {file.uri[len(folder) + 1 :]: file.size for file in sorted(found)}


def move(source: AnyPath, target: AnyPath) -> None:
    """Move a file over any at `target`; an object store copies it and deletes the original."""
    filesystem, name = locate(source)
    with _explained("write", target):
        _make_parent(target)
        filesystem.move(name, locate(target)[1])


def delete(path: AnyPath) -> None:
    """Remove a file or a whole folder, if it is there. A link goes, but not what it points to."""
    filesystem, name = locate(path)
    with suppress(FileNotFoundError):
        if filesystem.type_name == "local" and os.path.islink(name):
            os.unlink(name)
        elif is_folder(path):
            filesystem.delete_dir(name)
        elif is_file(path):
            filesystem.delete_file(name)


def real(path: AnyPath) -> str:
    """The URI of `path` with local links followed, so that one place has one name."""
    uri = resolve(path)
    local = uri.removeprefix("file://")
    return uri if local == uri else "file://" + os.path.realpath(local)


def list_files(path: AnyPath) -> list[File]:
    """The data files that a file, folder or glob covers, sorted; none if nothing matches.

    Folders are walked to any depth. As in Spark, names that start with `.` or `_` are skipped,
    and globs know `*`, `?`, `[a-z]`, `[^a]` and `{a,b}`.
    """
    uri = resolve(path)
    if is_file(uri) or is_folder(uri):
        return sorted(_walk(uri, _info(uri)))
    matches = {match for pattern in _alternatives(uri) for match in _glob(pattern)}
    return sorted({file for match in matches for file in _walk(match, _info(match))})


def _make_parent(path: AnyPath) -> None:
    if can_rename(path):
        filesystem, name = locate(path)
        filesystem.create_dir(os.path.dirname(name))


def _info(path: AnyPath) -> fs.FileInfo:
    filesystem, name = locate(path)
    with _explained("read", path):
        return filesystem.get_file_info(name)


def _entries(path: AnyPath) -> list[fs.FileInfo]:
    if not is_folder(path):
        return []
    filesystem, name = locate(path)
    with _explained("list", path):
        return list(filesystem.get_file_info(fs.FileSelector(name, allow_not_found=True)))


def _is_hidden(name: str) -> bool:
    is_bookkeeping = name.startswith("_") and "=" not in name
    return is_bookkeeping or name.startswith(".") or name.endswith("._COPYING_")


def _walk(uri: str, info: fs.FileInfo, skip: Callable[[str], bool] = _is_hidden) -> Iterator[File]:
    if info.type == fs.FileType.File:
        yield File(uri, info.size, info.mtime_ns)
        return
    for entry in _entries(uri):
        if not skip(entry.base_name):
            yield from _walk(f"{uri}/{entry.base_name}", entry, skip)


def _alternatives(pattern: str) -> list[str]:
    group = _ALTERNATIVES.search(pattern)
    if group is None:
        return [pattern]
    before, after = pattern[: group.start()], pattern[group.end() :]
    return [whole for one in group[1].split(",") for whole in _alternatives(before + one + after)]


def _glob(pattern: str) -> list[str]:
    if not _GLOB.search(pattern):
        return [pattern]
    parent, _, name = pattern.rpartition("/")
    return [
        f"{folder}/{child}"
        for folder in _glob(parent)
        for child in children(folder + "/")
        if fnmatchcase(child, name.replace("[^", "[!")) and not _is_hidden(child)
    ]

"""Small files and listings, on any store. A path without a scheme is local."""

import os
import re
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import BinaryIO

from tpp_spark.errors import InputError
from tpp_spark.storage.stores import Entry, has_scheme, split, store_of

AnyPath = str | os.PathLike[str]

#: In front of the name of a table in Spark's catalog.
TABLE = "table:"
MAX_SMALL_FILE = 64 << 20

_PASSWORD = re.compile(r"://[^/:@]+:(?!\d+/)[^@]*@")
_GLOB = re.compile(r"[*?\[\]{}\\]")
_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True, order=True)
class File:
    """One data file: its full URI, its size in bytes and when it last changed."""

    uri: str
    size: int
    modified_ns: int | None


@dataclass(frozen=True)
class Listing:
    """The data files behind a path or glob."""

    #: As Spark takes it.
    pattern: str
    files: list[File]
    #: The folder above the files' key=value folders, if they all lie in such.
    base: str | None
    #: Whether some of the pattern's files were left out.
    is_partial: bool = False


def resolve(path: AnyPath) -> str:
    """The full URI of `path`."""
    path = os.fspath(path)
    if not path:
        raise InputError("A path is empty. Name a file or folder.")
    if _PASSWORD.search(path):
        raise InputError(
            "A path holds a password or key. Give credentials in the environment or as "
            "spark.hadoop.fs.* settings instead."
        )
    if not has_scheme(path):
        return "file://" + os.path.abspath(os.path.expanduser(path))
    scheme, host, inner = split(path)
    if scheme != "file":
        return f"{scheme}://{host}{inner.rstrip('/')}"
    if host not in ("", "localhost"):
        raise InputError(f"{path} names a host. Write file:///absolute/path or a plain path.")
    return "file://" + os.path.normpath(inner or "/")


def is_local(path: AnyPath) -> bool:
    return not os.fspath(path).startswith(TABLE) and resolve(path).startswith("file:")


def literal(path: AnyPath) -> str:
    """The URI at which Spark reads exactly `path`, even if its name looks like a glob."""
    return _GLOB.sub(r"\\\g<0>", resolve(path))


def display(path: AnyPath) -> str:
    """`path` as a message should show it: local ones plain, and relative where that is shorter."""
    if os.fspath(path).startswith(TABLE):
        return os.fspath(path)
    uri = resolve(path)
    if not uri.startswith("file://"):
        return uri
    return uri.removeprefix("file://").removeprefix(os.getcwd() + os.sep)


def real(path: AnyPath) -> str:
    """The URI of `path` with local links followed, so that one place has one name."""
    uri = resolve(path)
    local = uri.removeprefix("file://")
    return uri if local == uri else "file://" + os.path.realpath(local)


def open_file(path: AnyPath) -> BinaryIO:
    """Open a file for reading, as it is stored."""
    with _explained("read", uri := resolve(path)):
        return store_of(uri).open(uri)


def read_bytes(path: AnyPath) -> bytes:
    """The whole of a small file."""
    if (entry := _entry(resolve(path))) and entry.size > MAX_SMALL_FILE:
        raise InputError(
            f"{display(path)} has {entry.size:,} bytes. A model, manifest or plan is far smaller, "
            f"and may have {MAX_SMALL_FILE:,} at most. Check the path."
        )
    with open_file(path) as stream, _explained("read", path):
        return stream.read()


def create(path: AnyPath) -> BinaryIO:
    """Open a file for writing in place, making the folders above it."""
    with _explained("write", uri := resolve(path)):
        return store_of(uri).create(uri)


def write_text(path: AnyPath, text: str) -> None:
    """Write UTF-8 text so that a reader sees the old file or the new one, never a part."""
    uri, data = resolve(path), text.encode()
    folder, _, name = uri.rpartition("/")
    with _explained("write", uri):
        needs_draft = store_of(uri).shows_partial_files(uri)
    draft = f"{folder}/.{name}.{uuid.uuid4().hex[:8]}.tmp" if needs_draft else uri
    try:
        with create(draft) as stream:
            stream.write(data)
        if needs_draft:
            move(draft, uri)
    finally:
        if needs_draft:
            delete(draft)


def is_file(path: AnyPath) -> bool:
    return (entry := _entry(resolve(path))) is not None and not entry.is_folder


def is_folder(path: AnyPath) -> bool:
    return (entry := _entry(resolve(path))) is not None and entry.is_folder


def modified_ns(path: AnyPath) -> int | None:
    """When a file last changed, by its store's clock; None if it is not there."""
    return entry.modified_ns if (entry := _entry(resolve(path))) else None


def starting_with(prefix: str) -> list[str]:
    """The URIs in one folder that start with `prefix`."""
    folder, _, start = prefix.rpartition("/")
    return [f"{folder}/{name}" for name in children(folder + "/") if name.startswith(start)]


def children(path: AnyPath) -> list[str]:
    """The names in a folder, hidden ones too; none if it is no folder."""
    return sorted(entry.name for entry in _entries(resolve(path))) if is_folder(path) else []


def tree(folder: str) -> dict[str, int]:
    """The size of every file below a folder's URI, hidden ones too, by its path from there."""
    found = _walk(folder, _entry(folder), skip=lambda _: False)
    return {file.uri[len(folder) + 1 :]: file.size for file in sorted(found)}


def move(source: AnyPath, target: AnyPath) -> None:
    """Move a file over any at `target`; an object store copies it and deletes the original."""
    with _explained("write", uri := resolve(target)):
        store_of(uri).move(resolve(source), uri)


def delete(path: AnyPath) -> None:
    """Remove a file or a whole folder, if it is there."""
    with suppress(FileNotFoundError):
        store_of(uri := resolve(path)).delete(uri)


def list_files(path: AnyPath) -> list[File]:
    """The data files that a file, folder or glob covers, sorted; none if nothing matches.

    Folders are walked to any depth. As in Spark, names that start with `.` or `_` are skipped,
    and globs know `*`, `?`, `[a-z]`, `[^a]` and `{a,b}`.
    """
    uri = resolve(path)
    if entry := _entry(uri):
        return sorted(_walk(uri, entry))
    matches = {match for pattern in _alternatives(uri) for match in _glob(pattern)}
    return sorted({file for match in matches for file in _walk(match, _entry(resolve(match)))})


def is_hidden(name: str) -> bool:
    is_bookkeeping = name.startswith("_") and "=" not in name
    return is_bookkeeping or name.startswith(".") or name.endswith("._COPYING_")


@contextmanager
def _explained(action: str, path: AnyPath) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"Cannot {action} {display(path)}: it does not exist.") from None
    except OSError as error:
        raise InputError(f"Cannot {action} {display(path)}: {error}") from None


def _entry(uri: str) -> Entry | None:
    with _explained("read", uri), suppress(FileNotFoundError):
        return store_of(uri).entry(uri)
    return None


def _entries(folder: str) -> list[Entry]:
    with _explained("list", folder), suppress(FileNotFoundError):
        return store_of(folder).entries(folder)
    return []


def _walk(uri: str, entry: Entry | None, skip: Callable[[str], bool] = is_hidden) -> Iterator[File]:
    if entry and not entry.is_folder:
        yield File(uri, entry.size, entry.modified_ns)
    elif entry:
        for child in _entries(uri):
            if not skip(child.name):
                yield from _walk(f"{uri}/{child.name}", child, skip)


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
        if fnmatchcase(child, name.replace("[^", "[!")) and not is_hidden(child)
    ]

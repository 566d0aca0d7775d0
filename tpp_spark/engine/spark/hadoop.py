"""Remote files through the JVM's Hadoop `FileSystem`, with all of Spark's settings for it."""

from __future__ import annotations

import io
import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from tpp_spark.storage import files, stores
from tpp_spark.storage.stores import Entry, Store

#: Stores where a rename is atomic and may replace a file.
_RENAMING = ("hdfs", "viewfs", "webhdfs", "swebhdfs")
#: Stores where an object appears whole when its upload ends.
_UPLOADING = ("s3", "s3a", "gs")
_BUFFER_BYTES = 1 << 20


def has_jvm(session: SparkSession) -> bool:
    """Spark Connect has no handle on it."""
    return "connect" not in type(session).__module__


def use_for_remote_files(session: SparkSession) -> None:
    stores.use_remote(HadoopStore(session) if has_jvm(session) else stores.ArrowStore())


def resolve(session: SparkSession, path: files.AnyPath) -> str:
    """The URI of `path`. Without a scheme, it lies on the session's default file system."""
    path = os.fspath(path)
    if path.startswith("s3://") and not _setting(session, "fs.s3.impl"):
        path = path.replace("s3", "s3a", 1)  # Only vendors' builds of Spark know s3://.
    home = _setting(session, "fs.defaultFS") or "file:///"
    if not path or stores.has_scheme(path) or home.startswith("file:"):
        return files.resolve(path)
    if has_jvm(session):
        home = HadoopStore(session).working_folder(home)
    scheme, host, folder = stores.split(home)
    return files.resolve(
        f"{scheme}://{host}{posixpath.normpath(posixpath.join('/', folder, path))}"
    )


def _setting(session: SparkSession, name: str) -> str | None:
    if has_jvm(session):
        return _configuration(session).get(name)  # type: ignore[no-any-return]
    return session.conf.get(name, None) or session.conf.get(f"spark.hadoop.{name}", None)


def _configuration(session: SparkSession) -> Any:
    """What Spark's readers and writers use: core-site.xml, spark.hadoop.* and session settings."""
    return session._jsparkSession.sessionState().newHadoopConf()


class HadoopStore(Store):
    """It outlives the session, so that a failed run can still remove its scratch files."""

    def __init__(self, session: SparkSession) -> None:
        self._gateway: Any = session.sparkContext._gateway
        self._fs = self._gateway.jvm.org.apache.hadoop.fs  # type: ignore[union-attr]
        self._conf = _configuration(session)

    def working_folder(self, uri: str) -> str:
        with self._at(uri) as (system, _):
            return str(system.getWorkingDirectory().toString())

    def shows_partial_files(self, uri: str) -> bool:
        return stores.split(uri)[0] not in _UPLOADING

    def entry(self, uri: str) -> Entry:
        with self._at(uri) as (system, path):
            return _entry(system.getFileStatus(path))

    def entries(self, uri: str) -> list[Entry]:
        with self._at(uri) as (system, path):
            return list(map(_entry, system.listStatus(path)))

    def open(self, uri: str) -> BinaryIO:
        with self._at(uri) as (system, path):
            stream = _Stream(system.open(path), system.getFileStatus(path).getLen())
        return io.BufferedReader(stream, _BUFFER_BYTES)  # type: ignore[return-value]

    def create(self, uri: str) -> BinaryIO:
        with self._at(uri) as (system, path):
            stream = _Stream(system.create(path, True), None)
        return io.BufferedWriter(stream, _BUFFER_BYTES)  # type: ignore[return-value]

    def move(self, source: str, target: str) -> None:
        scheme, old = stores.split(target)[0], self._fs.Path(source)
        with self._at(target) as (system, new):
            system.mkdirs(new.getParent())
            if scheme in _RENAMING:
                # FileSystem.rename won't replace a file, and FileContext's does so in one step.
                replacing = self._gateway.new_array(self._fs.Options.Rename, 1)
                replacing[0] = self._fs.Options.Rename.OVERWRITE
                context = self._fs.FileContext.getFileContext(system.getUri(), self._conf)
                context.rename(system.makeQualified(old), system.makeQualified(new), replacing)
            elif scheme in _UPLOADING and system.exists(new):
                self._fs.FileUtil.copy(system, old, system, new, True, True, self._conf)
            else:
                # Such as Azure and dbfs:, where a rename may refuse to replace a file. The old one
                # steps aside, so that a kill loses nothing.
                aside = self._fs.Path(new.getParent(), f".{new.getName()}.replaced")
                if replaces := system.exists(new):
                    system.delete(aside, False)
                    system.rename(new, aside)
                if not system.rename(old, new):
                    if replaces:
                        system.rename(aside, new)
                    raise OSError(f"{source} could not be renamed")
                if replaces:
                    system.delete(aside, False)

    def delete(self, uri: str) -> None:
        with self._at(uri) as (system, path):
            system.delete(path, True)

    @contextmanager
    def _at(self, uri: str) -> Iterator[tuple[Any, Any]]:
        with _as_os_errors():
            path = self._fs.Path(uri if stores.split(uri)[2] else f"{uri}/")
            yield path.getFileSystem(self._conf), path


class _Stream(io.RawIOBase):
    """A JVM stream: for reading if it has a size, and else for writing."""

    def __init__(self, stream: Any, size: int | None) -> None:
        self._stream, self._size, self._position = stream, size, 0

    def readable(self) -> bool:
        return self._size is not None

    seekable = readable

    def writable(self) -> bool:
        return self._size is None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size or 0)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        if (wanted := min(len(buffer), (self._size or 0) - self._position)) <= 0:
            return 0
        with _as_os_errors():
            self._stream.seek(self._position)
            data = self._stream.readNBytes(wanted)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def write(self, data: Any) -> int:
        with _as_os_errors():
            self._stream.write(bytes(data))
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            super().close()
            with _as_os_errors():
                self._stream.close()


def _entry(status: Any) -> Entry:
    name, modified = status.getPath().getName(), status.getModificationTime() * 10**6
    return Entry(name, status.isDirectory(), status.getLen(), modified)


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except Py4JJavaError as error:
        cause = str(error.java_exception.toString()).splitlines()[0]
        if "FileNotFoundException" in cause:
            raise FileNotFoundError(cause) from None
        if "ClassNotFoundException" in cause or "UnsupportedFileSystem" in cause:
            cause += (
                ". Spark needs the connector for this store, at the version of its own Hadoop "
                "jars: org.apache.hadoop:hadoop-aws for S3, or hadoop-azure for Azure. Name it in "
                "spark.jars.packages."
            )
        raise OSError(cause) from None
    except Exception as error:
        # PySpark converts the JVM's IllegalArgumentException, as for an unknown host.
        if type(error).__module__.startswith("pyspark.errors"):
            raise OSError(str(error).splitlines()[0]) from None
        raise

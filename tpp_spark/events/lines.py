"""Text files as runs of whole lines: decompressed, in UTF-8, and each ended by a newline."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from tpp_spark.engine.parcels import Engine, Parcels
from tpp_spark.events.compression import compression, decompressed
from tpp_spark.events.location import example
from tpp_spark.events.splits import Split, splits_of
from tpp_spark.storage import files
from tpp_spark.storage.files import Listing

#: A file's URI, and some of its lines.
Run = tuple[str, bytes]

RUN_BYTES = 4 << 20
#: Those that Spark reads line by line, if the name says so.
_ENDINGS = {"gzip": ".gz", "bz2": ".bz2"}


def runs_of(
    engine: Engine, listing: Listing, encoding: str, in_order: bool = False
) -> Parcels[Run]:
    """With `in_order`, all lines of a file come to one task, one run after another."""
    whole = in_order or encoding == "utf-16"
    if files.is_local(listing.pattern):
        splits = splits_of(engine, listing, lambda file: not (whole or compression(file.uri)))
        return splits.flat_map(lambda split: _runs(split, encoding))
    name = example(listing).uri
    if (codec := compression(name)) and not name.endswith(_ENDINGS.get(codec, "/")):
        contents = engine.external().contents(listing)
        return contents.flat_map(
            lambda file: _runs(Split(file[0], 0, len(file[1])), encoding, io.BytesIO(file[1]))
        )
    lines = engine.external().lines(listing, encoding if whole else None)
    return lines.map(lambda run: (run[0], _standard(run[1], "utf-8" if whole else encoding)))


def _runs(split: Split, encoding: str, stored: BinaryIO | None = None) -> Iterator[Run]:
    with decompressed(split.uri, stored) as stream:
        if encoding == "utf-16":
            text = io.TextIOWrapper(stream, encoding, errors="replace")
            while lines := text.read(RUN_BYTES) + text.readline():
                yield split.uri, _standard(lines.encode(), "utf-8")
            return
        if split.start:
            stream.seek(split.start - 1)
            stream.readline()
        # Only a plain file is cut, and only a plain file can tell where it is.
        while (left := split.end - stream.tell() if stream.seekable() else RUN_BYTES) > 0:
            if not (run := stream.read(min(left - 1, RUN_BYTES)) + stream.readline()):
                break
            yield split.uri, _standard(run, encoding)


def _standard(run: bytes, encoding: str) -> bytes:
    if not run.isascii():
        run = run.decode(encoding, errors="replace").removeprefix("\ufeff").encode()
    if b"\r" in run:
        run = run.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return run if run.endswith(b"\n") else run + b"\n"

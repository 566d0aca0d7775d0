"""The first lines of a file, from which its layout is worked out."""

import json
import re
from dataclasses import dataclass

from tpp_spark.errors import InputError
from tpp_spark.events.compression import MAX_EXPANSION, decompressed
from tpp_spark.storage import files

_HEAD_BYTES = 2**18
#: How far into a compressed file we read, to learn how much it expands.
_MEASURED_BYTES = 2**23
_PARQUET_MAGIC = b"PAR1"


@dataclass(frozen=True)
class Head:
    """Whole lines from the start of a text file, without their line ends."""

    lines: list[str]
    encoding: str
    #: For each byte of the file as it is stored.
    lines_per_byte: float


def read_head(file: files.File, encoding: str | None) -> Head | None:
    """The head of a text file, or None if the file is Parquet."""
    shown = files.display(file.uri)
    with decompressed(file.uri, stored := files.open_file(file.uri)) as stream:
        data, expansion = stream.read(_HEAD_BYTES), 1.0
        size, read_ahead = len(data), stored.tell()
        # While it expands too much, reading on leads to a refusal before any work starts.
        while not stream.seekable() and (more := len(stream.read(_MEASURED_BYTES))):
            expansion = (size := size + more) / stored.tell()
            if expansion < MAX_EXPANSION and stored.tell() > read_ahead:
                break
    if data.startswith(_PARQUET_MAGIC):
        return None
    # The standard library's reader of byte-order marks; nothing in it is particular to JSON.
    encoding = encoding or ("utf-16" if json.detect_encoding(data) == "utf-16" else "utf-8")
    text = data.decode(encoding, errors="replace").removeprefix("\ufeff")
    if len(re.findall(r"[\x00-\x08\x0e-\x1a]", text)) > max(1, len(text) / 100):
        raise InputError(
            f"{shown} is a binary file. Give delimited text, JSON Lines or Parquet: export a "
            "spreadsheet as CSV, or unpack an archive."
        )
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if len(data) == _HEAD_BYTES and len(lines) > 1:
        lines.pop()
    if not any(line.strip() for line in lines):
        raise InputError(f"{shown} is empty. Check the export that wrote it.")
    return Head(lines, encoding, expansion * len(lines) / len(data))

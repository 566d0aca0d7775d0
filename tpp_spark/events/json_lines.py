"""JSON Lines as a sheet."""

import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from tpp_spark.engine.parcels import Engine, Parcels
from tpp_spark.errors import InputError
from tpp_spark.events.cells import bytes_of
from tpp_spark.events.infer.head import Head
from tpp_spark.events.lines import Run, runs_of
from tpp_spark.events.sheet import SAMPLE_ROWS, Batch, Sheet, whole
from tpp_spark.storage.files import Listing

_ARROW_TYPES = {int: pa.int64(), str: pa.string()}


def is_json(head: Head) -> bool:
    first = next(line.strip() for line in head.lines if line.strip())
    if re.fullmatch(r"[\[{]|\[\s*\{.*", first):
        raise InputError(
            "The input is one JSON document. Write JSON Lines instead, one event per line, "
            "for example with jq -c '.[]'."
        )
    return any(re.match(r'\s*\{\s*"', line) for line in [first, *head.lines[:3]])


def json_sheet(engine: Engine, listing: Listing, head: Head) -> Sheet:
    records = list(filter(None, map(_record, head.lines[:SAMPLE_ROWS])))
    keys = list(dict.fromkeys(key for record in records for key in record))
    if not keys:
        raise InputError("The input starts like JSON Lines, but no line is a whole JSON object.")
    kinds = {key: {type(r[key]) for r in records if r.get(key) is not None} for key in keys}

    def pick(positions: Mapping[str, int]) -> Parcels[Batch]:
        wanted = {role: keys[at] for role, at in positions.items()}
        types = {key: _ARROW_TYPES.get(next(iter(kinds[key]), str)) for key in wanted.values()}
        return runs_of(engine, listing, head.encoding).map(lambda run: _batch(run, wanted, types))

    sample = [[_text(record.get(key)) for key in keys] for record in records]
    quoted = frozenset(
        at for at, key in enumerate(keys) if str in kinds[key] or any('["' in r[at] for r in sample)
    )
    return Sheet(keys, len(keys), pick, lambda: sample, None, quoted, details={"format": "json"})


def _batch(run: Run, wanted: dict[str, str], types: dict[str, pa.DataType | None]) -> Batch:
    """By Arrow if each line has the types of the first ones, and else line by line."""
    file, text = run

    def lines() -> Any:
        return (line.decode().rstrip("\n") for line in io.BytesIO(text) if line.strip())

    table, broken = None, None
    if None not in types.values():
        with suppress(pa.ArrowInvalid):
            table = pyarrow.json.read_json(
                pa.BufferReader(text),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
                pyarrow.json.ParseOptions(
                    explicit_schema=pa.schema(types), unexpected_field_behavior="ignore"
                ),
            )
    if table is None or len(table) != text.count(b"\n"):
        records = list(map(_record, lines()))
        table = pa.table({key: [_text(record.get(key)) for record in records] for key in types})
        broken = np.array([not record for record in records], np.bool_)
    columns = {role: whole(table[key], pa.string()) for role, key in wanted.items()}
    for role, column in columns.items():
        if bytes_of(column)[0].min() <= ord(" "):
            columns[role] = pc.ascii_trim(column, " ")
    return Batch(columns, lambda row: next(islice(lines(), row, None)), file, broken)


class _Written(float):
    """A number with a fraction, which keeps the text that it was written as."""

    def __init__(self, text: str) -> None:
        self.text = text


def _record(line: str) -> dict[str, Any]:
    """Empty for a line that is no JSON object. The scan counts and shows those."""
    with suppress(ValueError, RecursionError):
        if isinstance(record := json.loads(line, parse_float=_Written), dict):
            return record
    return {}


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        # JSON can spell half of a character, which Arrow can't hold.
        return (value or "").strip(" ").encode(errors="replace").decode()
    if isinstance(value, list):
        value = [one for one in value if one is not None]
    written = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return value.text if isinstance(value, _Written) else _text(written)

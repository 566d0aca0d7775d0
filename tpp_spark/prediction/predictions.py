"""Lists made elsewhere or earlier, to be tested beside the methods."""

from __future__ import annotations

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.output import GUARDED_FORMULA
from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.events.ids import TEXT
from tpp_spark.events.log import EventLog
from tpp_spark.events.pairs import read_pairs
from tpp_spark.events.sources import is_path
from tpp_spark.storage import files
from tpp_spark.storage.manifest import Manifest, read_manifest

_TABLES = ("links", "pairs")


def read_predictions(log: EventLog, name: str, source: Any, as_of: int) -> Parcels[pa.Table]:
    """`src`, `dst` and `score`. A result of ours must know nothing from `as_of` on."""
    if is_path(source):
        uri = log.engine.resolve(source).rstrip("/")
        folder, _, last = uri.rpartition("/")
        folder = folder if last.removesuffix(".csv") in _TABLES and not _manifest(uri) else uri
        if manifest := _manifest(folder):
            return _read_result(log, name, folder, manifest, as_of)
    return read_pairs(log, source, scored=True)


def _manifest(folder: str) -> Manifest | None:
    return read_manifest(f"{folder}/manifest.json")


def _read_result(
    log: EventLog, name: str, folder: str, manifest: Manifest, as_of: int
) -> Parcels[pa.Table]:
    table = next((table for table in _TABLES if table in manifest.get("rows", {})), None)
    if table is None:
        raise InputError(f"{files.display(folder)} is a result that holds no predicted links.")
    known = {"events": manifest["as_of"]}
    if not manifest["settings"].get("other_network"):
        known["a model"] = manifest["model"]["as_of"]
    for what, label in known.items():
        if log.time_axis.instant(label) > as_of:
            raise InputError(
                f"The predictions '{name}' were made with {what} as of {label}, so they know of "
                f"what follows the test's cutoff of {log.time_axis.label(as_of)}. Test them at an "
                "`as_of` that is no earlier."
            )
    if f"{table}.csv" not in manifest["files"]:
        return read_pairs(log, f"{folder}/{table}", scored=True)
    rows = read_pairs(log, f"{folder}/{table}.csv", scored=True)
    return rows.map(_unguarded) if log.id_type == TEXT else rows


def _unguarded(table: pa.Table) -> pa.Table:
    """Without the quote that our CSV puts before text that a spreadsheet would run."""
    for at, end in enumerate(("src", "dst")):
        table = table.set_column(
            at, end, pc.replace_substring_regex(table[end], GUARDED_FORMULA, r"\1")
        )
    return table

"""What identifies a run, and the manifest that records it."""

import hashlib
import json
import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic_core import to_json

from tpp_spark import __version__
from tpp_spark.errors import AlreadyDone, InputError
from tpp_spark.progress import Journal
from tpp_spark.storage import files
from tpp_spark.storage.files import TABLE

PRODUCER = "tpp-spark"
FORMAT_VERSION = 2

Manifest = dict[str, Any]


def as_json(value: object) -> str:
    """Strict JSON: NaN becomes null, and NumPy's values plain ones."""
    text = to_json(value, indent=2, inf_nan_mode="null", fallback=lambda array: array.tolist())
    return text.decode() + "\n"


@dataclass(frozen=True)
class Input:
    """A source as it was when the run began. A table that is not plain files lists none."""

    source: str
    contents: Sequence[files.File]

    @classmethod
    def at(cls, source: str) -> "Input":
        """List a file, folder or glob."""
        found = files.list_files(source)
        if not found:
            raise InputError(
                f"No such file: nothing is at {files.display(source)}. Check the path."
            )
        return cls(files.resolve(source), found)

    @property
    def size(self) -> int:
        return sum(file.size for file in self.contents)

    def summary(self) -> dict[str, object]:
        return {
            "source": self.source,
            "files": len(self.contents),
            "bytes": self.size,
            "fingerprint": _digest(self.contents) if self.contents else None,
        }


@dataclass(frozen=True)
class Run:
    """A command with the settings and inputs that decide its result."""

    command: str
    settings: Mapping[str, object]
    inputs: Mapping[str, Input]

    @property
    def identity(self) -> Manifest:
        inputs = {role: source.summary() for role, source in self.inputs.items()}
        whole = {"command": self.command, "settings": self.settings, "inputs": inputs}
        return dict(json.loads(as_json(whole)))

    @property
    def fingerprint(self) -> str:
        return _digest(self.identity)

    def difference(self, earlier: Manifest) -> str | None:
        """How this run differs from the one that wrote `earlier`; None if it doesn't."""
        mine = self.identity
        if earlier["command"] != self.command:
            return f"it was made by `tpp {earlier['command']}`"
        if changed := _changed(earlier["settings"], mine["settings"]):
            return "it was made with another " + ", ".join(f"`{name}`" for name in changed)
        if changed := _changed(earlier["inputs"], mine["inputs"]):
            return f"its input has changed ({', '.join(changed)})"
        if not all(source.contents for source in self.inputs.values()):
            return "there is no telling whether the table that it read has changed"
        return None

    def keep_inputs_apart(self, out: str) -> None:
        """Refuse an output that holds an input, or that the next run would read as one."""
        for role, source in self.inputs.items():
            holds = any(_within(files.real(file.uri), out) for file in source.contents)
            if holds or (
                not source.source.startswith(TABLE) and _within(out, files.real(source.source))
            ):
                raise InputError(
                    f"`out` {files.display(out)} overlaps the input ({role}). Choose another `out`."
                )

    def manifest(self, journal: Journal, **outputs: object) -> str:
        libraries = {name: _version(name) for name in ("pyspark", "numpy", "numba", "pyarrow")}
        versions = {PRODUCER: __version__, "python": platform.python_version()} | libraries
        timings = journal.timings | {"total": journal.elapsed}
        return as_json(
            {"producer": PRODUCER, "format_version": FORMAT_VERSION}
            | self.identity
            | {"spark": None}
            | journal.records
            | {
                "notes": journal.notes,
                "versions": versions,
                "finished": datetime.now(UTC).isoformat(timespec="seconds"),
                "timings": {name: round(seconds, 3) for name, seconds in timings.items()},
            }
            | outputs
        )


def read_manifest(path: str) -> Manifest | None:
    """The manifest at `path`, if there is one and it is ours."""
    try:
        found = json.loads(files.read_bytes(path)) if files.is_file(path) else None
    except (json.JSONDecodeError, UnicodeDecodeError):
        return None
    needed = {"producer", "command", "settings", "inputs", "files"}
    if not (isinstance(found, dict) and needed <= found.keys() and found["producer"] == PRODUCER):
        return None
    return found if "format_version" in found else _from_version_1(found)


def _from_version_1(manifest: Manifest) -> Manifest:
    """Version 1 recorded a `top_k` of 10 where none was given."""
    settings = manifest["settings"]
    return (
        manifest | {"settings": settings | {"top_k": None}}
        if settings.get("top_k") == 10
        else manifest
    )


def written_once(out: str, difference: str | None) -> Exception:
    """Why a run without `overwrite` stops at an earlier result."""
    if difference is None:
        return AlreadyDone(f"{files.display(out)} is up to date; nothing to do.")
    return InputError(
        f"{files.display(out)} already holds a result, but {difference}. "
        "Add `overwrite` to replace it, or choose another `out`."
    )


def _version(library: str) -> str | None:
    """None if this run didn't use it."""
    return getattr(sys.modules.get(library), "__version__", None)


def _changed(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    """A switch that is off is as good as one that didn't exist yet."""
    old, new = ({k: v for k, v in one.items() if v is not False} for one in (before, after))
    return [name for name in old | new if old.get(name) != new.get(name)]


def _within(uri: str, folder: str) -> bool:
    return f"{uri}/".startswith(folder.rstrip("/") + "/")


def _digest(value: object) -> str:
    return hashlib.sha256(as_json(value).encode()).hexdigest()[:16]

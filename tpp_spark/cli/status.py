"""The exit status as a file. In cluster mode, that of spark-submit is not the job's own."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from tpp_spark.cli import terminal
from tpp_spark.cli.running import Report
from tpp_spark.errors import InputError

if TYPE_CHECKING:
    from tpp_spark.cli.job import Job

_FLAG = "--status-file"


def status(
    job: "Job", file: Annotated[str, typer.Argument(metavar="URI", help="A run's --status-file.")]
) -> Report:
    """Exit as the run that wrote a status file did, or with 1 if it never got that far.

    tpp status hdfs:///data/status/2025-06-01-1.json
    """
    from tpp_spark.storage import files

    uri = job.engine.resolve(file)
    found = _read(uri) if files.is_file(uri) else (1, "There is no status: the run did not end.")
    if found is None:
        raise InputError(f"{files.display(uri)} is not a status file of tpp.")

    def report() -> None:
        (terminal.error if found[0] else terminal.say)(found[1])
        raise typer.Exit(found[0])

    return report


def status_file_in(arguments: Sequence[str]) -> str | None:
    """Looked for by hand, so that a usage error gets its status too."""
    words = [part for word in arguments for part in word.split("=", word.startswith(_FLAG))]
    return words[words.index(_FLAG) + 1] if _FLAG in words[:-1] else None


def write_status(path: str, code: int, message: str) -> None:
    from tpp_spark.engine.placement import storage_uri
    from tpp_spark.storage import files, stores

    now = datetime.now(UTC).isoformat(timespec="seconds")
    try:
        is_reached = files.is_local(path) or stores.has_remote()
        uri = files.resolve(path) if is_reached else storage_uri(path)
        if files.is_folder(uri) or (files.is_file(uri) and _read(uri) is None):
            raise InputError(f"{files.display(uri)} holds something else, and is never replaced.")
        told = {"exit_status": code, "message": message, "finished": now}
        files.write_text(uri, json.dumps(told, indent=2) + "\n")
    except (InputError, OSError) as error:
        terminal.error(f"No status file was written. {error}")


def _read(uri: str) -> tuple[int, str] | None:
    from tpp_spark.storage import files

    try:
        told = json.loads(files.read_bytes(uri))
        return int(told["exit_status"]), str(told["message"])
    except (ValueError, KeyError, TypeError):
        return None

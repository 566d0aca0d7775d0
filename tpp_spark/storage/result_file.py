"""Results that are one file, such as a model. Their manifest is a hidden file next to them."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tpp_spark.errors import InputError
from tpp_spark.progress import journal
from tpp_spark.storage import files
from tpp_spark.storage.lock import claim
from tpp_spark.storage.manifest import Run, read_manifest, written_once
from tpp_spark.storage.work_folder import MANIFEST, beside


@contextmanager
def publish_file(
    path: str,
    run: Run,
    *,
    overwrite: bool = False,
    is_ours: Callable[[str], bool] = lambda _: False,
) -> Iterator[str]:
    """Yield the URI of a draft, alone in a scratch folder, that becomes `path` if all goes well.

    `is_ours` recognises a file that has lost its manifest. Raises as `publish_folder` does.
    """
    out = files.real(path)
    run.keep_inputs_apart(out)
    prefix, name = beside(out), out.rpartition("/")[2]
    if set(files.starting_with(prefix)) <= {prefix + MANIFEST}:
        _check(out, run, overwrite, is_ours)  # Before we write anything, even a claim.
    with claim(out, prefix) as held, journal() as told:
        for leftover in files.starting_with(f"{prefix}work-"):
            files.delete(leftover)
        _check(out, run, overwrite, is_ours)
        work = f"{prefix}work-{held.token}"
        draft = f"{work}/draft-{name}"
        try:
            yield draft
            # The manifest also vouches for the old file, in case of a kill between the two moves.
            replaces = _check(out, run, overwrite, is_ours)
            manifest = run.manifest(told, files=[name], sha256=_sha256(draft), replaces=replaces)
            files.write_text(f"{work}/{MANIFEST}", manifest)
            held.confirm()
            files.move(f"{work}/{MANIFEST}", prefix + MANIFEST)
            files.move(draft, out)
        finally:
            files.delete(work)


def _check(out: str, run: Run, overwrite: bool, is_ours: Callable[[str], bool]) -> str | None:
    """The hash of the file to replace, if any. Stops the run if `out` may not be written."""
    if files.is_folder(out):
        raise InputError(f"`out` {files.display(out)} is a folder. Name a file.")
    if not files.is_file(out):
        return None
    found, earlier = _sha256(out), read_manifest(beside(out) + MANIFEST) or {}
    if found not in (earlier.get("sha256"), earlier.get("replaces")) and not is_ours(out):
        raise InputError(
            f"{files.display(out)} exists and is not a result of `tpp {run.command}`. "
            "It is never replaced: move it, or choose another `out`."
        )
    if overwrite:
        return found
    is_described = found == earlier.get("sha256")
    raise written_once(out, run.difference(earlier) if is_described else "its settings are unknown")


def _sha256(path: str) -> str:
    digest = hashlib.sha256()
    with files.open_file(path) as stream:
        while chunk := stream.read(2**22):
            digest.update(chunk)
    return digest.hexdigest()

"""Result folders: written once, whole or not at all, and never over anything that isn't ours."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tpp_spark.errors import InputError
from tpp_spark.progress import journal
from tpp_spark.storage import files, work_folder
from tpp_spark.storage.lock import claim
from tpp_spark.storage.manifest import Manifest, Run, as_json, read_manifest, written_once
from tpp_spark.storage.work_folder import MANIFEST, MARK


@dataclass
class Result:
    """A result being built. Nothing shows in the output until all of it does.

    `checkpoint` is a folder for work that may resume: it outlives a failed or killed run until
    one with the same settings and input finishes, or one with others begins.
    """

    folder: str
    checkpoint: str
    rows: dict[str, int] = field(default_factory=dict)

    def write_text(self, name: str, text: str) -> None:
        files.write_text(f"{self.folder}/{name}", text)

    def write_json(self, name: str, value: object) -> None:
        self.write_text(name, as_json(value))

    def scratch(self, name: str) -> str:
        """A place for files that are not part of the result."""
        return f"{self.folder}/{MARK}{name}"


@contextmanager
def publish_folder(path: str, run: Run, *, overwrite: bool = False) -> Iterator[Result]:
    """Build a result aside and publish it at `path` when the block ends without an error.

    Raises AlreadyDone if it is there already, and InputError if something else is.
    """
    out = files.real(path)
    run.keep_inputs_apart(out)
    if files.is_file(out):
        raise InputError(f"`out` {files.display(out)} is a file. Name a new or empty folder.")
    if not files.starting_with(work_folder.inside(out)) and not work_folder.work_folders(out):
        _check(out, run, overwrite)  # Before we write anything, even a claim.
    with (
        _removed_if_unused(out),
        claim(out, work_folder.inside(out)) as held,
        journal() as told,
    ):
        checkpoint = f"{work_folder.inside(out)}checkpoint-{run.fingerprint}"
        _clear_up(out, checkpoint)
        aside = _check(out, run, overwrite) and work_folder.can_exchange(out)
        work = f"{work_folder.beside(out) if aside else work_folder.inside(out)}work-{held.token}"
        try:
            result = Result(work, checkpoint)
            yield result
            _drop_scratch(work)
            result.write_text(
                MANIFEST, run.manifest(told, rows=result.rows, files=files.tree(work))
            )
            earlier = _earlier_result(out, replacing=True)
            held.confirm()
            work_folder.swap_in(work, out, list(earlier["files"]) if earlier else [])
            files.delete(checkpoint)
        finally:
            if not work_folder.is_interrupted(
                out
            ):  # Else the next run needs it, to finish the swap.
                files.delete(work)


def _check(out: str, run: Run, overwrite: bool) -> bool:
    """Whether there is a result to replace. Stops the run if `out` may not be written."""
    earlier = _earlier_result(out, replacing=overwrite)
    if earlier and not overwrite:
        is_whole = earlier["files"].items() <= files.tree(out).items()
        damage = None if is_whole else "some of its files are missing or changed"
        raise written_once(out, run.difference(earlier) or damage)
    return earlier is not None


def _earlier_result(out: str, replacing: bool) -> Manifest | None:
    """The manifest in `out`, if any. Refuses a folder where others' files would be at risk."""
    earlier = read_manifest(f"{out}/{MANIFEST}")
    if earlier is None:
        foreign = files.children(out)
    elif replacing:
        foreign = sorted(files.tree(out).keys() - earlier["files"].keys() - {MANIFEST})
    else:
        foreign = []
    # Finder drops this file into any folder that it shows.
    foreign = [
        name for name in foreign if not (name.startswith(MARK) or name.endswith(".DS_Store"))
    ]
    if foreign:
        raise InputError(
            f"{files.display(out)} holds files that are not a result of tpp, such as "
            f"{foreign[0]}. They are never replaced: move them, or choose another `out`."
        )
    return earlier


def _clear_up(out: str, checkpoint: str) -> None:
    """Finish or remove whatever killed runs have left."""
    if work_folder.is_interrupted(out):
        work_folder.complete(out)
    checkpoints = files.starting_with(f"{work_folder.inside(out)}checkpoint-")
    for leftover in {*work_folder.work_folders(out), *checkpoints} - {checkpoint}:
        files.delete(leftover)


def _drop_scratch(work: str) -> None:
    # Hadoop's local checksum files would outlive the files that they describe.
    checksums = [f"{work}/{name}" for name in files.tree(work) if name.endswith(".crc")]
    for scratch in checksums + files.starting_with(work_folder.inside(work)):
        files.delete(scratch)


@contextmanager
def _removed_if_unused(out: str) -> Iterator[None]:
    existed = files.is_folder(out)
    try:
        yield
    finally:
        if not existed and not files.children(out):
            files.delete(out)

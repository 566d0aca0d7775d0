"""Putting a finished work folder in the place of a result, safely against a kill at any moment."""

import ctypes
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

from tpp_spark.storage import files

MANIFEST = "manifest.json"
# Every name of ours that is not part of a result has this in front.
MARK = ".tpp-"

_PLAN = f"{MARK}swap"
_CURRENT_FOLDER, _RENAME_EXCHANGE = -100, 2  # From Linux's fcntl.h and fs.h.


def inside(out: str) -> str:
    """The start of the URIs of our scratch files in the folder `out`."""
    return f"{out}/{MARK}"


def beside(out: str) -> str:
    """The start of the URIs of our scratch files next to `out`."""
    parent, _, name = out.rpartition("/")
    return f"{parent}/.{name}{MARK}"


def can_exchange(out: str) -> bool:
    """Whether the folder `out` may be replaced whole by one built next to it."""
    path = out.removeprefix("file://")
    return (
        path != out
        and os.access(os.path.dirname(path), os.R_OK | os.W_OK)
        and not os.path.ismount(path)
        and not f"{os.getcwd()}/".startswith(f"{path}/")
    )


def is_interrupted(out: str) -> bool:
    return files.is_file(f"{out}/{_PLAN}")


def swap_in(work: str, out: str, replaced: list[str]) -> None:
    """Make `out` hold what `work` holds, in place of the files `replaced`."""
    if work.startswith(beside(out)) and _exchange(work, out):
        return
    plan = {"token": work.rpartition("-")[2], "replaced": replaced}
    files.write_text(f"{work}/{_PLAN}", json.dumps(plan))
    files.move(f"{work}/{_PLAN}", f"{out}/{_PLAN}")
    complete(out)


def work_folders(out: str) -> list[str]:
    """The work folders of `out` that exist, whichever run made them."""
    prefixes = [inside(out), beside(out)] if can_exchange(out) else [inside(out)]
    return [uri for prefix in prefixes for uri in files.starting_with(f"{prefix}work-")]


def complete(out: str) -> None:
    """Carry out a planned swap file by file. Every part can be repeated, so any run can finish it.

    The manifest goes first and comes back last.
    """
    plan = json.loads(files.read_bytes(f"{out}/{_PLAN}"))
    for work in work_folders(out):
        if work.endswith(plan["token"]) and files.is_file(f"{work}/{MANIFEST}"):
            _move_files(work, out, set(plan["replaced"]))
    files.delete(f"{out}/{_PLAN}")


def _move_files(work: str, out: str, replaced: set[str]) -> None:
    kept = set(json.loads(files.read_bytes(f"{work}/{MANIFEST}"))["files"])
    files.delete(f"{out}/{MANIFEST}")
    waiting = kept & files.tree(work).keys()
    outdated = (replaced - kept) & files.tree(out).keys()
    with ThreadPoolExecutor(16) as pool:  # An object store takes a round trip for each.
        list(pool.map(lambda name: files.move(f"{work}/{name}", f"{out}/{name}"), waiting))
        list(pool.map(lambda name: files.delete(f"{out}/{name}"), outdated))
    for table in {name.partition("/")[0] for name in replaced} & set(files.children(out)):
        if not files.tree(f"{out}/{table}"):
            files.delete(f"{out}/{table}")
    files.move(f"{work}/{MANIFEST}", f"{out}/{MANIFEST}")


def _exchange(work: str, out: str) -> bool:
    """Swap two local folders in one step, where the system can; Python has no call for it."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    new, old = (os.fsencode(uri.removeprefix("file://")) for uri in (work, out))
    shutil.copystat(old, new)
    return rename is not None and not rename(
        _CURRENT_FOLDER, new, _CURRENT_FOLDER, old, _RENAME_EXCHANGE
    )

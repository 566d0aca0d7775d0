"""The cores and memory that this process may use, within its container's limits."""

import ctypes
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil
import pyarrow as pa


def cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def memory(root: Path = Path("/")) -> int:
    """Bytes of physical memory, or the tightest limit of a control group that we are in."""
    limits = [psutil.virtual_memory().total]
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, name = line.split(":", 2)
        group = PurePosixPath(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            for limit in ("memory.max", "memory.limit_in_bytes"):
                with suppress(OSError, ValueError):  # Absent, or "max".
                    limits.append(int((folder / limit).read_text()))
    return min(limits)


def free_memory() -> int:
    """By how much this process could grow."""
    return min(memory() - resident_memory(), psutil.virtual_memory().available)


def resident_memory() -> int:
    return psutil.Process().memory_info().rss


def return_free_memory() -> None:
    """Arrow and glibc keep what was freed, which after a large step is gigabytes."""
    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)

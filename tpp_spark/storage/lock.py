"""One writer at a time, on any file system that lists a file as soon as it is written.

A run writes a claim file and then lists the claims: if it sees only its own, the output is its.
It keeps the file fresh while it works, so the claim of a killed run expires by itself.
"""

import hashlib
import os
import random
import socket
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tpp_spark.errors import InputError
from tpp_spark.storage import files

HEARTBEAT_SECONDS = 3.0
EXPIRY_SECONDS = 45.0


@dataclass(frozen=True)
class Claim:
    uri: str
    out: str

    @property
    def token(self) -> str:
        """Unique to this run, for naming its scratch files."""
        return self.uri.rpartition("-")[2]

    def confirm(self) -> None:
        """Stop if this run stalled for so long that another has taken the output over."""
        if not files.is_file(self.uri):
            raise _busy(self.out)


@contextmanager
def claim(out: str, prefix: str) -> Iterator[Claim]:
    """Hold `out` through a file whose URI starts with `prefix`, or refuse if another run does."""
    held = Claim(_acquire(out, f"{prefix}claim-"), out)
    done = threading.Event()

    def keep_fresh() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            with suppress(InputError, OSError):  # The next beat may get through.
                held.confirm()
                _touch(held.uri)

    heartbeat = threading.Thread(target=keep_fresh, daemon=True)
    heartbeat.start()
    try:
        yield held
    finally:
        done.set()
        heartbeat.join()
        files.delete(held.uri)


def _acquire(out: str, prefix: str) -> str:
    first_seen: dict[str, int] = {}
    while True:
        mine = f"{prefix}{_process_space()}-{os.getpid()}-{uuid.uuid4().hex[:12]}"
        _touch(mine)
        claims = {uri: files.modified_ns(uri) for uri in files.starting_with(prefix)}
        if list(claims) == [mine]:
            return mine
        files.delete(mine)
        now = claims.pop(mine, None)  # The store's clock, which may differ from ours.
        for rival, beat in claims.items():
            if now is None or beat is None:
                continue
            if now - beat > EXPIRY_SECONDS * 1e9 or _has_exited(rival.removeprefix(prefix)):
                files.delete(rival)
            elif beat != first_seen.setdefault(rival, beat):
                raise _busy(out)
        if first_seen:  # Of two runs that withdrew together, one comes back first.
            time.sleep(random.uniform(0.05, 0.5))


def _touch(uri: str) -> None:
    with files.create(uri) as stream:
        stream.write(b"A run of tpp-spark has begun to write here.\n")


def _process_space() -> str:
    """The same for processes that see each other's ids. Containers may share all else."""
    if sys.platform != "linux":
        space = f"{socket.gethostname()} {psutil.boot_time()}"
    else:
        try:
            boot = Path("/proc/sys/kernel/random/boot_id").read_text()
            space = f"{socket.gethostname()} {boot} {os.readlink('/proc/self/ns/pid')}"
        except OSError:
            space = uuid.uuid4().hex
    return hashlib.sha256(space.encode()).hexdigest()[:16]


def _has_exited(owner: str) -> bool:
    space, process, _ = owner.split("-")
    return space == _process_space() and not psutil.pid_exists(int(process))


def _busy(out: str) -> InputError:
    return InputError(
        f"Another run is writing {files.display(out)}. Wait for it, or choose another `out`."
    )

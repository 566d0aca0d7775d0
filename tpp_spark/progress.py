"""Named steps, counts and notes: what a run tells its user and its manifest."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

log = logging.getLogger("tpp_spark")

COMPILING = "Compiling for this machine, on first use only"


@dataclass
class Journal:
    """What a run has reported so far. A step that ran several times has their total time."""

    started: float = field(default_factory=time.monotonic)
    running: list[str] = field(default_factory=list)
    timings: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    records: dict[str, object] = field(default_factory=dict)
    #: How notes spell the settings that they name.
    spell: Callable[[str], str] = str
    #: How many kernels are being compiled; None until the first is.
    compiling: int | None = None

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started


_journal: ContextVar[Journal | None] = ContextVar("journal", default=None)


@contextmanager
def journal() -> Iterator[Journal]:
    """Collect the steps, notes and records of the enclosed work; nested calls share one journal."""
    current = _journal.get() or Journal()
    token = _journal.set(current)
    try:
        yield current
    finally:
        _journal.reset(token)


@contextmanager
def step(name: str) -> Iterator[None]:
    """Announce and time a stretch of work."""
    with journal() as current:
        began = current.elapsed
        current.timings.setdefault(name, 0.0)
        current.running.append(name)
        log.info(name)
        try:
            yield
        finally:
            current.running.pop()
            current.timings[name] += current.elapsed - began


def current_step() -> str:
    current = _journal.get()
    return current.running[-1] if current and current.running else "Working"


def note(text: str) -> None:
    """Tell the user, once per run, something that they must know to read the result."""
    with journal() as current:
        if (text := current.spell(text)) not in current.notes:
            current.notes.append(text)
            log.warning(text)


def notes() -> list[str]:
    with journal() as current:
        return list(current.notes)


def compiling(change: int) -> None:
    """A kernel's compilation begins (1) or ends (-1)."""
    if (current := _journal.get()) is not None:
        if current.compiling is None:
            log.info(COMPILING)
        current.compiling = (current.compiling or 0) + change


def record(name: str, value: object) -> None:
    """Keep a JSON value for the manifest; a later one of the same name replaces it."""
    log.debug("%s: %s", name, value)
    with journal() as current:
        current.records[name] = value

"""The in-process engine's thread pool, which a lone task may use for its own loops too."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")

_GUARD_SECONDS = 0.05


@dataclass
class _Pool:
    executor: ThreadPoolExecutor
    size: int
    guard: Callable[[], None]
    owner: threading.Thread = field(default_factory=threading.current_thread)
    stopped: bool = False
    guarded_at: float = 0.0


_pool: ContextVar[_Pool | None] = ContextVar("pool", default=None)


@contextmanager
def thread_pool(size: int, guard: Callable[[], None]) -> Iterator[None]:
    """Let `in_parallel` use so many threads. `guard` is called now and then, and may raise."""
    pool = _Pool(ThreadPoolExecutor(size, "tpp"), size, guard)
    token = _pool.set(pool)
    try:
        yield
    finally:
        _pool.reset(token)
        pool.stopped = True
        pool.executor.shutdown(cancel_futures=True)


def idle_threads() -> int:
    """How many threads `in_parallel` would use here: one on Spark, or inside a parallel loop."""
    pool = _pool.get()
    return pool.size if pool and pool.owner is threading.current_thread() else 1


def in_parallel(work: Callable[[T], U], items: Sequence[T]) -> Iterator[U]:
    """`map(work, items)`, on the idle threads. Only a few results are computed ahead."""
    pool = _pool.get()
    if pool is None or idle_threads() == 1 or len(items) == 1:
        for item in items:
            stop_if_asked()
            yield work(item)
        return
    ahead: deque[Future[U]] = deque()
    for item in items:
        stop_if_asked()
        ahead.append(pool.executor.submit(copy_context().run, work, item))
        if len(ahead) > 2 * pool.size:
            yield ahead.popleft().result()
    while ahead:
        yield ahead.popleft().result()


def stop_if_asked() -> None:
    """Long loops call this, so that Ctrl-C or a shortage of memory stops them within moments."""
    if (pool := _pool.get()) is None:
        return
    if pool.stopped:
        raise CancelledError
    if (now := time.monotonic()) - pool.guarded_at > _GUARD_SECONDS:
        pool.guarded_at = now
        pool.guard()

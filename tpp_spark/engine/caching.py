"""Cached intermediates, released when the work that needed them ends."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

_releases: ContextVar[ExitStack | None] = ContextVar("releases", default=None)
_memo: ContextVar[tuple[dict[Hashable, Any], ExitStack | None] | None] = ContextVar(
    "memo", default=None
)

_is_brief: ContextVar[bool] = ContextVar("is_brief", default=False)
T = TypeVar("T")


@contextmanager
def cache_scope(*, own: bool = False) -> Iterator[None]:
    """Keep what tpp-spark caches until the outermost scope ends, or this one if `own`.

    Every API call opens a scope, so it leaves nothing cached on Spark, and its DataFrames compute
    from the events. Consume them inside a scope of your own to reuse the call's intermediates.
    """
    if _releases.get() is not None and not own:
        yield
        return
    with ExitStack() as releases:
        releases.callback(_releases.reset, _releases.set(releases))
        yield


@contextmanager
def call_scope() -> Iterator[None]:
    """The scope of an API call, whose lazy result is used after it has ended."""
    with ExitStack() as stack:
        stack.callback(_is_brief.reset, _is_brief.set(_is_brief.get() or not in_scope()))
        stack.enter_context(cache_scope())
        yield


def outlasts_call() -> bool:
    return in_scope() and not _is_brief.get()


def in_scope() -> bool:
    return _releases.get() is not None


def release_later(release: Callable[[], object]) -> None:
    """Call `release` when the current scope ends."""
    if (releases := _releases.get()) is not None:
        releases.callback(release)


@contextmanager
def remembering() -> Iterator[None]:
    """A scope of its own, in which `once` keeps its results and whatever they cached."""
    with cache_scope(own=True), ExitStack() as stack:
        stack.callback(_memo.reset, _memo.set(({}, _releases.get())))
        yield


def once(key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, which inside `remembering` runs only the first time for each key."""
    if (memo := _memo.get()) is None:
        return compute()
    results, releases = memo
    if key not in results:
        with ExitStack() as stack:
            stack.callback(_releases.reset, _releases.set(releases))
            results[key] = compute()
    return results[key]  # type: ignore[no-any-return]

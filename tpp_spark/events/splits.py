"""Sharing files out among tasks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tpp_spark.engine.parcels import Engine, Parcels
from tpp_spark.storage.files import File, Listing

_FEWEST_BYTES, _MOST_BYTES = 1 << 20, 128 << 20
_LEAST_BYTES_PER_EVENT = 4


@dataclass(frozen=True)
class Split:
    """The lines or row groups of a file that start at a byte in [start, end)."""

    uri: str
    start: int
    end: int


def splits_of(engine: Engine, listing: Listing, can_cut: Callable[[File], bool]) -> Parcels[Split]:
    """Large files are cut up and small ones put together, so that the tasks are about even."""
    total = sum(file.size for file in listing.files)
    waves = -(-total // (engine.cores * _MOST_BYTES))
    fewest = max(_FEWEST_BYTES, _LEAST_BYTES_PER_EVENT * engine.events_per_task)
    share = max(-(-total // max(engine.cores * waves, 1)), fewest)

    def cut(file: File) -> Iterator[Split]:
        step = share if file.size > share and can_cut(file) else max(file.size, 1)
        for start in range(0, file.size, step):
            yield Split(file.uri, start, min(start + step, file.size))

    tasks: dict[int, list[Split]] = {}
    before = 0
    for split in (split for file in listing.files for split in cut(file)):
        tasks.setdefault(before // share, []).append(split)
        before += split.end - split.start
    return engine.tasks(list(tasks.values())).flat_map(iter)

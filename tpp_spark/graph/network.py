"""A network: an event log, numbered and packed into blocks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from tpp_spark.engine.parcels import Engine, Parcels, shuffle
from tpp_spark.errors import InputError
from tpp_spark.events.log import EventLog, linking
from tpp_spark.graph.blocks import Block, block_count
from tpp_spark.graph.history import History, is_between, post_events, receive_events
from tpp_spark.graph.numbering import number_nodes
from tpp_spark.graph.snapshot import Snapshot

# Adds columns that need the events themselves, which a snapshot does not keep.
FromEvents = Callable[[History, Block], Block]

MAX_BLOCKS = 4096


@dataclass(frozen=True, eq=False)
class Network:
    histories: Parcels[History]
    blocks: int
    id_type: pa.DataType
    release_log: Callable[[], object]

    @classmethod
    def of(
        cls,
        log: EventLog,
        blocks: int | None = None,
        *,
        since: int | None = None,
        until: int | None = None,
        timed: bool = True,
        weighted: bool = False,
        lists: float = 0,
    ) -> Network:
        """The events in [since, until). Without `timed`, only its one whole snapshot exists.

        `weighted` keeps the weights, if there are any. For `lists`, see `block_count`.
        """
        size = log.count_between(since, until)
        if blocks is None:
            blocks = block_count(size, log.engine, lists)
        if not 1 <= blocks <= MAX_BLOCKS:
            raise InputError(f"`blocks` must be from 1 to {MAX_BLOCKS}, not {blocks}.")

        def wanted(events: pa.Table) -> pa.Table:
            events = events if weighted else linking(events)
            if (since, until) != (None, None):
                inside = is_between(events["time"].to_numpy(), since, until)
                events = events if inside.all() else events.filter(inside)
            return events if timed else events.select(["src", "dst"])

        count = blocks
        posted = number_nodes(log, wanted, size, count).flat_map(lambda n: post_events(n, count))
        histories = shuffle([posted], count, lambda inbox: receive_events(inbox, count))
        return cls(histories, count, log.id_type, log.release)

    @property
    def engine(self) -> Engine:
        return self.histories.engine

    def cached(self) -> Network:
        return replace(self, histories=self.histories.cached())

    def settle(self) -> None:
        """Pack a cached network now, and free all that it was made from."""
        self.histories.settled()
        self.release_log()

    def snapshot(
        self,
        as_of: int | None = None,
        since: int | None = None,
        readings: Sequence[FromEvents] = (),
    ) -> Snapshot:
        """The simple graph of the events in [since, as_of)."""

        def cut(history: History) -> Block:
            history = history.between(since, as_of)
            block = history.block()
            for reading in readings:
                block = reading(history, block)
            return block

        return self.snapshot_of(self.histories.map(cut))

    def snapshot_of(self, blocks: Parcels[Block]) -> Snapshot:
        return Snapshot(blocks, self.blocks, self.id_type)

"""A block's events, from which its snapshot at any time is cut without a shuffle."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from tpp_spark.events.ids import hashes_of
from tpp_spark.graph.blocks import Block, Columns, concat, dealt, locate, take
from tpp_spark.graph.numbering import Ids
from tpp_spark.kernels.arcs import distinct_arcs
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather, group, prefix_offsets, sort_ties

OUT, IN = 1, 2


@dataclass(frozen=True)
class History:
    """Every event of a block's nodes, sorted by `key` and then by `time`.

    A key packs the node's place, the neighbour's code, and whether the node was the source.
    """

    number: int
    blocks: int
    ids: pa.Array
    events: Columns
    #: The events of negative weight, which make no link.
    negatives: History | None = None

    @property
    def times(self) -> Array:
        return self.events["time"]

    @property
    def sent(self) -> Array:
        """Whether the node was each event's source."""
        return (self.events["key"] & 1).astype(np.bool_)

    def sent_at(self, events: Array) -> Array:
        return (self.events["key"][events] & 1).astype(np.bool_)

    @property
    def places(self) -> Array:
        """The node of each event."""
        return self.events["key"] >> 32

    @cached_property
    def arc_offsets(self) -> Array:
        """The events of each arc, as segments."""
        return prefix_offsets(self.events["key"], 1)

    def between(self, since: int | None, until: int | None) -> History:
        """The events in [since, until)."""
        if since is None and until is None:
            return self
        keep = is_between(self.times, since, until)
        some = self if keep.all() else self.where(keep)
        return (
            replace(some, negatives=self.negatives.between(since, until))
            if self.negatives
            else some
        )

    def where(self, kept: Array) -> History:
        return History(self.number, self.blocks, self.ids, take(self.events, kept))

    def block(self) -> Block:
        """The simple graph of these events."""
        offsets, neighbours = distinct_arcs(self.events["key"], len(self.ids))
        nodes = {"degree": np.diff(offsets).astype(np.int64)}
        return Block(self.number, self.blocks, self.ids, offsets, neighbours, nodes)


def is_between(times: Array, since: int | None, until: int | None) -> Array:
    inside = np.ones(len(times), np.bool_) if until is None else times < until
    return inside if since is None else inside & (times >= since)


def with_directions(history: History, block: Block, _: object = None) -> Block:
    """Arc column `dyad`: OUT if the node has sent to the neighbour, plus IN for the reverse."""
    offsets = history.arc_offsets  # Within an arc, events that were received come first.
    dyad = history.sent_at(offsets[1:] - 1) * OUT + ~history.sent_at(offsets[:-1]) * IN
    return block.with_arcs(dyad=dyad.astype(np.uint8))


def with_hashes(block: Block) -> Block:
    """Node column `hash`, of the id."""
    return block.with_nodes(hash=hashes_of(block.ids))


@dataclass(frozen=True)
class _BlockIds:
    number: int
    shard_first: int
    ids: pa.Array


def post_events(numbered: Columns | Ids, blocks: int) -> Iterator[tuple[int, Columns | _BlockIds]]:
    """Address ids to their blocks, and each event to the blocks of both its ends."""
    if isinstance(numbered, Ids):
        for block in range(blocks):
            rows = np.arange((block - numbered.first) % blocks, len(numbered.ids), blocks)
            yield block, _BlockIds(block, numbered.first, numbered.ids.take(rows))
        return
    for node, neighbour, sent in (("src", "dst", 1), ("dst", "src", 0)):
        homes, places = locate(numbered[node], blocks)
        events = {"key": places.astype(np.int64) << 32 | (numbered[neighbour] << 1 | sent)}
        events |= {name: numbered[name] for name in ("time", "weight") if name in numbered}
        yield from dealt(events, homes, blocks)


def _order_of(keys: Array) -> Array:
    """`np.argsort`, as a plain sort of the keys with their rows, which is several times faster."""
    places, others = keys >> 32, keys & 0xFFFFFFFF
    width = int(others.max(initial=0)).bit_length()
    dense, row_bits = (places << width | others).view(np.uint64), len(keys).bit_length()
    del places, others
    # Leading bits that don't fit beside the row number are sorted out first.
    spare = 64 - row_bits
    leading = (dense >> np.uint64(spare)).astype(np.uint32)
    rows, offsets = group(leading, int(leading.max(initial=0)) + 1)
    packed = gather(dense, rows) << np.uint64(row_bits) | rows
    for start, end in pairwise(offsets.tolist()):
        packed[start:end].sort()
    return (packed & np.uint64((1 << row_bits) - 1)).view(np.int64)


def receive_events(inbox: Iterator[Columns | _BlockIds], blocks: int) -> Iterator[History]:
    shares, tables = [], []
    for message in inbox:
        if isinstance(message, _BlockIds):
            shares.append(message)
        else:
            tables.append(message)
    events = concat(tables)
    del tables
    if "weight" in events:
        events = take(events, np.lexsort([*events.values()][::-1]))
    elif "time" in events:
        events = take(events, _order_of(events["key"]))
        sort_ties(events["key"], events["time"])
    else:
        events["key"].sort()
    shares.sort(key=lambda share: share.shard_first)
    ids = pa.concat_arrays([share.ids for share in shares])
    history = History(shares[0].number, blocks, ids, events)
    if "weight" in events:
        is_negative = events["weight"] < 0
        history = replace(history.where(~is_negative), negatives=history.where(is_negative))
    yield history

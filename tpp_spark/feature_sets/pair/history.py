"""A pair's own events: what foretells a repeat, or in a directed log a reply."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tpp_spark.feature_sets.measuring import Clock, Cutoff, Features
from tpp_spark.feature_sets.pair.activity import activity
from tpp_spark.feature_sets.pair.order import Order, logarithms, logged, of_both_ends
from tpp_spark.graph.blocks import Block, Columns, take
from tpp_spark.graph.history import History
from tpp_spark.graph.pairs import Ends
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.ages import arc_rhythms
from tpp_spark.kernels.jit import Array

# In the order of `arc_rhythms`.
_RHYTHM = {
    "count": "All {}",
    "faded": "The recent {}",
    "very_recent": "The {} of the last quarter horizon or so",
    "recent": "The {} of the last horizon or so",
    "lasting": "The {} of the last four horizons or so",
    "idle": "The time since the last of the {}",
    "age": "The time since the first of the {}",
    "recent_spells": "How evenly the {} fill the last horizon",
    "spells": "How evenly the {} fill the last eight horizons",
    "horizons": "How many of the last eight horizons have {}",
}


@dataclass(frozen=True)
class ArcTable:
    """An arc column of rows that goes to the tiles as a table of pairs. Rows of 0 stay behind."""

    name: str

    def __call__(self, snapshot: Snapshot, _: Cutoff) -> Snapshot:
        return snapshot.with_own_pairs(self.name, self._rows)

    def _rows(self, block: Block) -> Columns:
        values = block.arcs[self.name]
        return take(
            block.rows_of(block.contacts()) | {"values": values}, np.flatnonzero(values.any(axis=1))
        )

    def values(self, pairs: Ends, width: int, backwards: bool = False) -> Array:
        """A row for each of the column's values, at the arc from the node to its partner."""
        ends = pairs.as_asked[::-1] if backwards else pairs.as_asked
        rows, found = pairs.tile.rows(self.name, *ends), np.zeros((width, len(pairs)), np.float32)
        if (there := rows >= 0).any():
            found[:, there] = pairs.tile.table(self.name)["values"][rows[there]].T
        return found


def _all_events(history: History, block: Block, clock: Clock) -> Block:
    return block.with_arcs(
        events_between=_rhythms(history, np.ones(len(history.times), "?"), clock)
    )


def _sent_events(history: History, block: Block, clock: Clock) -> Block:
    return block.with_arcs(events_sent=_rhythms(history, history.sent, clock))


def _rhythms(history: History, counted: Array, clock: Clock) -> Array:
    return arc_rhythms(history.times, counted, history.arc_offsets, clock.as_of, clock.horizon)


_BETWEEN, _SENT = ArcTable("events_between"), ArcTable("events_sent")
_READINGS = {_BETWEEN: _all_events, _SENT: _sent_events}


def _history(name: str, events: str, table: ArcTable, backwards: bool = False) -> Features:
    def compute(pairs: Ends) -> Array:
        rhythm = table.values(pairs, len(_RHYTHM), backwards)
        count, faded = rhythm[:2]
        shares = [faded / busy for busy in Order(pairs).ends(["busy"])]
        return logarithms([*rhythm, count > 0, *shares])

    columns = {column: text.format(events) for column, text in _RHYTHM.items()}
    columns |= {"any": f"Whether there are {events}"}
    columns |= of_both_ends({"share": f"The share of the {events} in all those of {{}}"})
    return Features(
        f"history_{name}",
        logged({f"{name}_{column}": text for column, text in columns.items()}),
        compute,
        readings=(activity, _READINGS[table]),
        measures=(table,),
        reads=Reads(ends=("busy",)),
        needs_paths=False,
    )


def _recent(name: str, description: str, table: ArcTable) -> Features:
    return Features(
        name,
        {"recent": description},
        lambda pairs: [table.values(pairs, len(_RHYTHM))[1]],
        readings=(activity, _READINGS[table]),
        measures=(table,),
        needs_paths=False,
    )


HISTORY = _history("between", "events between them", _BETWEEN)
HISTORY_SENT = _history("sent", "events from the sender to the receiver", _SENT)
HISTORY_BACK = _history("back", "events from the receiver to the sender", _SENT, backwards=True)
RECENT = _recent("recent", "The recent events between them", _BETWEEN)
RECENT_SENT = _recent("recent_sent", "The recent events from the sender to the receiver", _SENT)

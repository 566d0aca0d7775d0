"""Between ids and codes, by sending rows to a task that knows both."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels, shuffle
from tpp_spark.events.ids import hashes_of
from tpp_spark.graph.blocks import Block, Columns, deal, homes_of, locate, pair_keys
from tpp_spark.graph.network import Network
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather, offsets_of


def id_lookup(ids: Sequence[pa.Array]) -> Callable[[Array], pa.Array]:
    """From codes to ids, given those of every block."""
    joined, firsts = pa.concat_arrays(ids), offsets_of(np.array([len(some) for some in ids]))

    def of_codes(codes: Array) -> pa.Array:
        homes, places = locate(codes, len(firsts) - 1)
        return joined.take(gather(firsts, homes) + places)

    return of_codes


def named(
    tables: Parcels[Columns], network: Network, codes: str, ids: str, then_by: str | None = None
) -> Parcels[Columns]:
    """Replace column `codes` by column `ids`. With `then_by`, sort by the two within a block."""
    blocks = network.blocks

    def post(columns: Columns) -> Iterator[tuple[int, pa.Table]]:
        table = pa.table(columns)
        for block, rows in enumerate(deal(homes_of(table[codes].to_numpy(), blocks), blocks)):
            if len(rows):
                yield block, table.take(rows)

    def receive(inbox: Iterator[pa.Table | pa.Array]) -> Iterator[Columns]:
        mail = list(inbox)
        (known,) = (message for message in mail if isinstance(message, pa.Array))
        tables = [message for message in mail if message is not known]
        if then_by and tables:
            table = pa.concat_tables(tables)
            keys = pair_keys(table[codes].to_numpy(), table[then_by].to_numpy())
            tables = [table.take(np.argsort(keys))]
        for table in tables:
            columns = dict(zip(table.column_names, table.columns, strict=True))
            columns[ids] = known.take(columns.pop(codes).to_numpy() // blocks)
            yield columns

    own = network.histories.map(lambda history: (history.number, history.ids))
    return shuffle([tables.flat_map(post), own], blocks, receive)


def coded(tables: Parcels[pa.Table], snapshot: Snapshot, ids: str, codes: str) -> Parcels[pa.Table]:
    """Add column `codes` for column `ids`, with null for a node that is not in the snapshot.

    Equal ids meet in one task. They are shared out by hash, as an id doesn't tell its block.
    """
    tasks = snapshot.blocks

    def post(table: pa.Table, is_known: bool) -> Iterator[tuple[int, tuple[bool, pa.Table]]]:
        homes = hashes_of(table[ids].combine_chunks()) % np.uint64(tasks)
        return (
            (task, (is_known, table.take(rows))) for task, rows in enumerate(deal(homes, tasks))
        )

    def dictionary(block: Block) -> pa.Table:
        return pa.table({ids: block.ids, codes: block.codes}).take(block.present)

    def receive(inbox: Iterator[tuple[bool, pa.Table]]) -> Iterator[pa.Table]:
        mail = list(inbox)
        if asked := [table for is_known, table in mail if not is_known]:
            rows = pa.concat_tables(asked)
            known = pa.concat_tables(table for is_known, table in mail if is_known)
            places = pc.index_in(rows[ids], known[ids].combine_chunks())
            yield rows.append_column(codes, known[codes].take(places))

    known = snapshot.parcels.flat_map(lambda block: post(dictionary(block), True))
    return shuffle([known, tables.flat_map(lambda table: post(table, False))], tasks, receive)

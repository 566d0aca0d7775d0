"""From scored pairs of codes to each node's ranked list, by id."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from tpp_spark.engine.parcels import Parcels, shuffle
from tpp_spark.graph.blocks import Columns, dealt, take
from tpp_spark.graph.degrees import Survey
from tpp_spark.graph.history import History
from tpp_spark.graph.ids import id_lookup, named
from tpp_spark.graph.network import Network
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import places_in_runs, run_starts
from tpp_spark.prediction.links.ranking import best_of, best_of_all, merge_tasks, merged

#: Up to here every task gets all ids, which spares the rows two shuffles.
_SHARED_BYTES, _SHARED_TASKS = 64 << 20, 32
_ROWS_PER_TASK = 1 << 20

Shown = Callable[[Array], Array]


def ranked_lists(
    rows: Sequence[Parcels[Columns]], k: int, blocks: int, shown: Shown
) -> Parcels[Columns]:
    """By code, with `rank` and the scores as they are `shown`."""
    return merged(rows, k, blocks).map(lambda best: _ranked(best, k, blocks, shown))


def named_lists(
    rows: Sequence[Parcels[Columns]], k: int, network: Network, survey: Survey, shown: Shown
) -> Parcels[Any]:
    """The same with the ids `src` and `dst`."""
    tasks = max(
        merge_tasks(k, network.blocks), min(survey.ids * k // _ROWS_PER_TASK, _SHARED_TASKS)
    )
    if survey.id_bytes > _SHARED_BYTES or tasks > _SHARED_TASKS:
        lists = ranked_lists(rows, k, network.blocks, shown)
        return named(named(lists, network, "partner", "dst"), network, "node", "src", "rank")
    # A task takes a range of nodes, so that the result is in order as it is.
    span = -(-survey.ids // tasks)

    def post(some: Columns) -> Iterator[tuple[int, Columns]]:
        homes = some["node"] // span
        # Tiles mostly give their nodes in order, and then a task's rows needn't be copied.
        starts = run_starts(homes)
        if len(starts) <= 2 * tasks:
            for rows in map(slice, starts, [*starts[1:], None]):
                yield homes[rows.start], take(some, rows)
        else:
            yield from dealt(some, homes, tasks)

    def everywhere(history: History) -> Iterator[tuple[int, pa.Array]]:
        return ((task, history.ids) for task in range(tasks))

    def receive(inbox: Iterator[Any]) -> Iterator[dict[str, Any]]:
        ids_of = id_lookup([next(inbox) for _ in range(blocks)])
        for best in best_of_all(inbox, k, 1):
            best = _ranked(best, k, 1, shown)
            yield best | {"src": ids_of(best["node"]), "dst": ids_of(best["partner"])}

    blocks, dictionary = network.blocks, network.histories.flat_map(everywhere)
    return shuffle([dictionary, *(some.flat_map(post) for some in rows)], tasks, receive)


def _ranked(best: Columns, k: int, stride: int, shown: Shown) -> Columns:
    scores = shown(best["score"])
    rounded = (scores[1:] == scores[:-1]) & (best["score"][1:] != best["score"][:-1])
    best = best | {"score": scores}
    if rounded.any():
        # Distinct log-odds can round to one probability, and equal scores go by partner.
        best = best_of(best, k, stride)
    return best | {"rank": places_in_runs(best["node"]) + 1}
